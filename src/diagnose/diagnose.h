/* What became of the runs whose logs lie at some paths, told without a config. */
#ifndef CVSCONF_DIAGNOSE_DIAGNOSE_H
#define CVSCONF_DIAGNOSE_DIAGNOSE_H

#include "diagnose/survey.h"

/* With OUTCOME_UNKNOWN nothing has failed, but the logs cannot show that the run reached its end. */
typedef enum { OUTCOME_FAILED, OUTCOME_UNKNOWN, OUTCOME_FINISHED, OUTCOMES } RunOutcome;

typedef struct {
    const char *path;         /* the job's folder, or the one log */
    const Trainer *trainer;   /* NULL if nothing tells */
    const MetricSet *metrics; /* NULL without a trainer */
    RunOutcome outcome;
    Measurement measured;
    size_t logs;
    int64_t last_step; /* as the trainer numbers it, or NO_STEP */
    int64_t facts[FACTS];
    const char **notes; /* what limits the verdict */
    size_t note_count;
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

/* run.c */
typedef struct {
    const Surveyor *surveyor;
    const char **hosts; /* by node */
    size_t host_count;
    const cvsconf_sink *notices;
} Examiner;

/* False if the candidate turns out to be no run. */
bool examine_run(Arena *arena, Arena *scratch, const Examiner *examiner, const Candidate *candidate, DiagnosedRun *run);

#endif
