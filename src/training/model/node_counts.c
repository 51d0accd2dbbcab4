#include "training/model/node_counts.h"

#include "base/str.h"
#include "base/text.h"

enum { MAX_SHOWN = 16, SHOWN_OF_MANY = 12 };

const char *nodes_text(Arena *arena, int64_t nodes) {
    return arena_format(arena, "%lld node%s", (long long)nodes, plural((size_t)nodes));
}

const char *node_counts_text(Arena *arena, NodeCounts list) {
    if (list.count == 0)
        return "no number of nodes";
    if (list.count > MAX_SHOWN && list.counts[list.count - 1] == (int64_t)list.count)
        return arena_format(arena, "any number from 1 to %zu nodes", list.count);
    Text text = text_new(arena);
    const size_t shown = list.count > MAX_SHOWN ? SHOWN_OF_MANY : list.count;
    for (size_t i = 0; i < shown; i++) {
        const char *before = i == 0 ? "" : i + 1 == list.count ? " or " : ", ";
        text_add(&text, before);
        text_add_integer(&text, list.counts[i]);
    }
    if (shown < list.count)
        text_printf(&text, ", ... %lld", (long long)list.counts[list.count - 1]);
    text_add(&text, list.counts[list.count - 1] == 1 ? " node" : " nodes");
    return text_string(&text);
}

NodeCounts node_counts_near(NodeCounts list, int64_t nodes) {
    while (list.count > 2 && list.counts[1] < nodes) {
        list.counts++;
        list.count--;
    }
    list.count = list.count > 2 ? 2 : list.count;
    return list;
}
