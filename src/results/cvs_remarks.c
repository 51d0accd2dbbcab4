/* Where CVS, reading the same log by its own rules, would come to another verdict. */
#include <math.h>

#include "base/str.h"
#include "results/results.h"

static void add_remark(Arena *arena, CellResult *cell, const char *remark) {
    ARENA_PUSH(arena, cell->cvs_remarks, cell->cvs_remark_count, remark);
}

static const char *reading_text(Arena *arena, double value, const char *unit) {
    return isnan(value) ? "finds no figure" : str_concat(arena, "reads ", figure_text(arena, value, unit), "");
}

static const char *remark_text(Arena *arena, const char *name, bool cvs_fails, double theirs, double ours,
                               const char *unit) {
    return arena_format(arena, "CVS would %s %s: it %s, and cvsconf %s", cvs_fails ? "fail" : "pass", name,
                        reading_text(arena, theirs, unit), reading_text(arena, ours, unit));
}

static bool cvs_fails_metric(const Config *config, const CellResult *theirs, size_t metric) {
    const Spec *spec = theirs->checks[metric].spec;
    /* CVS looks for the figure before it looks at the kind. */
    if (spec && spec->kind == KIND_INFO && !spec->optional && !theirs->metric_set->skips_missing)
        return isnan(theirs->measured.metrics[metric]) && !is_off(config->common->enforce_thresholds);
    return theirs->checks[metric].status == STATUS_FAIL;
}

static void compare_verdicts(Arena *arena, const Config *config, CellResult *cell) {
    const Measurement *ours = &cell->measured;
    Measurement read = *ours;
    memcpy(read.metrics, ours->cvs->metrics, sizeof read.metrics);
    read.slope = ours->cvs->slope;
    const CellResult theirs = judge_cell(config, cell->job, read);
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const Metric *metric = &cell->metric_set->metrics[i];
        const bool fails = cvs_fails_metric(config, &theirs, i);
        if (fails != (cell->checks[i].status == STATUS_FAIL))
            add_remark(arena, cell,
                       remark_text(arena, metric->name + strlen(METRIC_PREFIX), fails, read.metrics[i],
                                   ours->metrics[i], metric->unit));
    }
    const bool on_limit =
        theirs.loss_curve == STATUS_PASS && read.slope == config->common->loss_curve.max_slope->number;
    const bool fails = theirs.loss_curve == STATUS_FAIL || on_limit;
    if (fails != (cell->loss_curve == STATUS_FAIL))
        add_remark(arena, cell,
                   str_concat(arena, remark_text(arena, "the loss slope", fails, read.slope, ours->slope, "per step"),
                              on_limit ? "; CVS wants it below the limit, not on it" : "", ""));
}

void add_cvs_remarks(Arena *arena, const Config *config, CellResult *cell) {
    const CvsReading *cvs = cell->measured.cvs;
    if (cvs && cvs->verdict_differs)
        add_remark(arena, cell, cvs->verdict_differs);
    if (cvs && !has_failed(&cell->measured.failure))
        compare_verdicts(arena, config, cell);
}
