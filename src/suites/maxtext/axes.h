/* MaxText's mesh axes, and the presets that choose among them and say how arrays are sharded. */
#ifndef CVSCONF_SUITES_MAXTEXT_AXES_H
#define CVSCONF_SUITES_MAXTEXT_AXES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* In mesh order: name, and its spelling in ici_*_parallelism and dcn_*_parallelism. */
#define AXIS_ROWS(ROW)                                                                                                 \
    ROW(diloco, diloco)                                                                                                \
    ROW(data, data)                                                                                                    \
    ROW(stage, pipeline)                                                                                               \
    ROW(fsdp, fsdp)                                                                                                    \
    ROW(fsdp_transpose, fsdp_transpose)                                                                                \
    ROW(context, context)                                                                                              \
    ROW(context_usp_ulysses, context_usp_ulysses)                                                                      \
    ROW(context_autoregressive, context_autoregressive)                                                                \
    ROW(tensor, tensor)                                                                                                \
    ROW(tensor_sequence, tensor_sequence)                                                                              \
    ROW(expert, expert)                                                                                                \
    ROW(autoregressive, autoregressive)

#define AXIS_ID(name, ...) AXIS_##name,
typedef enum { AXIS_ROWS(AXIS_ID) AXIS_COUNT } AxisId;

const char *axis_name(size_t axis);

/* The names of an array's dimensions, in the order of their rules. Names that always share a rule are one here. */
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

typedef struct {
    const char *name;
    Sharding mesh; /* the axes that its mesh has */
    /* A dimension takes the first of its rules whose axes no other dimension of the array holds. */
    Sharding rules[UNSHARDED][2];
    bool recent;         /* older MaxText versions lack it */
    const char *refines; /* the preset that it differs from only in the router's rule, or NULL */
} Preset;

/* "" is the default. NULL for another name. */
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

/* Without the axes of size 1. `sizes` is by AxisId, with 0 for an axis that the mesh lacks. */
PartitionSpec spec_on_mesh(PartitionSpec spec, const int64_t *sizes);

int64_t sharding_ways(const Sharding *sharding, const int64_t *sizes);
bool sharding_uses(const Sharding *sharding, size_t axis);
const char *sharding_text(Arena *arena, const Sharding *sharding, const int64_t *sizes); /* "fsdp 2 x expert 4" */
bool specs_equal(const PartitionSpec *a, const PartitionSpec *b);

#endif
