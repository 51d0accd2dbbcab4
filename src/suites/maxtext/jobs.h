/* The cells and jobs of a MaxText config, and the settings that each job gets. */
#ifndef CVSCONF_SUITES_MAXTEXT_JOBS_H
#define CVSCONF_SUITES_MAXTEXT_JOBS_H

#include "suites/maxtext/mesh.h"
#include "training/jobs/job.h"

enum { MAXTEXT_DEFAULT_BATCH = 12, MAXTEXT_DEFAULT_LENGTH = 2048 };

/* The `detail` of a MaxText job. The smoke test has maxtext_config in BF16, with its own steps, batch and
 * length. The checkpoint test has a cell's settings, with smoke_model_overrides and its own steps on top. */
typedef struct {
    const MaxTextParams *params;
    const Map *base_settings;      /* the members of maxtext_config by key, written or not; shared by the jobs */
    const Value *from_key;         /* an object of the settings that the cell's key makes, or NULL */
    const Value *body, *overrides; /* the cell's body and what a test sets on top; NULL where they do not apply */
    MaxTextSettings settings;      /* with every layer applied */
    Layout layout;
} MaxTextJob;

static inline const MaxTextSettings *settings_of(const Job *job) {
    return &((const MaxTextJob *)job->detail)->settings;
}

static inline const Layout *job_layout(const Job *job) {
    return &((const MaxTextJob *)job->detail)->layout;
}

/* The value of any MaxText setting in a job, or NULL if no layer sets it. It may be faulty. */
const Value *job_setting(const Job *job, const char *key);

/* A setting as a number, where true is 1; `fallback` if it is not set, or is no number or bool. */
double job_setting_number(const Job *job, const char *key, double fallback);

/* Picks the setting to report a shared fault at: the first that the job's highest layer writes. Any but the first
 * argument may be NULL. */
#define SETTING_BLAME(job, ...)                                                                                        \
    setting_blame(job, (const Value *[]){__VA_ARGS__}, COUNT_OF(((const Value *[]){__VA_ARGS__})))
const Value *setting_blame(const Job *job, const Value *const *values, size_t count);

/* The node count that a layout is shown for: the config's, else the least above 1 that fits. */
int64_t nodes_to_show(const Config *config, const Layout *layout);

/* The quantization that PRECISION=FP8 in a cell's key gives. */
const char *maxtext_fp8_of_key(const char *gpu_name);

/* Sets the mode, makes the jobs, and finds the node counts that suit all their meshes. */
void maxtext_resolve_jobs(Config *config);

#endif
