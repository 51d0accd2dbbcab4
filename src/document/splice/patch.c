#include "document/splice/patch.h"

#include <string.h>

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"

/* The O(ND) difference algorithm in linear space. A path through the grid of `a` by `b` takes an item of one of them,
 * which is an edit, or an equal item of both. Searches from the two corners meet on a path of the fewest edits, and
 * each half is then solved alike. Diagonal k holds the points where k more items of `a` than of `b` have been taken. */

/* The work is about the number of items times the edits that one search may try. */
enum { WORK_LIMIT = 1 << 26, MIN_EDITS_TRIED = 32, UNREACHED = -1 };

typedef struct {
    const uint32_t *items;
    bool *common; /* one for each item; all false at first */
    size_t count;
} Sequence;

typedef struct {
    ptrdiff_t a, b;
} GridPoint;

typedef struct {
    const uint32_t *a, *b; /* the items at its corner */
    ptrdiff_t direction;
    GridPoint size;
    ptrdiff_t *reach; /* by diagonal: the most items of `a` that it has taken */
    GridPoint furthest;
} PathSearch;

typedef struct {
    ptrdiff_t max_edits;
    ptrdiff_t *forward_reach, *backward_reach;
} Workspace;

/* Goes as far along a diagonal as `edits` edits allow. */
static ptrdiff_t advance(PathSearch *search, ptrdiff_t diagonal, ptrdiff_t edits) {
    const ptrdiff_t below = diagonal > -edits ? search->reach[diagonal - 1] : UNREACHED;
    const ptrdiff_t above = diagonal < edits ? search->reach[diagonal + 1] : UNREACHED;
    ptrdiff_t a = edits == 0 ? 0 : UNREACHED;
    if (below != UNREACHED && below < search->size.a)
        a = below + 1;
    if (above > a && above - diagonal <= search->size.b)
        a = above;
    if (a == UNREACHED)
        return search->reach[diagonal] = UNREACHED;
    ptrdiff_t b = a - diagonal;
    for (; a < search->size.a && b < search->size.b; a++, b++) {
        if (search->a[a * search->direction] != search->b[b * search->direction])
            break;
    }
    if (a + b > search->furthest.a + search->furthest.b)
        search->furthest = (GridPoint){a, b};
    return search->reach[diagonal] = a;
}

/* Allows one more edit. If that meets `other`, which has made `other_edits`, `furthest` is where. */
static bool advance_to_meet(PathSearch *search, ptrdiff_t edits, const PathSearch *other, ptrdiff_t other_edits) {
    for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
        const ptrdiff_t a = advance(search, diagonal, edits);
        const ptrdiff_t facing = search->size.a - search->size.b - diagonal;
        if (a == UNREACHED || facing < -other_edits || facing > other_edits || (facing + other_edits) % 2 != 0)
            continue;
        if (other->reach[facing] != UNREACHED && a + other->reach[facing] >= search->size.a) {
            search->furthest = (GridPoint){a, a - diagonal};
            return true;
        }
    }
    return false;
}

static GridPoint from_start(const PathSearch *search) {
    const GridPoint at = search->furthest;
    return search->direction > 0 ? at : (GridPoint){search->size.a - at.a, search->size.b - at.b};
}

/* Where the searches meet, or else the furthest that either came. */
static GridPoint split_point(const Workspace *workspace, Sequence a, Sequence b) {
    const GridPoint size = {(ptrdiff_t)a.count, (ptrdiff_t)b.count};
    PathSearch forward = {a.items, b.items, 1, size, workspace->forward_reach, {0, 0}};
    PathSearch backward = {a.items + size.a - 1, b.items + size.b - 1, -1, size, workspace->backward_reach, {0, 0}};
    for (ptrdiff_t edits = 0; edits <= workspace->max_edits; edits++) {
        if (advance_to_meet(&forward, edits, &backward, edits - 1))
            return from_start(&forward);
        if (advance_to_meet(&backward, edits, &forward, edits))
            return from_start(&backward);
    }
    const bool ahead = forward.furthest.a + forward.furthest.b >= backward.furthest.a + backward.furthest.b;
    return from_start(ahead ? &forward : &backward);
}

static Sequence head(Sequence sequence, ptrdiff_t count) {
    return (Sequence){sequence.items, sequence.common, (size_t)count};
}

