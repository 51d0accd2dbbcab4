#include "results/cause_lines.h"

#include <stdio.h>

#include "base/str.h"
#include "base/utf8.h"

enum { WINDOW = 128 * 1024, LINES_BEFORE = 3, LINES_AFTER = 2, SHORTEST_TOKEN = 30 };

typedef struct {
    const char *text;
    uint64_t offset;
    uint64_t newlines; /* between the window's start and it */
} WindowLine;

/* The lines of a part of a file that are not blank. */
typedef struct {
    WindowLine *lines;
    size_t count;
} Window;

static void hide_tokens(char *text) {
    for (char *at = text; (at = strstr(at, "hf_"));) {
        at += strlen("hf_");
        const size_t length = strspn(at, ALPHANUMERIC);
        if (length >= SHORTEST_TOKEN)
            memset(at, '*', length);
    }
}

void quote_line(Quote *quote, const char *line, const char *keyword) {
    const size_t room = sizeof quote->text - sizeof "......";
    const char *found = keyword ? strstr(line, keyword) : NULL;
    const char *start = found && (size_t)(found - line) + strlen(keyword) > room ? found - room / 4 : line;
    while (start > line && start < found && (utf8_continues(*start) || is_alphanumeric(start[-1])))
        start++;
    size_t length = strnlen(start, room);
    while (length > room - 4 && utf8_continues(start[length]))
        length--;
    (void)snprintf(quote->text, sizeof quote->text, "%s%.*s%s", start > line ? "..." : "", (int)length, start,
                   start[length] ? "..." : "");
    hide_tokens(quote->text);
}

static Window window_read(LogFile *file, uint64_t from, uint64_t to) {
    char *bytes = arena_grow(file->arena, NULL, 0, (size_t)(to - from) + 1);
    const size_t size = file->fault ? 0 : log_read_at(file, bytes, (size_t)(to - from), from);
    Window window = {0};
    uint64_t newlines = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        const WindowLine line = {bytes + start, from + start, newlines};
        newlines += end < size && bytes[end] == '\n';
        if (line_clean(bytes + start, end - start) > strspn(line.text, " \t"))
            ARENA_PUSH(file->arena, window.lines, window.count, line);
    }
    return window;
}

static bool ends_name(const char *at) {
    return *at == ':' || *at == '\0';
}

/* Its name has a usual ending, or it stands where the word Traceback did, while a frame is indented. */
static bool names_exception(const char *text, size_t column) {
    static const char *const endings[] = {"Error", "Exception", "Interrupt"};
    if (strstr(text, "  raise ") || strstr(text, "  File \""))
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        for (const char *at = text; (at = strstr(at, endings[i])); at++) {
            if (ends_name(at + strlen(endings[i])) && (i == 1 || (at > text && is_alphanumeric(at[-1]))))
                return true;
        }
    }
    return strlen(text) > column && is_letter(text[column]) &&
           ends_name(text + column + strspn(text + column, ALPHANUMERIC "_."));
}

uint64_t exception_offset(LogFile *file, uint64_t offset) {
    const Window window = window_read(file, offset, offset + WINDOW);
    const char *word = window.count ? strstr(window.lines[0].text, "Traceback") : NULL;
    for (size_t i = 1; word && i < window.count; i++) {
        if (names_exception(window.lines[i].text, (size_t)(word - window.lines[0].text)))
            return window.lines[i].offset;
    }
    return offset;
}

uint64_t last_line_offset(LogFile *file) {
    const Window window = window_read(file, file->size > WINDOW ? file->size - WINDOW : 0, file->size);
    return window.count ? window.lines[window.count - 1].offset : file->size;
}

static void add_context(Cause *cause, LogFile *file, uint64_t number, const char *text) {
    Quote quote;
    quote_line(&quote, text, NULL);
    const LogLine line = {file->path, number, arena_string(file->arena, quote.text)};
    ARENA_PUSH(file->arena, cause->context, cause->context_count, line);
}

void cause_set_lines(Cause *cause, LogFile *file, uint64_t offset, const Quote *quote, uint64_t floor) {
    floor = floor < offset ? floor : offset;
    const uint64_t from = offset - floor > WINDOW ? offset - WINDOW : floor;
    const Window window = window_read(file, from, offset + WINDOW);
    size_t at = 0;
    while (at < window.count && window.lines[at].offset < offset)
        at++;
    if (at == window.count)
        return;
    const uint64_t first_number = log_line_number(file, from);
    /* The window may start inside a line. */
    const size_t first_whole = from > floor && at > 0;
    const size_t first = at > first_whole + LINES_BEFORE ? at - LINES_BEFORE : first_whole;
    for (size_t i = first; i < window.count && i <= at + LINES_AFTER; i++)
        add_context(cause, file, first_number + window.lines[i].newlines,
                    i == at && quote->text[0] ? quote->text : window.lines[i].text);
    cause->evidence = cause->context[at - first];
}
