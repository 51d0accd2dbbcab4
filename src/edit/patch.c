/* No edit adds or removes a line break, so lines pair up one to one and need no search for a common sequence. */

#include "base/path.h"
#include "base/str.h"
#include "load/fix.h"

enum { CONTEXT = 3 };

typedef struct {
    const char **starts; /* one more than there are lines */
    size_t count;
} Lines;

static Lines lines_of(Arena *arena, Bytes text) {
    Lines lines = {0};
    const char *const end = text.bytes + text.size;
    for (const char *at = text.bytes, *line_break; at < end; at = line_break ? line_break + 1 : end) {
        ARENA_PUSH(arena, lines.starts, lines.count, at);
        line_break = memchr(at, '\n', (size_t)(end - at));
    }
    ARENA_PUSH(arena, lines.starts, lines.count, end);
    lines.count--;
    return lines;
}

static size_t length_of(const Lines *lines, size_t index) {
    return (size_t)(lines->starts[index + 1] - lines->starts[index]);
}

static bool differs(const Lines *old, const Lines *new, size_t index) {
    return length_of(old, index) != length_of(new, index) ||
           memcmp(old->starts[index], new->starts[index], length_of(old, index)) != 0;
}

/* A terminal gets the text made safe; a pipe or a file gets the very bytes, which patch needs. */
static void write_lines(const Lines *lines, size_t from, size_t to, char mark, Text *out) {
    for (size_t i = from; i < to; i++) {
        const bool ended = lines->starts[i + 1][-1] == '\n';
        text_add_char(out, mark);
        (text_on_terminal(out) ? text_add_visible : text_add_bytes)(out, lines->starts[i], length_of(lines, i) - ended);
        text_add(out, ended ? "\n" : "\n\\ No newline at end of file\n");
    }
}

/* Writes the hunk that starts with the changed line `first`, and returns the line after it. */
static size_t write_hunk(const Lines *old, const Lines *new, size_t first, Text *out) {
    size_t last = first;
    for (size_t i = first + 1; i < old->count && i <= last + 2 * CONTEXT; i++)
        last = differs(old, new, i) ? i : last;
    const size_t from = first > CONTEXT ? first - CONTEXT : 0;
    const size_t to = last + CONTEXT < old->count ? last + CONTEXT + 1 : old->count;
    text_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", from + 1, to - from, from + 1, to - from);
    for (size_t start = from, end; start < to; start = end) {
        const bool changed = differs(old, new, start);
        for (end = start + 1; end < to && differs(old, new, end) == changed;)
            end++;
        write_lines(old, start, end, changed ? '-' : ' ', out);
        write_lines(new, start, changed ? end : start, '+', out);
    }
    return to;
}

/* patch follows neither ".." nor a link, so the name is the real one: from the current folder if it is below that, and
 * else from the root. */
static const char *name_for_patch(Arena *arena, const char *path) {
    const char *real = file_real_path(arena, path), *here = file_real_path(arena, ".");
    real += path_within(real, here) ? strlen(here) : 0;
    return real + (real[0] == '/');
}

static void write_name(const char *mark, const char *name, Text *out) {
    const bool plain = str_consists_of(name, ALPHANUMERIC "_-+=,.@/");
    text_printf(out, "%s %s", mark, plain ? "" : "\"");
    for (const char *c = name; *c; c++)
        text_printf(out, *c >= ' ' && *c <= '~' && !is_one_of(*c, "\"\\") ? "%c" : "\\%03o", (unsigned char)*c);
    text_add(out, plain ? "\n" : "\"\n");
}

void write_patch(const Change *change, Text *out) {
    Arena *arena = out->arena;
    const char *name = name_for_patch(arena, change->path);
    const Lines old = lines_of(arena, change->before), new = lines_of(arena, change->after);
    write_name("---", str_concat(arena, "a/", name, ""), out);
    write_name("+++", str_concat(arena, "b/", name, ""), out);
    if (old.count != new.count) { /* as from UTF-16 */
        text_printf(out, "@@ -1,%zu +%d,%zu @@\n", old.count, new.count > 0, new.count);
        write_lines(&old, 0, old.count, '-', out);
        write_lines(&new, 0, new.count, '+', out);
        return;
    }
    for (size_t i = 0; i < old.count;)
        i = differs(&old, &new, i) ? write_hunk(&old, &new, i, out) : i + 1;
}
