#include "document/findings/source.h"

#include "base/str.h"
#include "base/utf8.h"

enum { MARK_DISTANCE = 128 };

Source *source_new(Arena *arena, const char *path, SourceRole role, FileRead file) {
    Source *source = arena_alloc(arena, sizeof *source);
    *source = (Source){arena_string(arena, path), role, file.content, file.content, .too_large = file.too_large};
    return source;
}

/* Without branches, so that the compiler can test many bytes at once. */
static inline bool breaks_line(const char *at) {
    return (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n'));
}

/* `size` is at most MARK_DISTANCE. */
static inline Position advance(Position position, const char *text, size_t size) {
    uint8_t breaks = 0;
    for (size_t i = 0; i < size; i++)
        breaks = (uint8_t)(breaks + breaks_line(text + i));
    if (breaks)
        position = (Position){position.line + breaks, 1};
    for (; size > 0 && !breaks_line(text + size - 1); size--)
        position.column += !utf8_continues(text[size - 1]);
    return position;
}

void source_index(Arena *arena, Source *source) {
    if (source->marks)
        return;
    const size_t count = source->text.size / MARK_DISTANCE + 1;
    Position *marks = arena_array(arena, count, sizeof *marks);
    marks[0] = (Position){1, 1};
    for (size_t i = 1; i < count; i++)
        marks[i] = advance(marks[i - 1], source->text.bytes + (i - 1) * MARK_DISTANCE, MARK_DISTANCE);
    source->marks = marks;
}

Position source_position(const Source *source, size_t offset) {
    const size_t mark = offset / MARK_DISTANCE;
    Position position = advance(source->marks[mark], source->text.bytes + mark * MARK_DISTANCE, offset % MARK_DISTANCE);
    /* An editor shows no column for a byte order mark. */
    if (position.line == 1 && position.column > 1 && str_starts(source->text.bytes, "\xEF\xBB\xBF"))
        position.column--;
    return position;
}
