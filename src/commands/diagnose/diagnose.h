/* What became of the runs whose logs lie at some paths, told without a config. */
#ifndef CVSCONF_COMMANDS_DIAGNOSE_DIAGNOSE_H
#define CVSCONF_COMMANDS_DIAGNOSE_DIAGNOSE_H

#include "commands/diagnose/find.h"

/* With OUTCOME_UNKNOWN nothing has failed, but the logs cannot show that the run reached its end. */
typedef enum { OUTCOME_FAILED, OUTCOME_UNKNOWN, OUTCOME_FINISHED, OUTCOMES } RunOutcome;

typedef struct {
    const char *path;         /* the job's folder, or the one log */
    const Trainer *trainer;   /* NULL if nothing tells */
    const MetricSet *metrics; /* NULL without a trainer */
    RunOutcome outcome;
    Measurement measured;
    size_t logs;
} DiagnosedRun;

typedef struct {
    DiagnosedRun *runs;
    size_t count;
    size_t with_outcome[OUTCOMES];
    Unread *unread;
    size_t unread_count;
} Diagnosis;

/* `formats` end with NULL. It obeys the options' cluster file and notices. */
Diagnosis diagnose_paths(Arena *arena, const LogFormat *const *formats, const Options *options,
                         const char *const *paths, size_t count);

/* What the reading of all the runs shares. */
typedef struct {
    Arena *arena;
    LogFile *file;
    struct KnownTrainer *trainers;
    const LogReader *for_a_guess;
    const char **hosts;     /* by node, ending with NULL; or NULL */
    bool hosts_are_default; /* the user did not name them for these runs */
} RunReader;

RunReader run_reader_new(Arena *arena, const LogFormat *const *formats, const cvsconf_sink *notices);

/* False if the candidate turns out to be no run. */
bool examine_run(Arena *arena, Arena *scratch, RunReader *reader, const Candidate *candidate, DiagnosedRun *result);

#endif
