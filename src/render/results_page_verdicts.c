/* The verdicts of a report, each in a sentence. */
#include "base/str.h"
#include "render/results_page.h"
#include "runs/judge/secrets.h"

const char *verdict_word(Status status) {
    static const char words[][9] = {[STATUS_SKIPPED] = "Skipped",
                                    [STATUS_RECORDED] = "Recorded",
                                    [STATUS_PASS] = "Passed",
                                    [STATUS_FAIL] = "Failed"};
    return words[status];
}

static const char *failure_outcome(Arena *arena, const Failure *failure) {
    const Cause *cause = &failure->cause;
    Text text = text_new(arena);
    text_add(&text, cause->of_smoke_test ? "Not run, because the smoke test failed: "
                    : failure->kind <= FAILURE_OTHER_JOB && !cause->is_known ? "The run cannot be judged: "
                                                                             : "The run failed: ");
    text_add(&text, cause->summary ? cause->summary : failure_summary(failure));
    if (cause->name && cause->node != NO_NODE)
        text_printf(&text, " (node %lld%s%s)", (long long)cause->node, cause->host ? ", " : "",
                    cause->host ? cause->host : "");
    text_add_char(&text, '.');
    return text_string(&text);
}

const char *cell_outcome(Arena *arena, const Config *config, const CellResult *cell) {
    if (has_failed(&cell->measured.failure))
        return failure_outcome(arena, &cell->measured.failure);
    const MetricRows rows = metric_rows(arena, config, cell);
    const MetricRow *first = NULL;
    size_t met = 0, missed = 0;
    for (const MetricRow *row = rows.items; row < rows.items + rows.count; row++) {
        met += row->status == STATUS_PASS;
        if (row->status == STATUS_FAIL && missed++ == 0)
            first = row;
    }
    if (first)
        return arena_format(arena, "The run missed %zu of %zu limit%s%s %s is %s, and must be %s.", missed,
                            met + missed, plural(met + missed), missed > 1 ? ". The first:" : ":", first->title,
                            first->value, first->limit);
    if (met > 2)
        return arena_format(arena, "The run finished and met all %zu limits.", met);
    if (met == 2)
        return "The run finished and met both limits.";
    return met ? "The run finished and met its one limit." : "The run finished. It was held to no limit.";
}

const char *first_failure(Arena *arena, const Results *results) {
    for (size_t i = 0; results && i < results->count; i++) {
        if (!results->cells[i].passed)
            return cell_outcome(arena, results->config, &results->cells[i]);
    }
    return NULL;
}

const char *config_caveat(const Results *results) {
    if (!results)
        return NULL;
    if (is_off(results->config->common->enforce_thresholds))
        return "Thresholds are not enforced: the metrics are only recorded, and a missed limit fails nothing.";
    for (size_t i = 0; i < results->count; i++) {
        const Measurement *measured = &results->cells[i].measured;
        if (results->cells[i].passed && measured->nodes_without_log_count > 0)
            return "Some nodes left no log, so an error on one of them would not show here.";
    }
    return NULL;
}

const char *config_outcome(Arena *arena, const ConfigResults *entry) {
    const Results *results = entry->results;
    if (!results)
        return str_concat(arena, "It could not be judged: ",
                          without_secrets(arena, NULL, entry->why_not ? entry->why_not : "no reason is known"), "");
    const Status checkpoint = results->checkpoint.status;
    size_t passed = 0;
    for (size_t i = 0; i < results->count; i++)
        passed += results->cells[i].passed;
    return arena_format(arena, "%zu of %zu cell%s passed.%s", passed, results->count, plural(results->count),
                        checkpoint == STATUS_FAIL   ? " The checkpoint test failed."
                        : checkpoint == STATUS_PASS ? " The checkpoint test passed."
                                                    : "");
}

const char *site_outcome(Arena *arena, const SiteResults *site) {
    if (site->count == 1)
        return config_outcome(arena, site->configs);
    size_t passed = 0, unjudged = 0;
    for (size_t i = 0; i < site->count; i++) {
        passed += config_status(&site->configs[i]) == STATUS_PASS;
        unjudged += !site->configs[i].results;
    }
    return arena_format(arena, "%zu of %zu configs passed.%s", passed, site->count,
                        unjudged ? arena_format(arena, " %zu could not be judged.", unjudged) : "");
}

const char *checkpoint_outcome(Arena *arena, const Results *results) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    return str_concat(arena,
                      checkpoint->status == STATUS_FAIL ? "The test failed: " : "The run was saved and resumed: ",
                      without_secrets(arena, results->config, checkpoint->message), ".");
}
