#include "commands/mesh/parse.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"

enum { FILL = -1, DEFAULT_GPUS_PER_NODE = 8 };

typedef struct {
    Axis *axes;
    size_t count;
    const char *filled; /* the name of the axis of size -1 */
} Axes;

typedef struct {
    char **words;
    size_t count;
} Ranks;

static int64_t read_integer(Arena *arena, const char *what, const char *text, int64_t least) {
    int64_t value;
    if (!parse_digits(text, &value) || value < least)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must be a whole number from %lld, not %s", what, (long long)least,
                   quoted(arena, text));
    return value;
}

static Axis read_axis(Arena *arena, const char *item) {
    char *size = arena_string(arena, item);
    const char *name = str_split(&size, '=');
    if (!size || is_digit(name[0]) || !str_consists_of(name, ALPHANUMERIC "_"))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is not NAME=SIZE; write a mesh like expert=4,tensor=2",
                   quoted(arena, item));
    return (Axis){
        name, str_equal(size, "-1") ? FILL : read_integer(arena, str_concat(arena, "the size of ", name, ""), size, 1)};
}

static Axes read_axes(Arena *arena, const char *text) {
    Axes axes = {0};
    Map names = {0};
    for (char *rest = arena_string(arena, text); rest;) {
        const Axis axis = read_axis(arena, str_split(&rest, ','));
        void **seen = map_slot(arena, &names, axis.name);
        if (*seen)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the axis %s is named twice", axis.name);
        if (axis.size == FILL && axes.filled)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "only one size can be -1, but %s and %s are", axes.filled,
                       axis.name);
        *seen = &names;
        axes.filled = axis.size == FILL ? axis.name : axes.filled;
        ARENA_PUSH(arena, axes.axes, axes.count, axis);
    }
    return axes;
}

static size_t find_axis(Arena *arena, const Axes *axes, const char *name) {
    Suggestion suggestion = {.word = name};
    Text names = text_new(arena);
    for (size_t i = 0; i < axes->count; i++) {
        if (str_equal(axes->axes[i].name, name))
            return i;
        suggestion_offer(&suggestion, axes->axes[i].name);
        text_list_item(&names, i, axes->count, "and", axes->axes[i].name);
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the mesh has no axis %s, only %.200s%s", quoted(arena, name),
               text_string(&names), did_you_mean(arena, suggestion.best));
}

static Ranks read_ranks(Arena *arena, const char *text) {
    Ranks ranks = {0};
    for (char *rest = text ? arena_string(arena, text) : NULL, *word; (word = str_split(&rest, ','));) {
        read_integer(arena, "a rank", word, 0);
        ARENA_PUSH(arena, ranks.words, ranks.count, word);
    }
    return ranks;
}

/* Gives the axis of size -1 what is left of the world. `world` is 0 if it is not given. */
static void settle_sizes(Arena *arena, const Axes *axes, int64_t world, const char *world_text) {
    int64_t product = 1;
    for (size_t i = 0; i < axes->count; i++)
        product = saturating_product(product, axes->axes[i].size == FILL ? 1 : axes->axes[i].size);
    if (product < INT64_MAX && world && (axes->filled ? world % product != 0 : world != product))
        arena_fail(arena, CVSCONF_BAD_INPUT,
                   axes->filled ? "the other sizes multiply to %lld, which does not divide --world %s"
                                : "the sizes multiply to %lld, but --world is %s",
                   (long long)product, world_text);
    if (product > LIMIT_RANKS || world > LIMIT_RANKS)
        arena_fail(arena, CVSCONF_BAD_INPUT, "the mesh has more ranks than the limit of %d", LIMIT_RANKS);
    for (size_t i = 0; i < axes->count; i++) {
        if (axes->axes[i].size == FILL)
            axes->axes[i].size = world / product;
    }
}

static void place_ranks(Arena *arena, Domains *domains, const Ranks *ranks) {
    const long long world = domains->world;
    if ((long long)ranks->count != world)
        arena_fail(arena, CVSCONF_BAD_INPUT, "--ranks lists %zu ranks, but the mesh has %lld", ranks->count, world);
    uint32_t *rank_at = arena_array(arena, ranks->count, sizeof *rank_at);
    uint32_t *position_of = arena_array(arena, ranks->count, sizeof *position_of);
    for (uint32_t position = 0; position < ranks->count; position++) {
        const int64_t rank = read_integer(arena, "a rank", ranks->words[position], 0);
        if (rank >= world)
            arena_fail(arena, CVSCONF_BAD_INPUT, "rank %.40s is out of range: the mesh has 0 to %lld",
                       ranks->words[position], world - 1);
        if (position_of[rank] < position && rank_at[position_of[rank]] == rank)
            arena_fail(arena, CVSCONF_BAD_INPUT, "rank %lld is repeated in --ranks", (long long)rank);
        rank_at[position] = (uint32_t)rank;
        position_of[rank] = position;
    }
    domains->mesh.rank_at = rank_at;
    domains->mesh.position_of = position_of;
}

Domains mesh_parse(Arena *arena, const MeshWords *words) {
    const Axes axes = read_axes(arena, words->axes);
    const int64_t world = words->world ? read_integer(arena, "--world", words->world, 1) : 0;
    const int64_t gpus =
        words->gpus_per_node ? read_integer(arena, "--gpus-per-node", words->gpus_per_node, 1) : DEFAULT_GPUS_PER_NODE;
    const Ranks ranks = read_ranks(arena, words->ranks);
    const size_t group = find_axis(arena, &axes, words->group);
    if (axes.filled && !world)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s=-1 takes what is left of the world, so it needs --world",
                   axes.filled);
    settle_sizes(arena, &axes, world, words->world);
    Domains domains = domains_along((Mesh){.axes = axes.axes, .axis_count = axes.count, .gpus_per_node = gpus}, group);
    if (words->ranks)
        place_ranks(arena, &domains, &ranks);
    return domains;
}
