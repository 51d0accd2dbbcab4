#include "commands/edit/cell_key.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"

static const char *part_names(Arena *arena, const SweepFormat *format) {
    const char *names[MAX_KEY_PARTS + 1] = {0};
    for (size_t i = 0; i < MAX_KEY_PARTS; i++)
        names[i] = format->parts[i].name;
    return word_list(arena, names, "or");
}

/* read_value() and read_piece() return what is wrong with the text, or NULL. */
static const char *read_value(Arena *arena, const KeyPart *part, const char *text, const char **value) {
    const Precision *precision = precision_named(text);
    int64_t count;
    if (*value)
        return arena_format(arena, "it has %s twice", part->name);
    if (precision && precision->bit & part->precisions)
        *value = precision->name;
    else if (!part->precisions && parse_count(text, &count))
        *value = arena_format(arena, "%lld", (long long)count);
    else
        return arena_format(arena, "%s must be %s, not %s", part->name,
                            part->precisions ? precision_list(arena, part->precisions)
                                             : arena_format(arena, "from 1 to %d, in digits", LIMIT_COUNT),
                            quoted(arena, text));
    return NULL;
}

static const char *read_piece(const SweepFormat *format, char *piece, TypedKey *typed, Text *labels) {
    Arena *arena = labels->arena;
    const char *name = str_trimmed(arena, str_split(&piece, '='));
    if (!piece && format->free_keys && is_alphanumeric(name[0]) && str_consists_of(name, ALPHANUMERIC "_-. ")) {
        text_printf(labels, ",%s", name);
        return NULL;
    }
    if (!piece)
        return name[0] ? arena_format(arena, "%s is not NAME=VALUE", quoted(arena, name)) : "it has an empty part";
    for (size_t i = 0; i < MAX_KEY_PARTS && format->parts[i].name; i++) {
        if (str_equal_any_case(name, format->parts[i].name))
            return read_value(arena, &format->parts[i], str_trimmed(arena, piece), &typed->values[i]);
    }
    return arena_format(arena, "a key can set %s, but not %s", part_names(arena, format), quoted(arena, name));
}

TypedKey typed_key_read(Arena *arena, const SweepFormat *format, const char *text) {
    TypedKey typed = {0};
    Text key = text_new(arena), labels = text_new(arena);
    for (char *rest = arena_string(arena, text); rest && !typed.fault;)
        typed.fault = read_piece(format, str_split(&rest, ','), &typed, &labels);
    for (size_t i = 0; i < MAX_KEY_PARTS && !typed.fault; i++) {
        const KeyPart *part = &format->parts[i];
        if (typed.values[i] && !part->goes_in_body)
            text_printf(&key, ",%s=%s", part->name, typed.values[i]);
        else if (!typed.values[i] && part->required)
            typed.fault = arena_format(arena, "it has no %s", part->name);
    }
    if (typed.fault)
        return (TypedKey){.fault = typed.fault};
    text_add(&key, text_string(&labels));
    typed.key = text_string(&key) + 1;
    return typed;
}
