#include "edit/patch.h"

#include "base/file.h"
#include "base/passwords.h"
#include "base/path.h"
#include "base/str.h"
#include "edit/diff.h"

enum { CONTEXT = 3 };

/* A terminal gets the text made safe; a pipe or a file gets the very bytes, which patch needs. */
static void write_lines(const Lines *lines, size_t from, size_t to, char mark, Text *out) {
    for (size_t i = from; i < to; i++) {
        const bool ended = lines->starts[i + 1][-1] == '\n';
        text_add_char(out, mark);
        (text_on_terminal(out) ? text_add_visible : text_add_bytes)(out, lines->starts[i],
                                                                    line_length(lines, i) - ended);
        text_add(out, ended ? "\n" : "\n\\ No newline at end of file\n");
    }
}

/* An empty range is named by the line before it. */
static void write_range(char mark, size_t from, size_t to, Text *out) {
    text_printf(out, " %c%zu,%zu", mark, from + (to > from), to - from);
}

static void write_hunk(const Diff *diff, const Difference *first, const Difference *last, Text *out) {
    const size_t rest = diff->old.count - last->old_to;
    const size_t before = first->old_from < CONTEXT ? first->old_from : CONTEXT;
    const size_t after = rest < CONTEXT ? rest : CONTEXT;
    text_add(out, "@@");
    write_range('-', first->old_from - before, last->old_to + after, out);
    write_range('+', first->new_from - before, last->new_to + after, out);
    text_add(out, " @@\n");
    size_t done = first->old_from - before;
    for (const Difference *difference = first; difference <= last; difference++) {
        write_lines(&diff->old, done, difference->old_from, ' ', out);
        write_lines(&diff->old, difference->old_from, difference->old_to, '-', out);
        write_lines(&diff->new, difference->new_from, difference->new_to, '+', out);
        done = difference->old_to;
    }
    write_lines(&diff->old, done, done + after, ' ', out);
}

/* patch follows neither ".." nor a link, so the name is the real one: from the current folder if it is below that, and
 * else from the root. */
static const char *name_for_patch(Arena *arena, const char *path) {
    const char *here = file_real_path(arena, "."), *folder = path_folder(arena, path);
    const char *real = file_exists(path)
                           ? file_real_path(arena, path)
                           : path_join(arena, folder[0] ? file_real_path(arena, folder) : here, path_name(path));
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
    const Bytes before = change->before.bytes ? change->before : (Bytes){"", 0};
    const Diff diff = text_on_terminal(out)
                          ? diff_lines(arena, hide_passwords(arena, before), hide_passwords(arena, change->after))
                          : diff_lines(arena, before, change->after);
    if (diff.count == 0)
        return;
    text_for_programs(out);
    const char *name = name_for_patch(arena, change->path);
    write_name("---", change->before.bytes ? str_concat(arena, "a/", name, "") : "/dev/null", out);
    write_name("+++", str_concat(arena, "b/", name, ""), out);
    const Difference *const end = diff.differences + diff.count;
    for (const Difference *first = diff.differences, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && last[1].old_from - last->old_to < (size_t)2 * CONTEXT;)
            last++;
        write_hunk(&diff, first, last, out);
    }
}
