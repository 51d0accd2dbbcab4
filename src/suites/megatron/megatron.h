/* The Megatron suite, on its two backends. */
#ifndef CVSCONF_SUITES_MEGATRON_MEGATRON_H
#define CVSCONF_SUITES_MEGATRON_MEGATRON_H

#include "config/config.h"
#include "model/mesh.h"
#include "suites/megatron/cost.h"
#include "suites/megatron/fit.h"

typedef struct {
    MegatronFields settings;
    Backend backend;
    Hardware hardware;
    Job *jobs; /* the cells in the order of runs, then the smoke test, then the checkpoint test */
    size_t job_count;
} Megatron;

extern const Suite MEGATRON_SUITE;

static inline Megatron *megatron_of(const Config *config) {
    return (Megatron *)config->common;
}

/* load.c */
void megatron_load(Config *config);

/* The value that CVS uses for one of `paths`: a variable of the same name wins. */
Value *path_in_effect(const Config *config, Value *path);
const char *megatron_log_dir(Arena *arena, const Config *config);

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

/* The smoke test, whether or not it is enabled. */
Job smoke_job(const MegatronFields *settings);

/* plan.c. 0 is unknown. */
typedef struct {
    int64_t replicas, accumulation;
    int64_t memory_nodes; /* that `memory` is for: the config's, else the fewest that it runs on */
    Memory memory;
} JobPlan;

JobPlan job_plan(const Config *config, const Job *job);

enum { MOST_GROUP_KINDS = 5 };

/* The job's groups along tp, dp and pp, and then along ep and edp, as far as they can be worked out. Returns how many.
 */
size_t job_groups(Arena *arena, const Config *config, const Job *job, Domains groups[MOST_GROUP_KINDS]);

/* scale.c */
void megatron_adapt_to_nodes(Template *template, Config *config, int64_t nodes);

/* plan_json.c, plan_text.c */
void megatron_write_json(const Config *config, JsonWriter *writer);
void megatron_write_text(const Config *config, Text *out);

/* template.c */
const char *const *megatron_template_backends(const JsonNode *root);
void megatron_adapt_to_gpu(Template *template, const Gpu *gpu);

/* Renames a cell in the sweep and in the threshold files; with `new_key` NULL, drops it. */
void template_rename_cell(Template *template, const char *key, const char *new_key);

#endif
