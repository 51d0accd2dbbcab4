/* What a TorchTitan log says. */
#ifndef CVSCONF_SUITES_TORCHTITAN_LOG_GRAMMAR_H
#define CVSCONF_SUITES_TORCHTITAN_LOG_GRAMMAR_H

#include "results/measure.h"
#include "results/trainer.h"
#include "suites/torchtitan/log_line.h"

extern const LogGrammar TORCHTITAN_GRAMMAR;

/* log_measure.c */
double titan_step_ms(const RunSettings *settings, double tokens_per_second);
/* All but the two metrics of the target. `metrics` are in the order of the suite's set. */
void titan_measure_steps(double *metrics, const Log *log);
void titan_measure(Measurement *measurement, const Log *log);

/* log_cvs.c: what CVS's own parser makes of the log. */
void *titan_cvs_start(Arena *arena);
void titan_cvs_take_line(Log *log, const Line *line);
void titan_cvs_take_step(Log *log, const TitanStep *step);
void titan_cvs_finish(Log *log, LogFile *file);
void titan_cvs_read(CvsReading *reading, const Log *log);

/* log_trainer.c */
extern const Trainer TORCHTITAN_TRAINER;

#endif
