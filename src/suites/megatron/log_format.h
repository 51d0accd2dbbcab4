/* How Megatron's runs are judged. */
#ifndef CVSCONF_SUITES_MEGATRON_LOG_FORMAT_H
#define CVSCONF_SUITES_MEGATRON_LOG_FORMAT_H

#include "results/format.h"

extern const LogFormat MEGATRON_LOGS;

/* The folder of the job that is called `id`. */
const char *megatron_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id);

/* log_checkpoint.c */
CheckpointResult megatron_judge_checkpoint(Arena *arena, const Config *config, const Options *options);

#endif
