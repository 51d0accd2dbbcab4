/* From the parallelism keys to a mesh and sharded weights. Nothing here reports. */
#ifndef CVSCONF_SUITES_MAXTEXT_LAYOUT_H
#define CVSCONF_SUITES_MAXTEXT_LAYOUT_H

#include "suites/maxtext/fields.h"

enum { FILL = -1 };

/* The sizes inside a node, or those across nodes, over the axes of the mesh. */
typedef struct {
    int64_t sizes[AXIS_COUNT]; /* as written or by default; 0 for an axis that the mesh lacks */
    int64_t product;           /* of those that are not FILL */
    size_t fills;
    size_t filled[2]; /* the first two axes that are FILL */
} SizeList;

typedef struct {
    const Preset *preset; /* NULL if the mesh cannot be worked out */
    SizeList ici, dcn;
    bool spans_nodes; /* some DCN size is above 1, on any axis */
    int64_t gpus_per_node;
    const MaxTextModel *model; /* NULL if the weights cannot be worked out */
    const Value *unknown;      /* the setting that is why, or NULL */
} Layout;

Layout layout_of(const Training *training, int64_t gpus_per_node);

/* Whether the list can multiply to `total`. */
bool sizes_make(const SizeList *list, int64_t total);

/* The size of one axis, when the list multiplies to `total`. */
int64_t size_in(const SizeList *list, size_t axis, int64_t total);

/* The mesh on so many nodes, by AxisId; false if the sizes do not multiply out. */
bool layout_sizes(const Layout *layout, int64_t nodes, int64_t sizes[AXIS_COUNT]);

/* A dimension of a weight that its axes do not divide; `ways` is 0 if there is none. */
typedef struct {
    Weight weight;
    size_t dimension;
    int64_t ways;
} Remainder;

Remainder first_remainder(const Layout *layout, const int64_t *sizes);

/* The node counts that a layout runs on: `least` times each divisor of `room`, where 0 has every divisor. */
typedef struct {
    int64_t least; /* 0 if there is none */
    int64_t room;
    bool not_on_one; /* some DCN size is above 1, which MaxText refuses on one node even where the preset drops it */
} NodeRange;

NodeRange layout_node_range(const Layout *layout);
bool node_range_has(NodeRange range, int64_t nodes);

/* The specs of an eval batch before and after its reshard; false if none is warmed, or it cannot be worked out. */
bool eval_reshard(const Training *training, const Layout *layout, const int64_t *sizes, PartitionSpec *from,
                  PartitionSpec *to);

bool eval_is_on(const Training *training);

#endif
