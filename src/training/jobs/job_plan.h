/* What `show` says of jobs that have TP, PP and a global batch. */
#ifndef CVSCONF_TRAINING_JOBS_JOB_PLAN_H
#define CVSCONF_TRAINING_JOBS_JOB_PLAN_H

#include "training/jobs/job.h"
#include "training/model/mesh.h"

/* 0 is unknown. */
typedef struct {
    int64_t replicas, accumulation;
} JobPlan;

JobPlan job_plan(const Config *config, const Job *job);

enum { MAX_GROUP_KINDS = 6 };

/* The job's groups along tp, cp if it is above 1, dp and pp, and then along ep and edp, as far as they can be worked
 * out. Returns how many. */
size_t job_groups(Arena *arena, const Config *config, const Job *job, Domains groups[MAX_GROUP_KINDS]);

/* What a suite adds. Each may be NULL. */
typedef struct {
    const char *(*name)(const Job *job);                      /* a label for the job, or NULL */
    void (*put_settings)(JsonWriter *writer, const Job *job); /* of a cell */
    const char *(*log_path)(Arena *arena, const Config *config, const Job *job, int64_t node);
    void (*put_launch)(JsonWriter *writer, Arena *arena, const Job *job); /* of any job */
    int64_t (*parameters)(const Job *job); /* of a job with a model, where the trainer's count is not its shape's */
    bool always_cp;                        /* `parallel` has it even where it is 1 */
    bool steps_on_each_node;               /* and not only in the last one's log */
} PlanParts;

/* Writes `train_params` from the struct of that block. */
void plan_put_params(JsonWriter *writer, const void *params);

void jobs_write_json(const Config *config, const PlanParts *parts, JsonWriter *writer);
void jobs_write_text(const Config *config, const PlanParts *parts, Text *out);

#endif
