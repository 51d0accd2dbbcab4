#include "document/splice/diff.h"

#include <string.h>

#include "base/map.h"
#include "document/splice/subsequence.h"

enum { OLD, NEW, SIDES };

typedef struct {
    Lines lines;
    uint32_t *ids; /* equal for equal lines, of either side */
    bool *common;
} Side;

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

static LineTable number_lines(Arena *arena, Side sides[SIDES]) {
    LineTable table = {.capacity = (sides[OLD].lines.count + sides[NEW].lines.count) * 5 / 4 + 1,
                       .seed = hash_new_seed()};
    table.slots = arena_array(arena, table.capacity, sizeof *table.slots);
    for (size_t which = 0; which < SIDES; which++) {
        Side *side = &sides[which];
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
static Sequence candidates_of(Arena *arena, const LineTable *table, const Side *side) {
    uint32_t *ids = arena_array(arena, side->lines.count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < side->lines.count; i++) {
        if (is_on_both_sides(table, side->ids[i]))
            ids[count++] = side->ids[i];
    }
    return (Sequence){ids, arena_array(arena, count, sizeof(bool)), count};
}

static void mark_common_lines(Arena *arena, const LineTable *table, Side sides[SIDES]) {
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
static void prefer_lines_in_place(const Side *old, const Side *new) {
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

static size_t next_common(const Side *side, size_t from) {
    while (from < side->lines.count && !side->common[from])
        from++;
    return from;
}

Diff diff_lines(Arena *arena, Bytes old, Bytes new) {
    Diff diff = {.old = lines_of(arena, old), .new = lines_of(arena, new)};
    Side sides[SIDES] = {{.lines = diff.old}, {.lines = diff.new}};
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