static Sequence tail(Sequence sequence, ptrdiff_t from) {
    return (Sequence){sequence.items + from, sequence.common + from, sequence.count - (size_t)from};
}

static void take_common_ends(Sequence *a, Sequence *b) {
    for (; a->count && b->count && a->items[0] == b->items[0]; *a = tail(*a, 1), *b = tail(*b, 1))
        a->common[0] = b->common[0] = true;
    while (a->count && b->count && a->items[a->count - 1] == b->items[b->count - 1])
        a->common[--a->count] = b->common[--b->count] = true;
}

/* Only the smaller half is a recursive call, which keeps the stack shallow. */
static void mark(const Workspace *workspace, Sequence a, Sequence b) {
    for (take_common_ends(&a, &b); a.count && b.count; take_common_ends(&a, &b)) {
        const GridPoint split = split_point(workspace, a, b);
        if ((size_t)(split.a + split.b) < (a.count + b.count) / 2) {
            mark(workspace, head(a, split.a), head(b, split.b));
            a = tail(a, split.a);
            b = tail(b, split.b);
        } else {
            mark(workspace, tail(a, split.a), tail(b, split.b));
            a = head(a, split.a);
            b = head(b, split.b);
        }
    }
}

/* Marks a common subsequence in both. It is a longest one, unless the search for that would pass a limit of work. */
static void mark_common_subsequence(Arena *arena, Sequence a, Sequence b) {
    take_common_ends(&a, &b);
    const size_t items = a.count + b.count;
    const size_t affordable = MIN_EDITS_TRIED + WORK_LIMIT / (items + 1);
    const size_t edits = items < affordable ? items : affordable;
    ptrdiff_t *forward = arena_array(arena, 2 * edits + 1, sizeof *forward);
    ptrdiff_t *backward = arena_array(arena, 2 * edits + 1, sizeof *backward);
    mark(&(Workspace){(ptrdiff_t)edits, forward + edits, backward + edits}, a, b);
}

/* The lines in which two texts differ */

enum { OLD, NEW, SIDES };

typedef struct {
    Lines lines;
    uint32_t *ids; /* equal for equal lines, of either side */
    bool *common;
} DiffSide;

typedef struct {
    const char *bytes; /* NULL in a free slot */
    size_t size;
    bool on_side[SIDES];
} DistinctLine;

/* A hash table, where a line's slot is its id. A Map would not do: a line may hold NUL. */
typedef struct {
    DistinctLine *slots;
    size_t capacity;
    uint64_t seed;
} LineTable;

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

static uint32_t id_of(const LineTable *table, const char *bytes, size_t size) {
    for (size_t id = (size_t)(hash_seeded(table->seed, bytes, size) % table->capacity);;
         id = (id + 1) % table->capacity) {
        DistinctLine *slot = &table->slots[id];
        if (!slot->bytes)
            *slot = (DistinctLine){.bytes = bytes, .size = size};
        if (slot->size == size && memcmp(slot->bytes, bytes, size) == 0)
            return (uint32_t)id;
    }
}

static LineTable number_lines(Arena *arena, DiffSide sides[SIDES]) {
    LineTable table = {.capacity = (sides[OLD].lines.count + sides[NEW].lines.count) * 5 / 4 + 1,
                       .seed = hash_new_seed()};
    table.slots = arena_array(arena, table.capacity, sizeof *table.slots);
    for (size_t which = 0; which < SIDES; which++) {
        DiffSide *side = &sides[which];
        side->ids = arena_array(arena, side->lines.count, sizeof *side->ids);
        side->common = arena_array(arena, side->lines.count, sizeof *side->common);
        for (size_t i = 0; i < side->lines.count; i++) {
            side->ids[i] = id_of(&table, side->lines.starts[i], line_length(&side->lines, i));
            table.slots[side->ids[i]].on_side[which] = true;
        }
    }
    return table;
}

static bool is_on_both_sides(const LineTable *table, uint32_t id) {
    return table->slots[id].on_side[OLD] && table->slots[id].on_side[NEW];
}

