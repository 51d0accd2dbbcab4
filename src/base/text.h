/* Text under construction: kept in the arena, or passed on to a sink as it grows. */
#ifndef CVSCONF_BASE_TEXT_H
#define CVSCONF_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    Arena *arena;
    char *bytes;
    size_t size;
    size_t capacity;
    cvsconf_sink sink;
} Text;

typedef struct {
    const char *bytes; /* with a NUL after them */
    size_t size;
} Bytes;

typedef enum { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN } Style;

Text text_new(Arena *arena);

/* With a NULL sink the text goes nowhere. Finish with text_flush(). */
Text text_to_sink(Arena *arena, const cvsconf_sink *sink);
void text_flush(Text *text);

/* Text in the style of `out`, to be sent there later by text_release(), which needs no memory. */
Text text_held_for(const Text *out);
void text_release(Text *held, Text *out);

bool text_on_terminal(const Text *text);

/* What has been added so far, with a NUL after it. */
char *text_string(Text *text);
Bytes text_bytes(Text *text);

/* These add bytes as they are. */
void text_add_bytes(Text *text, const char *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_add_char(Text *text, char c);
void text_add_integer(Text *text, int64_t value);
void text_repeat(Text *text, char c, size_t count);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* These are for people, and escape whatever a terminal would act on, so any argument may be a user's text. */
void text_add_visible(Text *text, const char *bytes, size_t size);
void text_say(Text *text, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void text_line(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Says `words` in lines of at most 100 columns, or of `width`. */
void text_paragraph(Text *text, size_t indent, const char *words);
void text_paragraph_within(Text *text, size_t indent, size_t width, const char *words);

/* Adds `item` as number `index` of `count` in a list such as "a, b or c". */
void text_list_item(Text *text, size_t index, size_t count, const char *conjunction, const char *item);

/* `words`, which end with NULL, as such a list. */
const char *word_list(Arena *arena, const char *const *words, const char *conjunction);

#endif
