#include "base/passwords.h"

#include "base/str.h"
#include "base/suggest.h"

#define SPACES " \t\r\n"

static bool is_word_byte(char c) {
    return is_alphanumeric(c) || c == '_';
}

/* A typo counts, and so does switch_ssh_password; password_file does not. */
static bool names_password(const char *start, size_t length) {
    char word[64];
    if (length < 4 || length >= sizeof word)
        return false;
    memcpy(word, start, length);
    word[length] = '\0';
    if (str_contains_any_case(word, "passw"))
        return !str_ends(word, "_file");
    return str_equal(word, "pass") || (to_lower(word[0]) == 'p' && is_near_miss(word, "password"));
}

bool is_password_key(const char *key) {
    return key && names_password(key, strlen(key));
}

/* Where the value starts, or NULL if the word that ends at `after` is no key. Even its colon may be missing. */
static const char *value_after(const char *after) {
    const char *at = after;
    while (is_one_of(*at, "\"'") || (unsigned char)*at >= 0x80)
        at++;
    const bool in_quotes = at > after;
    at += strspn(at, SPACES);
    if (is_one_of(*at, ":="))
        return at + 1 + strspn(at + 1, SPACES);
    return in_quotes && !is_one_of(*at, ",]}") ? at : NULL;
}

/* The closing quote of a string that is followed by what JSON allows, or NULL. */
static const char *end_of_string(const char *value) {
    if (*value != '"')
        return NULL;
    const char *at = value + 1;
    for (; *at && !is_one_of(*at, "\"\n"); at++)
        at += at[0] == '\\' && at[1];
    if (*at != '"')
        return NULL;
    const char *next = at + 1 + strspn(at + 1, " \t\r");
    if (*next == ',')
        next += 1 + strspn(next + 1, " \t\r");
    else if (*next == '"')
        return NULL;
    return !*next || is_one_of(*next, "\"}\n") ? at : NULL;
}

/* A value whose end is in doubt is hidden up to the end of its line. */
static Bytes hide_in_plain_text(Arena *arena, Bytes text) {
    char *hidden = NULL;
    for (const char *at = text.bytes; *at;) {
        const char *word = at;
        while (is_word_byte(*at))
            at++;
        const char *value = names_password(word, (size_t)(at - word)) ? value_after(at) : NULL;
        at += at == word;
        if (!value)
            continue;
        const char *closing = end_of_string(value);
        at = closing ? closing : value + strcspn(value, "\r\n");
        value += closing != NULL;
        if (!hidden)
            hidden = arena_copy(arena, text.bytes, text.size);
        memset(hidden + (value - text.bytes), '*', (size_t)(at - value));
    }
    return hidden ? (Bytes){hidden, text.size} : text;
}

/* In UTF-16 there are NULs between the letters. */
Bytes hide_passwords(Arena *arena, Bytes text) {
    if (!memchr(text.bytes, '\0', text.size))
        return hide_in_plain_text(arena, text);
    char *copy = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i])
            copy[size++] = text.bytes[i];
    }
    const char *hidden = hide_in_plain_text(arena, (Bytes){copy, size}).bytes;
    char *spread = arena_alloc(arena, text.size + 1);
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i])
            spread[i] = *hidden++;
    }
    return (Bytes){spread, text.size};
}
