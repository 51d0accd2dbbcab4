#include "suites/maxtext/xla_names.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"

/* The names lie end to end and are found by offset: no padding, and nothing to relocate at start-up. */
static const struct Names {
#define FLAG(name, type) char name[sizeof #name];
#include "suites/maxtext/xla_names.def"
#undef FLAG
} NAMES = {
#define FLAG(name, type) #name,
#include "suites/maxtext/xla_names.def"
#undef FLAG
};

_Static_assert(sizeof NAMES <= UINT16_MAX, "an offset has 16 bits");

typedef struct {
    uint16_t offset;
    uint8_t type;
} Row;

static const Row ROWS[] = {
#define FLAG(name, type) {offsetof(struct Names, name), XLA_##type},
#include "suites/maxtext/xla_names.def"
#undef FLAG
};

static const char *name_of(const Row *row) {
    return (const char *)&NAMES + row->offset;
}

static int compare_name(const void *name, const void *row) {
    return strcmp(name, name_of(row));
}

XlaType xla_flag_type(const char *name) {
    const Row *row = bsearch(name, ROWS, COUNT_OF(ROWS), sizeof ROWS[0], compare_name);
    return row ? (XlaType)row->type : XLA_UNKNOWN;
}

const char *xla_flag_meant(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        suggestion_offer(&suggestion, name_of(&ROWS[i]));
    return suggestion.best;
}
