/* The loss or the step time of a run, as a figure with inline SVG. */
#ifndef CVSCONF_COMMANDS_GATE_CHART_H
#define CVSCONF_COMMANDS_GATE_CHART_H

#include "runs/judge/measure.h"

typedef enum { CHART_LOSS, CHART_STEP_TIME } ChartKind;

/* Writes nothing if the run has no such points. `baseline` may be NULL. */
void chart_write(ChartKind kind, const Measurement *run, const Measurement *baseline, Text *out);

#endif
