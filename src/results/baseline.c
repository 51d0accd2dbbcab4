/* A metric beside an earlier run's. */
#include <math.h>

#include "base/number.h"
#include "results/results.h"

double baseline_figure(const CellResult *cell, size_t metric) {
    return cell->baseline && !has_failed(&cell->baseline->failure) ? cell->baseline->metrics[metric] : NAN;
}

double baseline_change_pct(const CellResult *cell, size_t metric) {
    const double now = cell->measured.metrics[metric], before = baseline_figure(cell, metric);
    if (now == before)
        return 0;
    const double change = before == 0 ? NAN : 100 * (now - before) / magnitude(before);
    return isfinite(change) ? change : NAN;
}
