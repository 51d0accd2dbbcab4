#include "document/splice/patch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "document/splice/diff.h"

enum { CONTEXT = 3 };

typedef struct {
    const Lines *lines;
    const char *masked; /* the same text, without its secrets */
} Side;

typedef struct {
    Side old, new;
    Text *out;
    bool masks_a_line, lacks_context;
} Patch;

static const char *masked_line(Side side, size_t index) {
    return side.masked + (side.lines->starts[index] - side.lines->starts[0]);
}

static bool holds_secret(Side side, size_t index) {
    return memcmp(masked_line(side, index), side.lines->starts[index], line_length(side.lines, index)) != 0;
}

/* How many of the `most` lines from `from` on come before the first with a secret. */
static size_t plain_lines(Side side, size_t from, size_t most) {
    size_t count = 0;
    while (count < most && !holds_secret(side, from + count))
        count++;
    return count;
}

/* A terminal gets the text made safe; a pipe or a file gets the very bytes, which patch needs. */
static void write_lines(Patch *patch, Side side, size_t from, size_t to, char mark) {
    Text *out = patch->out;
    for (size_t i = from; i < to; i++) {
        const bool ended = side.lines->starts[i + 1][-1] == '\n';
        patch->masks_a_line |= holds_secret(side, i);
        text_add_char(out, mark);
        (text_on_terminal(out) ? text_add_escaped : text_add_bytes)(out, masked_line(side, i),
                                                                    line_length(side.lines, i) - ended);
        text_add(out, ended ? "\n" : "\n\\ No newline at end of file\n");
    }
}

/* An empty range is named by the line before it. */
static void write_range(char mark, size_t from, size_t to, Text *out) {
    text_printf(out, " %c%zu,%zu", mark, from + (to > from), to - from);
}

/* To patch, less context after a change than before it means the end of the file. To git, none after it does. */
static void write_hunk(Patch *patch, const Difference *first, const Difference *last) {
    const size_t rest = patch->old.lines->count - last->old_to;
    const size_t after = plain_lines(patch->old, last->old_to, rest < CONTEXT ? rest : CONTEXT);
    size_t before = 0;
    while (before < (after == rest ? CONTEXT : after) && before < first->old_from &&
           !holds_secret(patch->old, first->old_from - before - 1))
        before++;
    patch->lacks_context |= after == 0 && rest > 0;
    text_add(patch->out, "@@");
    write_range('-', first->old_from - before, last->old_to + after, patch->out);
    write_range('+', first->new_from - before, last->new_to + after, patch->out);
    text_add(patch->out, " @@\n");
    size_t done = first->old_from - before;
    for (const Difference *difference = first; difference <= last; difference++) {
        write_lines(patch, patch->old, done, difference->old_from, ' ');
        write_lines(patch, patch->old, difference->old_from, difference->old_to, '-');
        write_lines(patch, patch->new, difference->new_from, difference->new_to, '+');
        done = difference->old_to;
    }
    write_lines(patch, patch->old, done, done + after, ' ');
}

static bool shares_hunk_with_next(const Patch *patch, const Difference *difference) {
    const size_t between = difference[1].old_from - difference->old_to;
    return between < (size_t)2 * CONTEXT && plain_lines(patch->old, difference->old_to, between) == between;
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

static void tell_how_it_applies(const Patch *patch, const char *path, Text *notices) {
    if (!patch->masks_a_line && !patch->lacks_context)
        return;
    text_flush(patch->out);
    if (patch->masks_a_line)
        text_line(notices,
                  "cvsconf: the patch will not apply to %s, since a line that changes holds a secret and is masked; "
                  "make the change without --diff",
                  path);
    else
        text_line(notices,
                  "cvsconf: a change in %s has no context, since the next line holds a secret; use `patch -p1`, or "
                  "`git apply --unidiff-zero`",
                  path);
    text_flush(notices);
}

void write_patch(const Change *change, Text *out, Text *notices) {
    Arena *arena = out->arena;
    const Bytes before = change->before.bytes ? change->before : (Bytes){"", 0};
    const Diff diff = diff_lines(arena, before, change->after);
    if (diff.count == 0)
        return;
    Patch patch = {{&diff.old, secrets_masked(arena, before, IN_FILE).bytes},
                   {&diff.new, secrets_masked(arena, change->after, IN_FILE).bytes},
                   .out = out};
    text_for_programs(out);
    const char *name = name_for_patch(arena, change->path);
    write_name("---", change->before.bytes ? str_concat(arena, "a/", name, "") : "/dev/null", out);
    write_name("+++", str_concat(arena, "b/", name, ""), out);
    const Difference *const end = diff.differences + diff.count;
    for (const Difference *first = diff.differences, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && shares_hunk_with_next(&patch, last);)
            last++;
        write_hunk(&patch, first, last);
    }
    tell_how_it_applies(&patch, change->path, notices);
}
