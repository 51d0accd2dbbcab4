/* Text under construction: kept in the arena, or passed on to a sink as it grows. */
#ifndef CVSCONF_BASE_TEXT_H
#define CVSCONF_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/str.h"
#include "base/wrap.h"

typedef struct {
    Arena *arena;
    char *bytes;
    size_t size;
    size_t capacity;
    cvsconf_sink sink;
    bool for_people;
} Text;

typedef enum { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN } Style;

Text text_new(Arena *arena);

/* With a NULL sink the text goes nowhere. Finish with text_flush(). */
Text text_to_sink(Arena *arena, const cvsconf_sink *sink);
void text_flush(Text *text);

/* Text for a sink that people read: base/wrap.h fits its lines to the sink. */
Text text_for_people(Arena *arena, const cvsconf_sink *sink);

/* Turns wrapping off, before a format such as JSON is written. */
void text_for_programs(Text *text);

/* The columns that a line has; 0 if it is not wrapped. */
size_t text_width(const Text *text);

/* Says how the current line is to be wrapped, if it is. */
void text_mark(Text *text, WrapMark mark);

/* Text in the style of `out`, to be sent there later by text_release(), which needs no memory. */
Text text_held_for(const Text *out);
void text_release(Text *held, Text *out);

/* The next lines of `whole`, in `scratch`, since wording takes memory from a text's arena. End with text_add_text(). */
Text text_part_of(Text *whole, Arena *scratch);
void text_add_text(Text *text, Text *part);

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

/* These escape whatever a terminal would act on, in a text that holds no secret or has been masked as a whole. */
void text_add_escaped(Text *text, const char *bytes, size_t size);
void text_add_styled(Text *text, Style style, const char *words);

/* These mask secrets and then escape, so any argument may be a user's text. */
void text_add_visible(Text *text, const char *bytes, size_t size);
void text_say(Text *text, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void text_line(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* A line of `label`, such as "help: ", and `words`, which stay to the right of it when they wrap. */
void text_labelled(Text *text, size_t indent, const char *label, const char *words);

/* A line that is never wrapped, such as a path alone. */
void text_whole_line(Text *text, size_t indent, const char *line);

/* A line of `label` and a command, which can be pasted into a shell even if it is wrapped. */
void text_command(Text *text, const char *label, const char *command);

/* Says `words` in lines of at most 100 columns, for a page of Markdown. */
void text_paragraph(Text *text, size_t indent, const char *words);

/* Adds `item` as number `index` of `count` in a list such as "a, b or c". */
void text_list_item(Text *text, size_t index, size_t count, const char *conjunction, const char *item);

/* `words`, which end with NULL, as a list such as "a, b or c". */
const char *word_list(Arena *arena, const char *const *words, const char *conjunction);

#endif
