/* The Megatron suite, on its two backends. */
#ifndef CVSCONF_SUITES_MEGATRON_MEGATRON_H
#define CVSCONF_SUITES_MEGATRON_MEGATRON_H

#include "suites/megatron/families.h"
#include "suites/megatron/fields.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/job.h"

extern const Suite MEGATRON_SUITE;
extern const struct Recognition MEGATRON_RECOGNITION;

typedef enum { BACKEND_UNKNOWN, BACKEND_MEGATRON_LM, BACKEND_PRIMUS } Backend;

/* What a Megatron job has beyond any other. NULL is unknown. */
typedef struct {
    TrainParams params; /* with the job's own batch, precision and iterations */
    Backend backend;
    const Family *family; /* of Megatron-LM's scripts */
    const FamilyModel *script_model;
    const struct PrimusJob *primus;
    bool switches_known; /* FSDP and recomputation */

    /* For the rules of division. */
    int64_t position_limit;                         /* 0 if there is none */
    const Value *position_limit_from, *layers_from; /* NULL unless a variable or an override sets them */
    bool no_sequence_parallelism;
    int64_t first_stage_layers, last_stage_layers; /* 0 unless that stage has a number of its own */
    bool own_stage_layout;                         /* the recipe places each layer itself */
    bool uneven_stages;                            /* CVS 0.3.0 splits the layers over any number of stages */

    /* For memory and speed. */
    bool shape_is_partial; /* job->model has only its layers and heads, so neither is worked out */
    int64_t recomputed_layers;
    bool fused_loss;         /* so a logit takes 2 bytes and not 6 */
    bool no_transposed_copy; /* of the FP8 weights */
} MegatronJob;

static inline const MegatronFields *megatron_fields(const Config *config) {
    return (const MegatronFields *)config->training->common;
}

static inline const MegatronJob *megatron_job(const Job *job) {
    return job->detail;
}

static inline bool runs_on_primus(const Job *job) {
    return megatron_job(job)->backend == BACKEND_PRIMUS;
}

/* megatron.c */
Backend megatron_backend(const Config *config);

/* checkpoint.c */
void drop_checkpoint_placeholders(Config *config);
const char *checkpoint_placeholder_help(const Config *config, const JsonNode *node);
int64_t last_checkpoint(const Checkpoint *checkpoint);
bool checkpoint_test_runs(const Config *config);

/* cells.c: declares the cells, each with its TrainParams, and picks those that run. */
void read_cells(Config *config);
const TrainParams *cell_params(const Cell *cell);

/* jobs.c */
void megatron_resolve(Config *config);

/* jobs.c: the value that names a model which only Primus can train, or NULL. */
const Value *names_primus_only_model(const TrainParams *params);

/* Each fills in what its backend makes of own->params. The job starts with the figures as they are written. */
void resolve_for_megatron_lm(const Config *config, Job *job, MegatronJob *own);
void resolve_for_primus(const Config *config, Job *job, MegatronJob *own);

/* shapes.c: whether the model, its sequence and its stages suit the TP and PP of a job. */
bool megatron_sizes_suit(const Job *job);

/* memory.c: sets the job's memory, and what advice on it may name. */
void resolve_memory(const Config *config, Job *job, const MegatronJob *own);

/* backends.c: fills `job` with what the backend makes of `params`. Without one, it keeps what both would agree on. */
void job_resolve(const Config *config, Job *job, const TrainParams *params, Backend backend);

/* usual_key.c */
const char *megatron_usual_key(const Config *config);

/* plan.c */
void megatron_write_json(const Config *config, JsonWriter *writer);
void megatron_write_text(const Config *config, Text *out);

extern const struct SiteValues MEGATRON_SITE_VALUES;

#endif
