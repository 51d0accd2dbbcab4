/* From a config to the verdicts on its jobs. Only here do a config's values become a run's settings. */
#ifndef CVSCONF_RUNS_JUDGE_GATE_H
#define CVSCONF_RUNS_JUDGE_GATE_H

#include "runs/judge/results.h"

/* Judges one run of each config, whose suite must have a LogFormat. `logs` is as find_log_dirs()'s folder. */
Results **gate_configs(Arena *arena, const HeldConfig *const *configs, size_t count, const Options *options,
                       const char *logs);

/* Judges the site's configs on the logs that the options name: one run or several, and a baseline. */
void gate_site(Arena *arena, SiteResults *site, const Options *options);

#endif
