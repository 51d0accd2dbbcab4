/* What `diagnose` found, and the formats in which it prints that. */
#ifndef CVSCONF_COMMANDS_DIAGNOSE_OUTPUT_H
#define CVSCONF_COMMANDS_DIAGNOSE_OUTPUT_H

#include "commands/diagnose/find.h"

/* With OUTCOME_UNKNOWN nothing has failed, but the logs cannot show that the run reached its end. */
typedef enum { OUTCOME_FAILED, OUTCOME_UNKNOWN, OUTCOME_FINISHED, OUTCOMES } RunOutcome;

typedef struct DiagnosedRun {
    const char *path;         /* the job's folder, or the one log */
    const Trainer *trainer;   /* NULL if the logs do not show it */
    const MetricSet *metrics; /* NULL without a trainer */
    RunOutcome outcome;
    Measurement measured;         /* without its curve */
    double first_loss, last_loss; /* NAN if there is none */
    size_t logs;
} DiagnosedRun;

typedef struct {
    const DiagnosedRun **runs;
    size_t count;
    size_t with_outcome[OUTCOMES];
    Unread *unread;
    size_t unread_count;
} Diagnosis;

void diagnosis_write_text(const Diagnosis *diagnosis, Text *out);
void diagnosis_write_json(const Diagnosis *diagnosis, Text *out);

#endif
