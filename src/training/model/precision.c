#include "training/model/precision.h"

#include "base/str.h"
#include "base/text.h"

static const Precision PRECISIONS[] = {
    {"BF16", BF16, BITS_16},  {"FP8", FP8, BITS_8},    {"MXFP8", MXFP8, BITS_8},
    {"MXFP4", MXFP4, BITS_4}, {"FP16", FP16, BITS_16},
};

const Precision *precision_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(PRECISIONS); i++) {
        if (str_equal_any_case(name, PRECISIONS[i].name))
            return &PRECISIONS[i];
    }
    return NULL;
}

const char *const *precision_names(Arena *arena, unsigned bits) {
    const char **names = arena_array(arena, COUNT_OF(PRECISIONS) + 1, sizeof *names);
    for (size_t i = 0, count = 0; i < COUNT_OF(PRECISIONS); i++) {
        if (bits & PRECISIONS[i].bit)
            names[count++] = PRECISIONS[i].name;
    }
    return names;
}

const char *precision_list(Arena *arena, unsigned bits) {
    return word_list(arena, precision_names(arena, bits), "or");
}
