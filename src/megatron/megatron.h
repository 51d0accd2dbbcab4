/* The Megatron suite, on its two backends. */
#ifndef CVSCONF_MEGATRON_MEGATRON_H
#define CVSCONF_MEGATRON_MEGATRON_H

#include "megatron/fields.h"
#include "megatron/model.h"
#include "suite/config.h"

typedef enum { BACKEND_UNKNOWN, BACKEND_MEGATRON_LM, BACKEND_PRIMUS } Backend;

typedef enum { JOB_CELL, JOB_SMOKE, JOB_CHECKPOINT } JobKind;

/* One launch of the trainer. */
typedef struct {
    JobKind kind;
    const Cell *cell;           /* NULL unless it is one */
    TrainParams params;         /* with the job's own batch, precision and iterations */
    const Precision *precision; /* NULL if unknown */
    bool impossible;            /* a finding says that this model cannot run here at all */
} Job;

typedef struct {
    Settings settings;
    Backend backend;
    Job *jobs; /* the cells in the order of runs, then the smoke test, then the checkpoint test */
    size_t job_count;
} Megatron;

extern const Suite MEGATRON_SUITE;

static inline Megatron *megatron_of(const Config *config) {
    return (Megatron *)config->common;
}

/* load.c */
void megatron_load(Config *config);

/* older.c */
bool megatron_report_older_format(Config *config);

/* checkpoint.c */
void exempt_checkpoint_placeholders(Config *config);
void check_checkpoint(Config *config);
int64_t last_checkpoint(const Checkpoint *checkpoint);
bool checkpoint_test_runs(const Megatron *megatron);

/* sweep.c: checks the sweep, and makes the jobs. */
void expand_sweep(Config *config);

/* The key of a cell, from its three parts. */
const char *sweep_key(Arena *arena, const char *micro_batch, const char *global_batch, const char *precision);

/* job.c */
const char *job_id(Arena *arena, const Job *job);
const char *job_title(const Job *job);
const char *job_log_folder(Arena *arena, const Megatron *megatron, const char *log_dir, const char *id);
const char *job_log_path(Arena *arena, const char *folder, int64_t node);
#define NODE_FOLDER "out-node"

/* plan_json.c, plan_text.c */
void megatron_write_json(const Config *config, JsonWriter *writer);
void megatron_write_text(const Config *config, Text *out);

/* template.c */
const char *const *megatron_template_backends(const JsonNode *root);
void megatron_adapt_to_gpu(Template *template, const Gpu *gpu);

/* Renames a cell in the sweep and in the threshold files; with `new_key` NULL, drops it. */
void template_rename_cell(Template *template, const char *key, const char *new_key);

#endif
