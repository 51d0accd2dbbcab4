/* primus_cli_overrides, as a shell and then Primus read it. */
#ifndef CVSCONF_SUITES_MEGATRON_OVERRIDES_H
#define CVSCONF_SUITES_MEGATRON_OVERRIDES_H

#include "config/suite.h"
#include "document/schema/value.h"

/* The settings whose overrides the checks take into account. */
typedef enum {
    /* Counts from 1. */
    OVERRIDE_MICRO_BATCH,
    OVERRIDE_GLOBAL_BATCH,
    OVERRIDE_STEPS,
    OVERRIDE_DECAY,
    OVERRIDE_SEQUENCE,
    OVERRIDE_POSITION_LIMIT,
    OVERRIDE_LAYERS,
    OVERRIDE_HEADS,
    OVERRIDE_KV_HEADS,
    OVERRIDE_TP,
    OVERRIDE_PP,
    OVERRIDE_CP,
    OVERRIDE_EP,
    OVERRIDE_FIRST_STAGE,
    OVERRIDE_LAST_STAGE,
    OVERRIDE_VIRTUAL_STAGES,
    OVERRIDE_VIRTUAL_STAGE_LAYERS,
    /* Counts from 0. */
    OVERRIDE_WARM_UP,
    OVERRIDE_EXPERTS,
    OVERRIDE_MTP_LAYERS,
    OVERRIDE_RECOMPUTED_LAYERS,
    /* Numbers from 0. */
    OVERRIDE_RATE,
    OVERRIDE_MIN_RATE,
    OVERRIDE_WARM_UP_FRACTION,
    /* Words and switches. */
    OVERRIDE_LAYOUT,
    OVERRIDE_RECOMPUTE_GRANULARITY,
    OVERRIDE_RECOMPUTE_METHOD,
    OVERRIDE_RECOMPUTE_LAYER_IDS,
    OVERRIDE_RECOMPUTE_ACTIVATIONS,
    OVERRIDE_FSDP,
    OVERRIDE_MEGATRON_FSDP,
    OVERRIDE_DISTRIBUTED_OPTIMIZER,
    OVERRIDE_GATHER_OVERLAP,
    OVERRIDE_REDUCE_OVERLAP,
    OVERRIDE_SEQUENCE_PARALLELISM,
    OVERRIDE_GROUPED_QUERIES,
    OVERRIDE_BF16,
    OVERRIDE_FP16,
    /* Settings that are read only to decide whether another rule applies, and are not checked themselves. */
    OVERRIDE_FIRST_UNCHECKED,
    OVERRIDE_HIDDEN = OVERRIDE_FIRST_UNCHECKED,
    OVERRIDE_HEAD_SIZE,
    OVERRIDE_OPTIMIZER,
    OVERRIDE_ATTENTION_BACKEND,
    OVERRIDE_MICRO_BATCH_GROUP,
    OVERRIDE_ZERO_BUBBLE,
    OVERRIDE_PRIMUS_PIPELINE,
    OVERRIDE_COUNT /* also any other name */
} OverrideId;

/* What the override of a setting without an OverrideId may change in a job. */
enum {
    CHANGES_BATCH = 1 << 0,
    CHANGES_LAYOUT = 1 << 1,
    CHANGES_SHAPE = 1 << 2,
    CHANGES_MEMORY = 1 << 3,
    CHANGES_ANYTHING = 1 << 4 /* the shell adds words of its own */
};

typedef struct Override {
    /* `key` is the name, or NULL for a word that belongs to none. `integer` is 0 unless `text` is a count. */
    Value value;
    OverrideId id;
    bool expands;  /* the shell makes something else of the text */
    bool replaced; /* a later one has the same name */
    struct Override *next;
} Override;

/* What a pipeline_model_parallel_layout holds; all 0 if there is none, or it cannot be read. */
typedef struct {
    int64_t stages, layers, mtp_layers;
} StageLayout;

typedef struct {
    const Override *first;
    const Override *by_id[OVERRIDE_COUNT]; /* the last of each name, or NULL */
    unsigned changes;
    StageLayout layout;
    const Value *broken; /* the first text that breaks the shell line, or NULL; then nothing else is filled in */
    char broken_by;
} Overrides;

/* Parses the overrides, and never gives NULL. The result is kept in `value`, as many cells may share a long one. */
const Overrides *overrides_read(Arena *arena, const Value *value);

/* Whether Python takes the value for None, and for true. */
bool override_is_none(const Override *override);
bool override_is_true(const Override *override);

extern const Check CHECK_PRIMUS_OVERRIDES;

#endif
