#include "base/str.h"

#include "base/utf8.h"

Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

bool same_bytes(Bytes a, Bytes b) {
    return a.bytes && b.bytes && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

Bytes bytes_copy(Arena *arena, Bytes bytes) {
    return (Bytes){bytes.bytes ? arena_copy(arena, bytes.bytes, bytes.size) : NULL, bytes.size};
}

bool str_ends(const char *text, const char *suffix) {
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && memcmp(text + length - suffix_length, suffix, suffix_length) == 0;
}

bool str_contains_any_case(const char *text, const char *part) {
    const char firsts[] = {part[0], (char)(is_letter(part[0]) ? part[0] ^ 0x20 : 0), '\0'};
    for (const char *at = text; (at = strpbrk(at, firsts)); at++) {
        if (str_starts_any_case(at, part))
            return true;
    }
    return text[0] && !part[0];
}

bool str_consists_of(const char *text, const char *set) {
    return text[0] != '\0' && text[strspn(text, set)] == '\0';
}

size_t alphanumeric_length(const char *text, const char *others) {
    const char *end = text;
    while (is_alphanumeric(*end) || is_one_of(*end, others))
        end++;
    return (size_t)(end - text);
}

bool str_is_alphanumeric(const char *text, const char *others) {
    return text[0] != '\0' && text[alphanumeric_length(text, others)] == '\0';
}

bool str_listed(const char *text, const char *const *words) {
    while (*words && !str_equal(text, *words))
        words++;
    return *words != NULL;
}

const char *str_find_any_case(const char *text, const char *const *words) {
    while (*words && !str_equal_any_case(text, *words))
        words++;
    return *words;
}

/* The bytes of the white space at `text`, or 0. */
static size_t space_length(const char *text) {
    static const uint32_t others[] = {0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000};
    if ((unsigned char)*text < 0x80)
        return is_space(*text);
    uint32_t point;
    const size_t length = utf8_decode(text, &point);
    bool found = point >= 0x2000 && point <= 0x200A;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        found |= point == others[i];
    return found ? length : 0;
}

char *str_trimmed(Arena *arena, const char *text) {
    while (space_length(text))
        text += space_length(text);
    size_t length = strlen(text);
    for (size_t start = length; start-- > 0;) {
        if (space_length(text + start) == length - start)
            length = start;
        else if (!utf8_continues(text[start]))
            break;
    }
    return arena_copy(arena, text, length);
}

char *str_upper(Arena *arena, const char *text) {
    char *copy = arena_string(arena, text);
    for (char *c = copy; *c; c++)
        *c = (char)(is_letter(*c) ? *c & ~0x20 : *c);
    return copy;
}

char *str_lower(Arena *arena, const char *text) {
    char *copy = arena_string(arena, text);
    for (char *c = copy; *c; c++)
        *c = to_lower(*c);
    return copy;
}

char *str_concat(Arena *arena, const char *first, const char *second, const char *third) {
    char *joined = arena_alloc(arena, strlen(first) + strlen(second) + strlen(third) + 1);
    stpcpy(stpcpy(stpcpy(joined, first), second), third);
    return joined;
}

char *str_split(char **rest, char separator) {
    char *part = *rest;
    char *end = part ? strchr(part, separator) : NULL;
    if (end)
        *end++ = '\0';
    *rest = end;
    return part;
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}
