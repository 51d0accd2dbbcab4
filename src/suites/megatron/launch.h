/* What goes wrong after a Megatron config has loaded. */
#ifndef CVSCONF_SUITES_MEGATRON_LAUNCH_H
#define CVSCONF_SUITES_MEGATRON_LAUNCH_H

#include "suites/megatron/megatron.h"

void megatron_check_launch(Config *config);

void check_paths(Config *config);                  /* paths.c */
void check_site(Config *config);                   /* site.c */
void check_trainer(Config *config, Job *job);      /* trainer.c */
void check_shapes(Config *config, const Job *job); /* shapes.c */
void check_splits(Config *config);                 /* splits.c; it also fills `fits` */
void check_gates(Config *config, const Job *job);  /* gates.c */

/* memory.c */
void check_memory(Config *config, const Job *job, int64_t nodes);
const char *memory_advice(const Config *config, const Job *job, int64_t nodes, bool estimate);

/* A warning where the trainer may be given other figures than the job's. */
static inline cvsconf_severity split_severity(const Job *job) {
    return error_if(!job->batch_in_doubt && !job->layout_in_doubt);
}

/* The verb that says how sure such a fault's effect is. */
static inline const char *split_would(const Job *job) {
    return split_severity(job) == CVSCONF_ERROR ? "would" : "may";
}

#endif
