/* MaxText's device mesh: its axes and presets, its sizes for a job's settings, and how a model's weights are sharded
 * over it. Nothing here reports findings. */
#ifndef CVSCONF_SUITES_MAXTEXT_MESH_H
#define CVSCONF_SUITES_MAXTEXT_MESH_H

#include "suites/maxtext/fields.h"
#include "training/model/shapes.h"

const char *axis_name(size_t axis);

/* MaxText's logical names for an array's dimensions, in the order of their rules. Those that always have the same
 * rule share an entry. */
typedef enum {
    BATCH,
    LENGTH,
    VOCAB_OR_HEADS,
    EMBED_VOCAB,
    LORA,
    EMBED_ATTN,
    EXP,
    MLP_MOE,
    EMBED_MOE,
    EMBED_ROUTER,
    MLP,
    EMBED,
    UNSHARDED
} Logical;

/* The axes that one dimension is sharded over, in their rule's order. */
typedef struct {
    uint8_t axes[AXIS_COUNT];
    uint8_t count;
} Sharding;

/* A value of custom_mesh_and_rule. */
typedef struct {
    const char *name;
    Sharding mesh; /* the axes that its mesh has */
    /* A dimension takes the first of its rules whose axes no other dimension of the array holds. */
    Sharding rules[UNSHARDED][2];
    bool recent;         /* older MaxText versions lack it */
    const char *refines; /* the preset that it differs from only in the router's rule, or NULL */
} Preset;

/* The preset of this name, where "" is the default; NULL if there is none. */
const Preset *preset_named(const char *name);
const char *preset_nearest(const char *name);
bool preset_has_axis(const Preset *preset, size_t axis);

enum { MAX_DIMENSIONS = 3 };

typedef struct {
    Sharding of[MAX_DIMENSIONS];
    size_t rank;
} PartitionSpec;

/* Applies the rules to an array, whatever the sizes of the axes. */
PartitionSpec spec_by_rules(const Preset *preset, const Logical *dimensions, size_t rank);

/* Takes the axes of size 1 out of a spec. `sizes` is by AxisId, with 0 for an axis that the mesh lacks. */
PartitionSpec spec_on_mesh(PartitionSpec spec, const int64_t *sizes);

const char *sharding_text(Arena *arena, const Sharding *sharding, const int64_t *sizes); /* "fsdp 2 x expert 4" */
bool specs_equal(const PartitionSpec *a, const PartitionSpec *b);

/* The sizes that are above 1 or are -1, in mesh order, as "fsdp 2 x expert 8"; `if_none` if there is no such size. */
const char *sizes_text(Arena *arena, const int64_t sizes[AXIS_COUNT], const char *if_none);

/* Which weights a layer has. */
typedef enum { WEIGHTS_UNKNOWN, WEIGHTS_LLAMA, WEIGHTS_DEEPSEEK, WEIGHTS_DEEPSEEK4 } WeightFamily;

typedef struct {
    const char *name;
    const ModelShape *shape;
    WeightFamily weights;
} MaxTextModel;

/* What the model's own file sets `key`, a ShapeKey, to; 0 if it does not set it. */
int64_t maxtext_model_setting(const MaxTextModel *model, size_t key);

/* NULL if `name` is NULL, or names no model whose shape is known. */
const MaxTextModel *maxtext_model_named(const char *name);

typedef struct {
    const char *name;
    int64_t shape[MAX_DIMENSIONS];
    PartitionSpec spec; /* by the rules alone; see spec_on_mesh() */
    bool is_router;
} Weight;

enum { MAX_WEIGHTS = 16 };

/* What each GPU holds of a weight; false if a dimension does not divide. */
bool shard_shape(const Weight *weight, const int64_t *sizes, int64_t shard[MAX_DIMENSIONS]);

/* Fills in the main weights of one layer, and returns their number. */
size_t model_weights(const MaxTextModel *model, const Preset *preset, Weight weights[MAX_WEIGHTS]);

/* The size of an axis that takes the GPUs or nodes which the others leave. */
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
    const Value *unknown;      /* the setting that leaves `preset` or `model` unknown, or NULL */
} Layout;

Layout layout_of(const MaxTextSettings *settings, int64_t gpus_per_node);

/* Whether the list can multiply to `total`. */
bool sizes_make(const SizeList *list, int64_t total);

/* The size of one axis, when the list multiplies to `total`. */
int64_t size_in(const SizeList *list, size_t axis, int64_t total);

/* Sets the mesh's sizes on `nodes` nodes, by AxisId; false if the sizes do not multiply out. */
bool layout_sizes(const Layout *layout, int64_t nodes, int64_t sizes[AXIS_COUNT]);

/* A dimension of a weight that its axes do not divide; `ways` is 0 if there is none. */
typedef struct {
    Weight weight;
    size_t dimension;
    int64_t ways;
} Remainder;

Remainder first_remainder(const Layout *layout, const int64_t *sizes);

/* The node counts that a layout runs on: `least` times each divisor of `room`, or any multiple if `room` is 0. */
typedef struct {
    int64_t least; /* 0 if there is none */
    int64_t room;
    bool not_on_one; /* some DCN size is above 1, which MaxText refuses on one node even where the preset drops it */
} NodeRange;

NodeRange layout_node_range(const Layout *layout);
bool node_range_has(NodeRange range, int64_t nodes);

/* The specs of an eval batch before and after its reshard; false if none is warmed, or it cannot be worked out. */
bool eval_reshard(const MaxTextSettings *settings, const Layout *layout, const int64_t *sizes, PartitionSpec *from,
                  PartitionSpec *to);

bool eval_is_on(const MaxTextSettings *settings);

#endif
