/* The JAX MaxText suite. */
#ifndef CVSCONF_SUITES_MAXTEXT_MAXTEXT_H
#define CVSCONF_SUITES_MAXTEXT_MAXTEXT_H

#include "suites/maxtext/layout.h"
#include "training/jobs/job.h"
#include "training/jobs/shared_rules.h"

extern const Suite MAXTEXT_SUITE;
extern const struct Recognition MAXTEXT_RECOGNITION;

enum { MAXTEXT_DEFAULT_BATCH = 12, MAXTEXT_DEFAULT_LENGTH = 2048 };

/* What a MaxText job has beyond any other. The smoke test has maxtext_config in BF16, with its own steps, batch and
 * length. The checkpoint test has a cell's settings, with smoke_model_overrides and its own steps on top. */
typedef struct {
    const MaxTextParams *params;
    const Map *base_settings;      /* the members of maxtext_config by key, written or not; shared by the jobs */
    const Value *from_key;         /* an object of the settings that the cell's key makes, or NULL */
    const Value *body, *overrides; /* the cell's body and what a test sets on top; NULL where they do not apply */
    Training training;             /* with every layer applied */
    Layout layout;
} MaxTextJob;

static inline const MaxTextFields *maxtext_fields(const Config *config) {
    return (const MaxTextFields *)config->training->common;
}

static inline const Training *training_of(const Job *job) {
    return &((const MaxTextJob *)job->detail)->training;
}

static inline const Layout *job_layout(const Job *job) {
    return &((const MaxTextJob *)job->detail)->layout;
}

static inline const Value *settings_from_key(const Job *job) {
    return ((const MaxTextJob *)job->detail)->from_key;
}

/* jobs.c: the value of any MaxText setting in a job, or NULL if no layer sets it. It may be faulty. */
const Value *job_setting(const Job *job, const char *key);

/* jobs.c: the same as a number, where true is 1; `fallback` if it is not set, or is no number or bool. */
double job_setting_number(const Job *job, const char *key, double fallback);

/* jobs.c: of settings that share a fault, the one to point at: one of the job's highest layer. Any but the first may be
 * NULL. */
#define SETTING_BLAME(job, ...)                                                                                        \
    setting_blame(job, (const Value *[]){__VA_ARGS__}, COUNT_OF(((const Value *[]){__VA_ARGS__})))
const Value *setting_blame(const Job *job, const Value *const *values, size_t count);

/* jobs.c */
void maxtext_resolve(Config *config);

/* jobs.c: the node count that a layout is shown for: the config's, else the least above 1 that fits. */
int64_t nodes_to_show(const Config *config, const Layout *layout);

/* memory.c: gives the jobs their memory, and takes the node counts that it rules out from `fits`. */
void maxtext_resolve_memory(Config *config);
extern const Check CHECK_MAXTEXT_MEMORY;

/* cells.c: declares the cells, each with the settings of its key as its detail, and picks those that run. */
void maxtext_read_cells(Config *config);
const char *maxtext_fp8_of_key(const char *gpu_name); /* the quantization that PRECISION=FP8 gives */
extern const Check CHECK_MAXTEXT_LOG_FOLDERS;

/* usual_key.c */
const char *maxtext_usual_key(const Config *config);

/* settings.c: reports the keys that MaxText does not know. */
void read_unknown_settings(Config *config);

/* settings.c: whether CVS replaces the setting in maxtext_config, or in a layer on top of it. */
bool cvs_overwrites(const char *key, bool in_body);

/* blocks.c: rewrites in the tree the null that CVS gives a meaning, and takes out what it passes over. */
void maxtext_settle_blanks(Config *config);

extern const Check CHECK_MAXTEXT_VALUES, CHECK_MAXTEXT_CONFLICTS, CHECK_MAXTEXT_STEPS;

/* settings.c */
void note_recent(const Config *config, const Value *value, const char *feature);

extern const Check CHECK_MAXTEXT_BLOCKS, CHECK_MAXTEXT_PATHS, CHECK_MAXTEXT_SETTINGS, CHECK_ERROR_PATTERNS, CHECK_MESH,
    CHECK_EVAL;

extern const Check CHECK_JAX_START, CHECK_XLA, CHECK_MAXTEXT_VARIABLES;

/* plan_json.c, plan_text.c */
void maxtext_write_json(const Config *config, JsonWriter *writer);
void maxtext_write_text(const Config *config, Text *out);

/* How the router's gradient is summed, given its spec on the mesh. */
static inline const char *router_gradient(const PartitionSpec *spec) {
    return spec->of[0].count || spec->of[1].count ? "reduce-scatter" : "all-reduce";
}

extern const Rule RULE_MAXTEXT_SETTING, RULE_RECENT_MAXTEXT;

extern const struct SiteValues MAXTEXT_SITE_VALUES;

#endif
