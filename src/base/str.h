/* Comparing, searching and copying strings. Letter case is ASCII's. */
#ifndef CVSCONF_BASE_STR_H
#define CVSCONF_BASE_STR_H

#include <stdbool.h>
#include <string.h>

#include "base/arena.h"

/* A list of strings that ends with NULL. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, 0})

typedef struct {
    const char **items;
    size_t count;
} StringList;

typedef struct {
    const char *bytes; /* with a NUL after them */
    size_t size;
} Bytes;

Bytes bytes_of(const char *text);

/* NULL bytes stand for a file that is not there: they equal nothing, and their copy is NULL too. */
bool same_bytes(Bytes a, Bytes b);
Bytes bytes_copy(Arena *arena, Bytes bytes);

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERIC DIGITS LOWER_CASE UPPER_CASE

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_alphanumeric(char c) {
    return is_digit(c) || is_letter(c);
}

static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char to_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

static inline bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c);
}

/* Comparing the first byte inline saves 6% of validate's instructions. */
static inline bool str_equal(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static inline bool str_starts(const char *text, const char *prefix) {
    return !prefix[0] || (text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0);
}

static inline bool str_starts_any_case(const char *text, const char *prefix) {
    while (*prefix && to_lower(*text) == to_lower(*prefix))
        text++, prefix++;
    return !*prefix;
}

static inline bool str_equal_any_case(const char *a, const char *b) {
    while (*a && (*a == *b || to_lower(*a) == to_lower(*b)))
        a++, b++;
    return *a == *b;
}

bool str_ends(const char *text, const char *suffix);
bool str_contains_any_case(const char *text, const char *part);

/* Whether `text` is not empty, and has only characters of `set`. */
bool str_consists_of(const char *text, const char *set);

/* strspn() and str_consists_of() for letters, digits and `others`. With so large a set, strspn() first builds a table,
 * which costs more than reading a name does. */
size_t alphanumeric_length(const char *text, const char *others);
bool str_is_alphanumeric(const char *text, const char *others);

/* `words` end with NULL. */
bool str_listed(const char *text, const char *const *words);

/* The entry of `words` that is `text` in any letter case, or NULL. */
const char *str_find_any_case(const char *text, const char *const *words);

char *str_trimmed(Arena *arena, const char *text); /* as Python trims, so of no-break spaces too */
char *str_upper(Arena *arena, const char *text);
char *str_lower(Arena *arena, const char *text);
char *str_concat(Arena *arena, const char *first, const char *second, const char *third);

/* Cuts the next part off a writable string at `separator`; NULL once all have been taken. */
char *str_split(char **rest, char separator);

/* "s" unless `count` is 1. */
const char *plural(size_t count);

#endif
