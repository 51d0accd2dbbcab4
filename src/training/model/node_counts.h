/* A rising list of node counts. */
#ifndef CVSCONF_TRAINING_MODEL_NODE_COUNTS_H
#define CVSCONF_TRAINING_MODEL_NODE_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    int64_t *counts;
    size_t count;
    bool known; /* a faulty value can leave the list open */
} NodeCounts;

/* "1 node" or "4 nodes". */
const char *nodes_text(Arena *arena, int64_t nodes);

/* "1, 2 or 4 nodes"; a long list is cut short. */
const char *node_counts_text(Arena *arena, NodeCounts list);

/* The two counts that are nearest to `nodes`: one on each side, where there are such. */
NodeCounts node_counts_near(NodeCounts list, int64_t nodes);

#endif
