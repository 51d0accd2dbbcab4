/* From a config to the verdicts on its jobs. Only here do a config's values become a run's settings. */
#ifndef CVSCONF_RUNS_JUDGE_GATE_H
#define CVSCONF_RUNS_JUDGE_GATE_H

#include "runs/judge/results.h"

/* `log_dir` stands for the config's own. The suite must have a LogFormat. */
Results *gate_logs(Arena *arena, const Config *config, const Options *options, const char *log_dir);

/* Fails each cell whose logs may as well be those of another job among `results`. */
void fail_cells_on_shared_logs(Arena *arena, Results *const *results, size_t count);

/* Judges the site's configs on the logs that the options name: one run or several, and a baseline. */
void gate_site(Arena *arena, SiteResults *site, const Options *options);

#endif
