/* The O(ND) difference algorithm in linear space. A path through the grid of `a` by `b` takes an item of one of them,
 * which is an edit, or an equal item of both. Searches from the two corners meet on a path of the fewest edits, and
 * each half is then solved alike. Diagonal k holds the points where k more items of `a` than of `b` have been taken. */
#include "document/splice/subsequence.h"

/* The work is about the number of items times the edits that one search may try. */
enum { WORK_LIMIT = 1 << 26, LEAST_EDITS_TRIED = 32, UNREACHED = -1 };

typedef struct {
    ptrdiff_t a, b;
} Point;

typedef struct {
    const uint32_t *a, *b; /* the items at its corner */
    ptrdiff_t direction;
    Point size;
    ptrdiff_t *reach; /* by diagonal: the most items of `a` that it has taken */
    Point furthest;
} Search;

typedef struct {
    ptrdiff_t most_edits;
    ptrdiff_t *forward_reach, *backward_reach;
} Workspace;

/* Goes as far along a diagonal as `edits` edits allow. */
static ptrdiff_t advance(Search *search, ptrdiff_t diagonal, ptrdiff_t edits) {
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
        search->furthest = (Point){a, b};
    return search->reach[diagonal] = a;
}

/* Allows one more edit. If that meets `other`, which has made `other_edits`, `furthest` is where. */
static bool advance_to_meet(Search *search, ptrdiff_t edits, const Search *other, ptrdiff_t other_edits) {
    for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
        const ptrdiff_t a = advance(search, diagonal, edits);
        const ptrdiff_t facing = search->size.a - search->size.b - diagonal;
        if (a == UNREACHED || facing < -other_edits || facing > other_edits || (facing + other_edits) % 2 != 0)
            continue;
        if (other->reach[facing] != UNREACHED && a + other->reach[facing] >= search->size.a) {
            search->furthest = (Point){a, a - diagonal};
            return true;
        }
    }
    return false;
}

static Point from_start(const Search *search) {
    const Point at = search->furthest;
    return search->direction > 0 ? at : (Point){search->size.a - at.a, search->size.b - at.b};
}

/* Where the searches meet, or else the furthest that either came. */
static Point split_point(const Workspace *workspace, Sequence a, Sequence b) {
    const Point size = {(ptrdiff_t)a.count, (ptrdiff_t)b.count};
    Search forward = {a.items, b.items, 1, size, workspace->forward_reach, {0, 0}};
    Search backward = {a.items + size.a - 1, b.items + size.b - 1, -1, size, workspace->backward_reach, {0, 0}};
    for (ptrdiff_t edits = 0; edits <= workspace->most_edits; edits++) {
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
        const Point split = split_point(workspace, a, b);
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

void mark_common_subsequence(Arena *arena, Sequence a, Sequence b) {
    take_common_ends(&a, &b);
    const size_t items = a.count + b.count;
    const size_t affordable = LEAST_EDITS_TRIED + WORK_LIMIT / (items + 1);
    const size_t edits = items < affordable ? items : affordable;
    ptrdiff_t *forward = arena_array(arena, 2 * edits + 1, sizeof *forward);
    ptrdiff_t *backward = arena_array(arena, 2 * edits + 1, sizeof *backward);
    mark(&(Workspace){(ptrdiff_t)edits, forward + edits, backward + edits}, a, b);
}
