/* From a config's job to its log. Only here do a config's values become a run's settings. */
#ifndef CVSCONF_RESULTS_JOB_LOG_H
#define CVSCONF_RESULTS_JOB_LOG_H

#include "results/format.h"

/* --logs, else the config's own. */
const char *log_dir_in_effect(Arena *arena, const Config *config, const Options *options);

/* Where CVS writes a node's log of the job. */
const char *job_log_path(Arena *arena, const Config *config, const Job *job, int64_t node);

/* Each cell's run, in the order of the sweep. */
Measurement *measure_cells(Arena *arena, const Config *config, const Options *options);

/* The log with the figures, of a job that wrote to `folder` and was to run for `steps`. Any node may fail it. */
Log job_log_read(Arena *arena, const Config *config, const Options *options, const Job *job, const char *folder,
                 int64_t steps);

#endif
