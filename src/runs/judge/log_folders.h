/* Where the logs of a config's jobs lie. */
#ifndef CVSCONF_RUNS_JUDGE_LOG_FOLDERS_H
#define CVSCONF_RUNS_JUDGE_LOG_FOLDERS_H

#include "runs/judge/format.h"

/* With the node's number after it, this is a folder in the job's. */
#define NODE_FOLDER "out-node"

/* The node that a folder's name stands for, or NO_NODE. */
int64_t node_of_folder(const char *folder);

/* The highest node that has a folder in the job's, plus 1; at least 1. */
int64_t nodes_on_disk(Arena *arena, const char *job_folder);

/* A `node_log` for the suites that call it training.log. */
const char *training_log_of_node(Arena *arena, const char *folder, int64_t node);

/* Where CVS writes a node's log of the job. */
const char *job_log_path(Arena *arena, const Config *config, const Job *job, int64_t node);

/* The config's log_dir, as a normal path. */
const char *own_log_dir(Arena *arena, const Config *config);

/* Fails the work unless `folder`, the value of `flag`, is NULL or a folder. */
void require_log_folder(Arena *arena, const char *flag, const char *folder);

/* What stands for each config's log_dir: `folder` itself, or the config's own folder below it. With a NULL `folder`,
 * each is NULL. */
const char **find_log_dirs(Arena *arena, const HeldConfig *const *configs, size_t count, const char *folder);

/* As find_log_dirs(), for an earlier run, whose cells may have had other keys. */
const char **find_baseline_dirs(Arena *arena, const HeldConfig *const *configs, size_t count, const char *folder);

/* The folders of several runs, each once, since one that counted twice would pull their median towards itself. It warns
 * of a repeat, and fails the work for what is no folder. */
StringList distinct_run_folders(Arena *arena, const Options *options);

/* The folders that hints have searched. Many configs may lack their logs in one large folder, which is read once. */
typedef struct {
    Arena *arena;
    Map by_folder;
} LogListings;

/* A clause that names the logs nearest to the missing `path`, or NULL. The search stays in `top`, and is short. */
const char *nearby_logs_hint(Arena *arena, LogListings *listings, const char *path, const char *top);

#endif
