/* Draws a run's loss or step time as inline SVG, for the HTML report. */
#include "commands/gate/chart.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "runs/judge/results.h"
#include "training/model/memory.h"

/* The axes. */

enum { MAX_INTERVALS = 5 };

typedef struct {
    double low, high; /* both on a tick */
    double tick;
    int intervals;
} ChartAxis;

/* The smallest of 1, 2 and 5 times a power of ten that is no less than `least`, which is above 0. */
static double round_tick(double least) {
    double power = 1;
    while (power > least)
        power /= 10;
    while (power * 10 <= least)
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static int64_t whole_below(double value) {
    const int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

/* An axis with round ticks that spans `low` to `high`. The ticks are at least `smallest_tick` apart. */
static ChartAxis axis_spanning(double low, double high, double smallest_tick) {
    /* Finer ticks than this could not be told apart by their labels. */
    const double finest = larger(magnitude(low), magnitude(high)) / 1e5;
    const double tick = round_tick(larger((high - low) / MAX_INTERVALS, larger(smallest_tick, finest)));
    int64_t first = whole_below(low / tick), last = -whole_below(-high / tick);
    if (first == last) {
        first -= first != 0;
        last++;
    }
    return (ChartAxis){(double)first * tick, (double)last * tick, tick, (int)(last - first)};
}

/* Where `value` lies on the axis: 0 at its low end, 1 at its high end. */
static double axis_share(const ChartAxis *axis, double value) {
    return (value - axis->low) / (axis->high - axis->low);
}

static const char *axis_label(Arena *arena, const ChartAxis *axis, int tick) {
    const double value = axis->low + tick * axis->tick;
    return magnitude(value) < axis->tick / 2 ? "0" : arena_format(arena, "%.6g", value);
}

/* The chart. */

/* The picture, and the edges of the plot in it. */
enum { WIDTH = 420, HEIGHT = 236, LEFT = 66, RIGHT = 398, TOP = 16, BOTTOM = 192 };
enum { MAX_DOTS = 30, MAX_OUTLIERS_NAMED = 3 };

/* Larger figures are not drawn: no real one is near this, and the difference of two could overflow. */
static const double MAX_FIGURE = 1e100;

typedef struct {
    double step, value;
} ChartPoint;

typedef struct {
    ChartPoint *points;
    size_t count;
    double ceiling; /* a point above it does not count for the scale */
} ChartCurve;

typedef struct {
    const char *title, *unit;
    ChartCurve run, baseline;
    ChartAxis x, y;
} Chart;

/* A step that compiles the model can take a hundred times as long as the rest. A loss, though, may truly fall to a
 * hundredth, so its start stays on the scale. */
static double ceiling_of(Arena *arena, ChartKind kind, const ChartCurve *curve) {
    double *sorted = arena_array(arena, curve->count, sizeof *sorted);
    for (size_t i = 0; i < curve->count; i++)
        sorted[i] = curve->points[i].value;
    qsort(sorted, curve->count, sizeof *sorted, compare_doubles);
    /* Only a few points may be left off: a long slow stretch is what the chart is there to show. */
    const size_t few = curve->count >= 60 ? curve->count / 20 : curve->count >= 8 ? 3 : curve->count / 2;
    const double usual = sorted[curve->count - 1 - few], start = curve->points[curve->count > 1].value;
    if (kind == CHART_STEP_TIME)
        return usual + magnitude(usual) / 2;
    return 4 * magnitude(start > usual ? start : usual);
}

static ChartCurve curve_of(Arena *arena, ChartKind kind, const Measurement *measured) {
    ChartCurve curve = {0};
    for (size_t i = 0; measured && i < measured->curve_count; i++) {
        const CurvePoint *from = &measured->curve[i];
        const ChartPoint point = {from->step, kind == CHART_LOSS ? from->loss : from->time_ms};
        if (magnitude(point.step) < MAX_FIGURE && magnitude(point.value) < MAX_FIGURE)
            ARENA_PUSH(arena, curve.points, curve.count, point);
    }
    if (curve.count > 0)
        curve.ceiling = ceiling_of(arena, kind, &curve);
    return curve;
}

static void widen(const ChartCurve *curve, ChartPoint *low, ChartPoint *high) {
    for (const ChartPoint *point = curve->points; curve->count > 0 && point < curve->points + curve->count; point++) {
        low->step = point->step < low->step ? point->step : low->step;
        high->step = point->step > high->step ? point->step : high->step;
        low->value = point->value < low->value ? point->value : low->value;
        high->value = point->value > high->value && point->value <= curve->ceiling ? point->value : high->value;
    }
}

/* A run that died early must not shrink to a dot beside its baseline. */
static void shorten_baseline(Chart *chart) {
    const double last = 4 * (chart->run.points[chart->run.count - 1].step + 1);
    while (chart->baseline.count > 2 && chart->baseline.points[chart->baseline.count - 1].step > last)
        chart->baseline.count--;
}

static void choose_axes(Chart *chart, ChartKind kind) {
    ChartPoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    widen(&chart->run, &low, &high);
    widen(&chart->baseline, &low, &high);
    chart->x = axis_spanning(low.step, high.step, 1);
    /* Without a minimum range, the jitter of a steady run would fill the chart. */
    const double room = magnitude(high.value) * (kind == CHART_STEP_TIME ? 0.15 : 0.002) - (high.value - low.value);
    const double padding = room > 0 ? room / 2 : 0;
    chart->y = axis_spanning(low.value - padding, high.value + padding, 1e-9);
}

static double x_of(const Chart *chart, double step) {
    return LEFT + (RIGHT - LEFT) * axis_share(&chart->x, step);
}

static double y_of(const Chart *chart, double value) {
    return BOTTOM - (BOTTOM - TOP) * axis_share(&chart->y, value);
}

static bool off_scale(const Chart *chart, const ChartPoint *point) {
    return point->value > chart->y.high + chart->y.tick / 100;
}

static void write_axes(const Chart *chart, Text *out) {
    for (int i = 0; i <= chart->y.intervals; i++) {
        const int y = BOTTOM - (BOTTOM - TOP) * i / chart->y.intervals;
        text_printf(out, "<path class=\"%s\" d=\"M%d %dH%d\"/><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n",
                    i ? "grid" : "axis", LEFT, y, RIGHT, LEFT - 6, y + 4, axis_label(out->arena, &chart->y, i));
    }
    for (int i = 0; i <= chart->x.intervals; i++) {
        const int x = LEFT + (RIGHT - LEFT) * i / chart->x.intervals;
        text_printf(out, "<path class=\"axis\" d=\"M%d %dv4\"/><text x=\"%d\" y=\"%d\">%s</text>\n", x, BOTTOM, x,
                    BOTTOM + 19, axis_label(out->arena, &chart->x, i));
    }
    text_printf(out, "<text x=\"%d\" y=\"%d\">Step</text>\n", (LEFT + RIGHT) / 2, HEIGHT - 6);
    text_printf(out, "<text transform=\"translate(12 %d) rotate(-90)\">%s", (TOP + BOTTOM) / 2, chart->title);
    if (chart->unit[0])
        text_printf(out, " (%s)", chart->unit);
    text_add(out, "</text>\n");
}

/* The line breaks at a point that is off the scale, which gets a triangle above the plot. */
static void write_curve(const Chart *chart, const ChartCurve *curve, const char *name, Text *out) {
    Text line = text_new(out->arena), marks = text_new(out->arena);
    bool joined = false;
    for (size_t i = 0; i < curve->count; i++) {
        const ChartPoint *point = &curve->points[i];
        const double x = x_of(chart, point->step), y = y_of(chart, point->value);
        const bool off = off_scale(chart, point);
        const bool alone = !joined && (i + 1 == curve->count || off_scale(chart, point + 1));
        if (off)
            text_printf(&marks, "<path class=\"off\" d=\"M%.1f %dl4 8h-8z\"/>", x, TOP - 12);
        else
            text_printf(&line, "%c%.1f %.1f", joined ? 'L' : 'M', x, y);
        if (!off && (alone || (curve == &chart->run && curve->count <= MAX_DOTS)))
            text_printf(&marks, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.2\"/>", x, y);
        joined = !off;
    }
    if (curve->count > 0)
        text_printf(out, "<g class=\"%s\"><path class=\"line\" d=\"%s\"/>%s</g>\n", name, text_string(&line),
                    text_string(&marks));
}

static const char *point_text(Arena *arena, const Chart *chart, const ChartPoint *point) {
    return arena_format(arena, "%s at step %.15g", figure_text(arena, point->value, chart->unit), point->step);
}

static void write_off_scale(const Chart *chart, const ChartCurve *curve, const char *lead, Text *out) {
    Text named = text_new(out->arena);
    size_t count = 0;
    double highest = -INFINITY;
    for (size_t i = 0; i < curve->count; i++) {
        const ChartPoint *point = &curve->points[i];
        if (!off_scale(chart, point))
            continue;
        if (++count <= MAX_OUTLIERS_NAMED)
            text_printf(&named, "%s%s", count > 1 ? ", " : "", point_text(out->arena, chart, point));
        else if (point->value > highest)
            highest = point->value;
    }
    if (count > MAX_OUTLIERS_NAMED)
        text_printf(&named, ", and %zu more of up to %s", count - MAX_OUTLIERS_NAMED,
                    figure_text(out->arena, highest, chart->unit));
    if (count > 0)
        text_printf(out, " <span>%s the scale: %s.</span>", lead, text_string(&named));
}

static void write_key(const char *name, const char *label, Text *out) {
    text_printf(out,
                " <span class=\"key\"><svg class=\"%s\" width=\"26\" height=\"8\" aria-hidden=\"true\">"
                "<path class=\"line\" d=\"M0 4H26\"/></svg> %s</span>",
                name, label);
}

void chart_write(ChartKind kind, const Measurement *run, const Measurement *baseline, Text *out) {
    Arena *arena = out->arena;
    Chart chart = {.title = kind == CHART_LOSS ? "Loss" : "Step time",
                   .unit = kind == CHART_LOSS ? "" : "ms",
                   .run = curve_of(arena, kind, run),
                   .baseline = curve_of(arena, kind, baseline)};
    if (chart.run.count == 0)
        return;
    shorten_baseline(&chart);
    choose_axes(&chart, kind);
    text_printf(out, "<figure><figcaption><b>%s</b>", chart.title);
    if (chart.baseline.count > 0) {
        write_key("run", "This run", out);
        write_key("baseline", "Baseline", out);
    }
    const char *first = point_text(arena, &chart, chart.run.points);
    const char *last = point_text(arena, &chart, &chart.run.points[chart.run.count - 1]);
    text_printf(out,
                "</figcaption>\n<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" "
                "aria-label=\"%s by step, from %s to %s\">\n",
                WIDTH, HEIGHT, chart.title, first, last);
    write_axes(&chart, out);
    write_curve(&chart, &chart.baseline, "baseline", out);
    write_curve(&chart, &chart.run, "run", out);
    text_printf(out, "</svg>\n<p><span>Last: %s.</span>", last);
    write_off_scale(&chart, &chart.run, "\u25b2 Above", out);
    write_off_scale(&chart, &chart.baseline, "\u25b3 Baseline above", out);
    text_add(out, "</p></figure>\n");
}
