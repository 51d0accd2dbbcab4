#include "runs/read/excerpt.h"

#include "base/limits.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/utf8.h"

enum { REACH = 128 * 1024, LONGEST_QUOTE = 1017 };

/* Secrets are masked first, since the cut could part one from its name. No word is cut in two. */
const char *shortened_line(Arena *arena, const char *whole, const char *keyword) {
    const char *const line = secrets_masked_string(arena, whole, IN_LOG);
    const char *found = keyword ? strstr(whole, keyword) : NULL;
    const size_t offset = found ? (size_t)(found - whole) : 0;
    const char *start = found && offset + strlen(keyword) > LONGEST_QUOTE ? line + offset - LONGEST_QUOTE / 4 : line;
    while (start > line && start < line + offset && !is_space(start[-1]))
        start++;
    size_t length = strnlen(start, LONGEST_QUOTE);
    while (length > LONGEST_QUOTE - 4 && utf8_continues(start[length]))
        length--;
    size_t word_start = length;
    while (start[length] && word_start > 0 && is_alphanumeric(start[word_start - 1]))
        word_start--;
    length = word_start > LONGEST_QUOTE / 2 ? word_start : length;
    return arena_format(arena, "%s%.*s%s", start > line ? "..." : "", (int)length, start, start[length] ? "..." : "");
}

static Excerpt excerpt_read(Arena *arena, LogFile *file, uint64_t from, uint64_t to) {
    to = to < file->size ? to : file->size;
    const size_t wanted = to > from ? (size_t)(to - from) : 0;
    char *bytes = arena_grow(arena, NULL, 0, wanted + 1);
    const size_t size = file->fault ? 0 : log_read_at(file, bytes, wanted, from);
    Excerpt excerpt = {.offset = from};
    uint64_t newlines = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        const ExcerptLine line = {bytes + start, from + start, newlines};
        newlines += end < size && bytes[end] == '\n';
        if (line_clean(bytes + start, end - start) > strspn(line.text, " \t"))
            ARENA_PUSH(arena, excerpt.lines, excerpt.count, line);
    }
    return excerpt;
}

uint64_t last_line_offset(Arena *arena, LogFile *file) {
    const Excerpt end = excerpt_read(arena, file, file->size > REACH ? file->size - REACH : 0, file->size);
    return end.count ? end.lines[end.count - 1].offset : file->size;
}

Excerpt excerpt_around(Arena *arena, LogFile *file, uint64_t offset, uint64_t floor) {
    floor = floor < offset ? floor : offset;
    const uint64_t from = offset - floor > REACH ? offset - REACH : floor;
    Excerpt excerpt = excerpt_read(arena, file, from, offset + LIMIT_LOG_LINE_BYTES);
    /* The first line may have lost its start. After a hole of NULs, `offset` lies within its line. */
    if (from > floor && excerpt.count > 1 && excerpt.lines[1].offset <= offset) {
        excerpt.lines++;
        excerpt.count--;
    }
    while (excerpt.at + 1 < excerpt.count && excerpt.lines[excerpt.at + 1].offset <= offset)
        excerpt.at++;
    return excerpt;
}
