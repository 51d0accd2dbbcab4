/* How MaxText's runs are judged. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOG_FORMAT_H
#define CVSCONF_SUITES_MAXTEXT_LOG_FORMAT_H

#include "results/format.h"

extern const LogFormat MAXTEXT_LOGS;

/* log_checkpoint.c */
CheckpointResult maxtext_judge_checkpoint(Arena *arena, const Config *config, const Options *options);

#endif
