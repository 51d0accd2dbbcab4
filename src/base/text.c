#include "base/text.h"

#include <stdio.h>

#include "base/secrets.h"
#include "base/str.h"
#include "base/utf8.h"

enum { FLUSH_SIZE = 12 * 1024, FIRST_CAPACITY = 96, PARAGRAPH_WIDTH = 100 };

static bool discard(void *user, const char *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return true;
}

Text text_new(Arena *arena) {
    return (Text){.arena = arena};
}

Text text_to_sink(Arena *arena, const cvsconf_sink *sink) {
    return (Text){.arena = arena, .sink = sink && sink->write ? *sink : (cvsconf_sink){.write = discard}};
}

Text text_for_people(Arena *arena, const cvsconf_sink *sink) {
    Text text = text_to_sink(arena, sink);
    text.for_people = true;
    return text;
}

void text_for_programs(Text *text) {
    text->for_people = false;
}

size_t text_width(const Text *text) {
    return text->for_people ? sink_width(&text->sink) : 0;
}

void text_mark(Text *text, WrapMark mark) {
    if (text_width(text))
        text_add_char(text, (char)mark);
}

void text_flush(Text *text) {
    const size_t size = text->size;
    if (size == 0 || !text->sink.write)
        return;
    text->size = 0;
    text->bytes[size] = '\0';
    if (text->for_people ? !write_for_people(&text->sink, text->bytes, size)
                         : !text->sink.write(text->sink.user, text->bytes, size))
        arena_fail(text->arena, CVSCONF_WRITE_FAILED, "cannot write the output");
}

Text text_held_for(const Text *out) {
    return (Text){.arena = out->arena, .sink.flags = out->sink.flags, .for_people = out->for_people};
}

Text text_part_of(Text *whole, Arena *scratch) {
    text_flush(whole);
    return (Text){.arena = scratch, .sink = whole->sink, .for_people = whole->for_people};
}

void text_release(Text *held, Text *out) {
    text_flush(out);
    held->sink = out->sink;
    text_flush(held);
}

bool text_on_terminal(const Text *text) {
    return text->sink.flags & CVSCONF_SINK_TERMINAL;
}

/* Makes `size` more bytes part of the text, with room for a NUL after them. */
static char *extend(Text *text, size_t size) {
    if (text->size >= FLUSH_SIZE && text->sink.write && (!text->for_people || text->bytes[text->size - 1] == '\n'))
        text_flush(text);
    if (text->size + size >= text->capacity) {
        const size_t capacity = text->size + size + (text->capacity ? text->capacity : FIRST_CAPACITY);
        text->bytes = arena_grow(text->arena, text->bytes, text->capacity, capacity);
        text->capacity = capacity;
    }
    text->size += size;
    return text->bytes + text->size - size;
}

char *text_string(Text *text) {
    *extend(text, 0) = '\0';
    text->capacity = arena_shrink(text->arena, text->bytes, text->capacity, text->size + 1);
    return text->bytes;
}

Bytes text_bytes(Text *text) {
    const char *bytes = text_string(text);
    return (Bytes){bytes, text->size};
}

