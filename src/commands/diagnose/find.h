/* The search for logs. */
#ifndef CVSCONF_COMMANDS_DIAGNOSE_FIND_H
#define CVSCONF_COMMANDS_DIAGNOSE_FIND_H

#include "base/map.h"
#include "runs/judge/format.h"

typedef struct {
    const char *path;
    int64_t node; /* or NO_NODE */
} FoundLog;

/* The files that may be the logs of one run. */
typedef struct {
    const char *job_folder; /* NULL for a log that is no node's */
    FoundLog *logs;         /* in order of node */
    size_t count;
    bool named_by_cvs;              /* they have CVS's names, so they are logs whatever they hold */
    bool given;                     /* an operand is the file itself */
    bool whole_job;                 /* the job's folder was searched */
    const struct DiagnosedRun *run; /* NULL until it is diagnosed, and if it is no run */
} RunCandidate;

typedef struct {
    RunCandidate **items;
    size_t count;
} CandidateList;

typedef struct {
    const char *path, *reason;
    bool hides_a_run; /* it was asked for, or is surely a run's log */
} Unread;

typedef struct {
    Arena *arena, *scratch;
    const LogFormat *const *formats; /* ending with NULL */
    size_t threads;
    Unread *unread;
    size_t unread_count;

    CandidateList all;   /* in the order in which they were found */
    CandidateList found; /* by the last find_logs(), even if an earlier one found them too */
    Map candidates, logs_seen, folders_seen;
    const char *job_folder, *real_job_folder; /* the latest, since resolving it takes a system call for each part */
} Finder;

void find_logs(Finder *finder, const char *operand);
void finder_add_unread(Finder *finder, const char *path, const char *reason, bool hides_a_run);
void candidate_sort(RunCandidate *candidate);

/* The candidate with a log for every node that has a folder beside its own. Those that are added may not exist. */
RunCandidate with_other_nodes(Arena *arena, const RunCandidate *candidate, const LogFormat *format);

bool named_like_log(const char *name);
bool named_like_source(const char *name);

#endif
