/* Where configs have their logs under a folder that --logs or --baseline names. */
#ifndef CVSCONF_RESULTS_SITE_H
#define CVSCONF_RESULTS_SITE_H

#include "results/results.h"

/* Fails the work unless `folder`, the value of `flag`, is NULL or a folder. */
void require_log_folder(Arena *arena, const char *flag, const char *folder);

/* What stands for each config's log_dir: `folder` itself, or the config's own folder below it. With a NULL `folder`,
 * each is NULL. */
const char **find_log_dirs(Arena *arena, const Config *const *configs, size_t count, const char *folder);

/* For each config, NULL, or why a log that it would be judged on may be another's. `log_dirs` are as above. */
const char **find_shared_logs(Arena *arena, const Config *const *configs, size_t count, const char *const *log_dirs);

#endif
