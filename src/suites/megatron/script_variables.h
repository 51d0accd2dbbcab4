/* The members of container.env that change what Megatron-LM's scripts launch. */
#ifndef CVSCONF_SUITES_MEGATRON_SCRIPT_VARIABLES_H
#define CVSCONF_SUITES_MEGATRON_SCRIPT_VARIABLES_H

#include "document/schema/value.h"
#include "training/jobs/blocks.h"

typedef enum {
    /* Lists, whose entries are counted. */
    VARIABLE_HIP_VISIBLE_DEVICES,
    VARIABLE_ROCR_VISIBLE_DEVICES,
    /* Counts. */
    VARIABLE_CP,
    VARIABLE_CP_SIZE,
    VARIABLE_EP,
    VARIABLE_EP_SIZE,
    VARIABLE_SEQ_LEN,
    VARIABLE_NUM_LAYERS,
    VARIABLE_NUM_EXPERTS,
    VARIABLE_MAX_POSITION_EMBEDDINGS,
    /* Other text. */
    VARIABLE_SEQ_PARALLEL,
    VARIABLE_SP,
    VARIABLE_PP_LAYOUT,
    VARIABLE_AC,
    VARIABLE_RECOMPUTE_METHOD,
    VARIABLE_RECOMPUTE_NUM_LAYERS,
    VARIABLE_LR_WARMUP_ITERS,
    VARIABLE_LR_DECAY_ITERS,
    VARIABLE_CKPT_FORMAT,
    SCRIPT_VARIABLE_COUNT
} ScriptVariableId;

#define READS(variable) (1U << (variable))

typedef struct {
    const Value *value; /* NULL if it is absent or empty, which leaves the script's default */
    const char *text;   /* as the script sees it; NULL if that is unknown */
    int64_t count;      /* 0 if it is unknown, or the text is no count */
} ScriptVariable;

/* Fills in `variables`, which start as zeros. */
void read_script_variables(Arena *arena, const Value *env, ScriptVariable variables[SCRIPT_VARIABLE_COUNT]);

#endif
