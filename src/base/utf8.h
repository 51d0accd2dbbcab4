/* UTF-8, one code point at a time. */
#ifndef CVSCONF_BASE_UTF8_H
#define CVSCONF_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the sequence at `bytes`, which end with a NUL; 0 if it is not well formed. */
size_t utf8_decode(const char *bytes, uint32_t *point);
size_t utf8_encode(uint32_t point, char bytes[4]);

/* The columns that a terminal gives it: two in the scripts of East Asia and for emoji, none for an accent. */
size_t utf8_columns(uint32_t point);

/* A control character, or one that shows as nothing or as a plain space, or that reorders the text around it. */
bool utf8_is_hidden(uint32_t point);

static inline bool utf8_continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

static inline bool is_surrogate(uint32_t point) {
    return point >= 0xD800 && point <= 0xDFFF;
}

#endif
