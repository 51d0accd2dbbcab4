/* Each metric of a cell against its limit and its baseline. */
#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "render/results_page.h"

#define AT_LEAST "\u2265 "
#define AT_MOST "\u2264 "

/* How the words of a metric's name are written. Its unit stands beside the figure instead. */
static const char *title_word(const char *word) {
    static const struct {
        char word[8], written[8];
    } words[] = {{"gpu", "GPU"},    {"hip", "HIP"},     {"rocm", "ROCm"}, {"lm", "LM"}, {"tflops", "TFLOP"},
                 {"mem", "memory"}, {"sec", "second"},  {"ms", ""},       {"pct", ""},  {"seconds", ""},
                 {"p50", "(p50)"},  {"mean", "(mean)"}, {"p95", "(p95)"}, {"gb", ""}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_equal(word, words[i].word))
            return words[i].written;
    }
    return word;
}

static const char *metric_title(Arena *arena, const Metric *metric) {
    Text text = text_new(arena);
    char *rest = arena_string(arena, metric->name + strlen(METRIC_PREFIX));
    for (const char *word; (word = str_split(&rest, '_'));) {
        word = title_word(word);
        text_printf(&text, "%s%s", text.size && word[0] ? " " : "", word);
    }
    char *title = text_string(&text);
    if (str_equal(title, "TFLOP"))
        return "Throughput";
    title[0] = str_upper(arena, title)[0];
    return title;
}

static const char *limit_text(Arena *arena, const Spec *spec) {
    if (!spec || spec->kind == KIND_INFO)
        return "";
    const char *value = number_text(arena, spec->value);
    if (spec->kind == KIND_WITHIN)
        return arena_format(arena, "%s \u00b1 %s%%", value, number_text(arena, spec->tolerance_pct));
    if (spec->kind == KIND_MIN_RATIO)
        return arena_format(arena, AT_LEAST "%s \u00d7 %s", value,
                            spec->reference ? metric_title(arena, spec->reference)
                                            : number_text(arena, spec->reference_number));
    return str_concat(arena, spec->kind == KIND_MIN ? AT_LEAST : AT_MOST, value, "");
}

/* A share too small for one decimal keeps its first digit, so that a narrow miss does not read as none. */
static const char *percent_text(Arena *arena, double share) {
    const double percent = 100 * share;
    if (!isfinite(percent))
        return "";
    if (magnitude(percent) < 1e-9)
        return "0.0%";
    return arena_format(arena, magnitude(percent) < 0.05 || magnitude(percent) > 1e9 ? "%+.1g%%" : "%+.1f%%", percent);
}

static MetricRow metric_row(Arena *arena, const CellResult *cell, size_t index, double earlier) {
    const Metric *metric = &cell->metric_set->metrics[index];
    const MetricCheck *check = &cell->checks[index];
    const double value = cell->measured.metrics[index];
    return (MetricRow){.key = metric->name + strlen(METRIC_PREFIX),
                       .title = metric_title(arena, metric),
                       .value = metric_text(arena, cell, index),
                       .limit = limit_text(arena, check->spec),
                       .margin = percent_text(arena, check->margin),
                       .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, metric->unit),
                       .change = earlier == 0 ? "" : percent_text(arena, (value - earlier) / magnitude(earlier)),
                       .status = check->status};
}

static MetricRow slope_row(Arena *arena, const Config *config, const CellResult *cell) {
    const double earlier = cell->baseline ? cell->baseline->slope : NAN;
    return (MetricRow){.key = "loss slope",
                       .title = "Loss slope per step",
                       .value = figure_text(arena, cell->measured.slope, ""),
                       .limit = str_concat(arena, slope_must_be_below(config) ? "< " : AT_MOST,
                                           number_text(arena, config->common->loss_curve.max_slope->number), ""),
                       .margin = "",
                       .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, ""),
                       .change = "",
                       .status = cell->loss_curve};
}

MetricRows metric_rows(Arena *arena, const Config *config, const CellResult *cell) {
    MetricRows rows = {0};
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const double earlier = cell->baseline ? cell->baseline->metrics[i] : NAN;
        if (!check_is_listed(cell, i) && (isnan(earlier) || has_failed(&cell->measured.failure)))
            continue;
        rows.items[rows.count++] = metric_row(arena, cell, i, earlier);
        rows.has_baseline |= !isnan(earlier);
    }
    if (!has_failed(&cell->measured.failure))
        rows.items[rows.count++] = slope_row(arena, config, cell);
    return rows;
}
