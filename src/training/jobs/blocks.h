/* The blocks of the suites that run a smoke test and then a sweep over batches. */
#ifndef CVSCONF_TRAINING_JOBS_BLOCKS_H
#define CVSCONF_TRAINING_JOBS_BLOCKS_H

#include "base/limits.h"
#include "training/training.h"

typedef struct {
    const Value *self, *hf_token_file, *log_dir, *scripts_dir, *data_cache_dir, *rocm_dir;
} Paths;

typedef struct {
    const Value *self, *enabled, *iters, *micro_batch_size, *global_batch_size, *precision;
} Smoke;

typedef struct {
    const Value *self, *enforce, *save_interval, *save_iters, *resume_iters, *loss_rtol, *checkpoint_dir;
} Checkpoint;

typedef struct {
    const Value *self, *combinations, *runs;
} SweepFields;

enum { MAX_GPUS_PER_NODE = 1024 };

extern const Block PATHS_BLOCK, SMOKE_BLOCK;

#define CHECKPOINT_ROW(member, ...)                                                                                    \
    { FIELD(Checkpoint, member), __VA_ARGS__, .used_if = "enforce" }

/* The rows of `checkpoint`. Where suites differ, they pass the flags of its steps and the meaning of `enforce`. */
#define CHECKPOINT_ROWS(step_flags, about_enforce)                                                                     \
    {FIELD(Checkpoint, enforce), FIELD_BOOL, 0, "false", .about = (about_enforce)},                                    \
        CHECKPOINT_ROW(save_interval, FIELD_INT, step_flags, "20", "the steps between checkpoints"),                   \
        CHECKPOINT_ROW(save_iters, FIELD_INT, step_flags, "21", "the step at which the saving run stops"),             \
        CHECKPOINT_ROW(resume_iters, FIELD_INT, step_flags, "25", "the step at which the resumed run stops"),          \
        CHECKPOINT_ROW(loss_rtol, FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0.05",                                            \
                       "the share by which the loss may rise on resuming"),                                            \
        CHECKPOINT_ROW(checkpoint_dir, FIELD_STRING, FIELD_UNCHECKED, "",                                              \
                       "a folder for checkpoints that all nodes share", "\"/mnt/shared/checkpoints\"")

/* The rows of `sweep`, with the flags of both and the field of a cell's body. */
#define SWEEP_ROWS(flags, body)                                                                                        \
    {FIELD(SweepFields, combinations),                                                                                 \
     FIELD_OBJECT,                                                                                                     \
     FIELD_NO_COMMENTS | (flags),                                                                                      \
     .about = "the cells, each under a key MBS=<count>,GBS=<count>,PRECISION=<word>",                                  \
     .most = LIMIT_CELLS,                                                                                              \
     .least_entry_bytes = 28,                                                                                          \
     .item = (body),                                                                                                   \
     .key_pattern = "^(MBS=[0-9]+,GBS=[0-9]+,PRECISION=[A-Za-z0-9_.-]+|default)$"},                                    \
    {                                                                                                                  \
        FIELD(SweepFields, runs), FIELD_LIST, flags, "", .about = "the keys of the cells to run, in order",            \
                                                         .most = LIMIT_CELLS, .item = &STRING_ITEM                     \
    }

/* Gives an empty global batch its default. That depends on the mode, so the field table cannot. */
void smoke_fill_batch(const Config *config, const Smoke *smoke);

/* Takes out the checkpoint folder and the volumes that still hold <changeme>, as CVS does while that test is off. */
void drop_unfilled_checkpoint(Config *config);

#endif
