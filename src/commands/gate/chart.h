/* The loss or the step time of a run, as a figure with inline SVG. */
#ifndef CVSCONF_COMMANDS_GATE_CHART_H
#define CVSCONF_COMMANDS_GATE_CHART_H

#include "runs/judge/measure.h"

typedef enum { CHART_LOSS, CHART_STEP_TIME } ChartKind;

/* Writes nothing if the run has no such points. `baseline` may be NULL. */
void chart_write(ChartKind kind, const Measurement *run, const Measurement *baseline, Text *out);

/* chart_axis.c */
typedef struct {
    double low, high; /* both on a tick */
    double tick;
    int intervals;
} Axis;

/* Round ticks that span `low` to `high`, at least `smallest_tick` apart. */
Axis axis_spanning(double low, double high, double smallest_tick);

/* From 0 at its low end to 1 at its high end. */
double axis_share(const Axis *axis, double value);

const char *axis_label(Arena *arena, const Axis *axis, int tick);

#endif