/* Lines that only one side has stay out of the search, so rewriting any number of lines costs it nothing. */
static Sequence candidates_of(Arena *arena, const LineTable *table, const DiffSide *side) {
    uint32_t *ids = arena_array(arena, side->lines.count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < side->lines.count; i++) {
        if (is_on_both_sides(table, side->ids[i]))
            ids[count++] = side->ids[i];
    }
    return (Sequence){ids, arena_array(arena, count, sizeof(bool)), count};
}

static void mark_common_lines(Arena *arena, const LineTable *table, DiffSide sides[SIDES]) {
    const Sequence candidates[SIDES] = {candidates_of(arena, table, &sides[OLD]),
                                        candidates_of(arena, table, &sides[NEW])};
    mark_common_subsequence(arena, candidates[OLD], candidates[NEW]);
    for (size_t which = 0; which < SIDES; which++) {
        const bool *common = candidates[which].common;
        for (size_t i = 0; i < sides[which].lines.count; i++)
            sides[which].common[i] = is_on_both_sides(table, sides[which].ids[i]) && *common++;
    }
}

/* Of two answers that are equally short, the one where every line keeps its number reads best. */
static void prefer_lines_in_place(const DiffSide *old, const DiffSide *new) {
    if (old->lines.count != new->lines.count)
        return;
    size_t found = 0, in_place = 0;
    for (size_t i = 0; i < old->lines.count; i++) {
        found += old->common[i];
        in_place += old->ids[i] == new->ids[i];
    }
    for (size_t i = 0; in_place >= found && i < old->lines.count; i++)
        old->common[i] = new->common[i] = old->ids[i] == new->ids[i];
}

static size_t next_common(const DiffSide *side, size_t from) {
    while (from < side->lines.count && !side->common[from])
        from++;
    return from;
}

Diff diff_lines(Arena *arena, Bytes old, Bytes new) {
    Diff diff = {.old = lines_of(arena, old), .new = lines_of(arena, new)};
    DiffSide sides[SIDES] = {{.lines = diff.old}, {.lines = diff.new}};
    Arena *scratch = arena_child(arena);
    const LineTable table = number_lines(scratch, sides);
    mark_common_lines(scratch, &table, sides);
    prefer_lines_in_place(&sides[OLD], &sides[NEW]);
    for (size_t i = 0, j = 0; i < diff.old.count || j < diff.new.count;) {
        const Difference difference = {i, next_common(&sides[OLD], i), j, next_common(&sides[NEW], j)};
        if (difference.old_to > i || difference.new_to > j)
            ARENA_PUSH(arena, diff.differences, diff.count, difference);
        i = difference.old_to + 1;
        j = difference.new_to + 1;
    }
    arena_clear(scratch);
    return diff;
}

/* Writing the patch */

enum { CONTEXT = 3 };

typedef struct {
    const Lines *lines;
    const char *masked; /* the text of `lines`, with its secrets masked */
} MaskedLines;

typedef struct {
    MaskedLines old, new;
    Text *out;
    bool masks_a_line, lacks_context;
} Patch;

static const char *masked_line(MaskedLines side, size_t index) {
    return side.masked + (side.lines->starts[index] - side.lines->starts[0]);
}

static bool holds_secret(MaskedLines side, size_t index) {
    return memcmp(masked_line(side, index), side.lines->starts[index], line_length(side.lines, index)) != 0;
}

/* How many of the `max` lines from `from` on come before the first with a secret. */
static size_t plain_lines(MaskedLines side, size_t from, size_t max) {
    size_t count = 0;
    while (count < max && !holds_secret(side, from + count))
        count++;
    return count;
}

/* A terminal gets the text made safe; a pipe or a file gets the very bytes, which patch needs. */
static void write_lines(Patch *patch, MaskedLines side, size_t from, size_t to, char mark) {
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

/* `patch` takes less context after a change than before it for the end of the file, so the context before is cut to
 * match. `git apply` takes no context after it for the end of the file, which needs a notice. */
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
    const bool plain = str_is_alphanumeric(name, "_-+=,.@/");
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
    Arena *arena = arena_child(out->arena);
    const Bytes before = change->before.bytes ? change->before : (Bytes){"", 0};
    const Diff diff = diff_lines(arena, before, change->after);
    if (diff.count == 0) {
        arena_drop(arena);
        return;
    }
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
    arena_drop(arena);
}
