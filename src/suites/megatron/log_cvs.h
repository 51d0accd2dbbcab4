/* What CVS's own parser makes of a Megatron-LM or Primus log. It takes all runs for one, and counts every line. */
#ifndef CVSCONF_SUITES_MEGATRON_LOG_CVS_H
#define CVSCONF_SUITES_MEGATRON_LOG_CVS_H

#include "results/measure.h"
#include "suites/megatron/log_line.h"

/* Returns the `whole_log` of a Log. */
void *cvs_start(Arena *arena);

void cvs_take_step(Log *log, const Line *line, const StepLine *step);
void cvs_take_summary(Log *log, const Line *line, Figure figure, double value);
void cvs_take_launcher_end(Log *log);
void cvs_finish(Log *log, const LogFile *file);

void cvs_read(CvsReading *reading, const Log *log);

#endif