void text_add_bytes(Text *text, const char *bytes, size_t size) {
    memcpy(extend(text, size), bytes, size);
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_add_text(Text *text, Text *part) {
    const Bytes rest = text_bytes(part);
    text_add_bytes(text, rest.bytes, rest.size);
}

void text_add_char(Text *text, char c) {
    *extend(text, 1) = c;
}

/* With printf, a mesh as JSON takes four times the instructions. */
void text_add_integer(Text *text, int64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        digits[--first] = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        digits[--first] = '-';
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_repeat(Text *text, char c, size_t count) {
    memset(extend(text, count), c, count);
}

/* Formats on the stack where it can: a long report would otherwise keep every line in the arena. */
static PRINTF_LIKE(3, 0) void add_formatted(Text *text, void (*add)(Text *, const char *, size_t), const char *format,
                                            va_list arguments) {
    char small[512];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    const char *bytes = (size_t)length < sizeof small ? small : arena_vformat(text->arena, format, arguments);
    add(text, bytes, (size_t)length);
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, text_add_bytes, format, arguments);
    va_end(arguments);
}

/* Not decoding ASCII saves 1% of validate's instructions. CI runners take "##[" anywhere in a line for a command. */
void text_add_escaped(Text *text, const char *bytes, size_t size) {
    const char *const end = bytes + size;
    const char *plain = bytes;
    while (bytes < end) {
        uint32_t point = (unsigned char)*bytes;
        const bool ascii = point >= ' ' && point <= '~';
        const size_t length = ascii ? 1 : utf8_decode(bytes, &point);
        if (ascii ? point != '[' || bytes - plain < 2 || !str_starts(bytes - 2, "##")
                  : length > 0 && !utf8_is_hidden(point)) {
            bytes += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(bytes - plain));
        text_printf(text, length > 1 ? "\\u%04x" : "\\x%02x", (unsigned)point);
        plain = bytes += length ? length : 1;
    }
    text_add_bytes(text, plain, (size_t)(bytes - plain));
}

void text_add_visible(Text *text, const char *bytes, size_t size) {
    text_add_escaped(text, secrets_masked(text->arena, (Bytes){bytes, size}, IN_MESSAGE).bytes, size);
}

static void set_style(Text *text, Style style) {
    static const char codes[][8] = {
        [PLAIN] = "0",     [BOLD] = "1",    [DIM] = "2",        [RED] = "1;31", [GREEN] = "1;32",
        [YELLOW] = "1;33", [BLUE] = "1;34", [MAGENTA] = "1;35", [CYAN] = "1;36"};
    if (text->sink.flags & CVSCONF_SINK_COLOR)
        text_printf(text, "\033[%sm", codes[style]);
}

void text_add_styled(Text *text, Style style, const char *words) {
    set_style(text, style);
    text_add_escaped(text, words, strlen(words));
    set_style(text, PLAIN);
}

void text_say(Text *text, Style style, const char *format, ...) {
    if (style != PLAIN)
        set_style(text, style);
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, text_add_visible, format, arguments);
    va_end(arguments);
    if (style != PLAIN)
        set_style(text, PLAIN);
}

void text_line(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, text_add_visible, format, arguments);
    va_end(arguments);
    text_add_char(text, '\n');
}

void text_labelled(Text *text, size_t indent, const char *label, const char *words) {
    text_say(text, PLAIN, "%*s%s", (int)indent, "", label);
    text_mark(text, WRAP_ALIGN);
    text_line(text, "%s", words);
}

void text_whole_line(Text *text, size_t indent, const char *line) {
    text_repeat(text, ' ', indent);
    text_mark(text, WRAP_NEVER);
    text_line(text, "%s", line);
}

void text_command(Text *text, const char *label, const char *command) {
    text_add(text, label);
    text_mark(text, WRAP_COMMAND);
    text_line(text, "%s", command);
}

void text_paragraph(Text *text, size_t indent, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        while (words[length]) {
            const size_t longer = length + 1 + strcspn(words + length + 1, " ");
            if (indent + longer > PARAGRAPH_WIDTH)
                break;
            length = longer;
        }
        text_repeat(text, ' ', indent);
        text_add_visible(text, words, length);
        text_add_char(text, '\n');
        words += length + (words[length] != '\0');
    }
}

void text_list_item(Text *text, size_t index, size_t count, const char *conjunction, const char *item) {
    if (index > 0 && index + 1 == count)
        text_printf(text, " %s ", conjunction);
    else if (index > 0)
        text_add(text, ", ");
    text_add(text, item);
}

const char *word_list(Arena *arena, const char *const *words, const char *conjunction) {
    size_t count = 0;
    while (words[count])
        count++;
    Text list = text_new(arena);
    for (size_t i = 0; i < count; i++)
        text_list_item(&list, i, count, conjunction, words[i]);
    return text_string(&list);
}
