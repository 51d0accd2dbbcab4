/* Puts a cause into words, with what the job and the evidence add to its row of the table. */
#ifndef CVSCONF_RESULTS_CAUSE_ADVICE_H
#define CVSCONF_RESULTS_CAUSE_ADVICE_H

#include "results/causes.h"
#include "results/node_logs.h"

/* Sets the name, summary and help of the failure's cause, whose evidence is set already. */
void cause_describe(Arena *arena, Failure *failure, CauseKind kind, const NodeLogs *run);

#endif
