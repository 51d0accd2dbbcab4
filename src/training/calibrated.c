#include "training/calibrated.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"

#define SENTENCE_START "Calibrated by cvsconf from "
#define RESCALED "Rescaled to "
#define AFTER_NODES ", with a margin of "

static const Rule RULE_CALIBRATED_NODES = {
    .name = "calibrated-nodes",
    .severity = CVSCONF_WARNING,
    .summary = "limits that were calibrated on another number of nodes",
    .why = "CVS applies a cell's limits on any number of nodes. With a fixed global batch, twice the nodes take about "
           "half the time for a step, so such a limit fails a good run or passes a slow one. Rates per GPU are not "
           "reported.",
    .wrong = "\"_calibration\": \"" SENTENCE_START "a run on MI325X, 2 nodes" AFTER_NODES "5%.\", with --nodes 4",
    .right = "\"_calibration\": \"" SENTENCE_START "a run on MI325X, 4 nodes" AFTER_NODES "5%.\", with --nodes 4",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

const char *calibration_sentence(Arena *arena, size_t runs, const char *gpu, int64_t nodes, double margin_pct) {
    return arena_format(arena, SENTENCE_START "%s on %s, %s" AFTER_NODES "%g%%.",
                        runs == 1 ? "a run" : arena_format(arena, "%zu runs", runs), gpu[0] ? gpu : "an unnamed GPU",
                        nodes_text(arena, nodes), margin_pct);
}

const char *rescaled_sentence(Arena *arena, const char *sentence, int64_t nodes) {
    if (!sentence || str_starts(sentence, RESCALED))
        return arena_format(arena, RESCALED "%s.", nodes_text(arena, nodes));
    const char *earlier = strstr(sentence, " " RESCALED);
    const char *end = earlier ? strchr(earlier, '.') : NULL;
    return arena_format(arena, "%s%s " RESCALED "%s.",
                        end ? arena_copy(arena, sentence, (size_t)(earlier - sentence)) : sentence, end ? end + 1 : "",
                        nodes_text(arena, nodes));
}

/* Returns the end of the digits. A count past the limit is given as 0. */
static const char *count_at(const char *at, int64_t *nodes) {
    for (*nodes = 0; is_digit(*at) && *nodes <= LIMIT_NODES; at++)
        *nodes = *nodes * 10 + (*at - '0');
    *nodes = *nodes <= LIMIT_NODES ? *nodes : 0;
    return at;
}

/* The N of ", N nodes, with a margin of " at `comma`, or 0. */
static int64_t nodes_after(const char *comma) {
    int64_t nodes;
    const char *rest = count_at(comma + 2, &nodes);
    return str_starts(rest, " node" AFTER_NODES) || str_starts(rest, " nodes" AFTER_NODES) ? nodes : 0;
}

int64_t calibrated_nodes(const Thresholds *thresholds) {
    const char *sentence = json_string(json_get(thresholds->root, CALIBRATION_KEY));
    if (!sentence || !(str_starts(sentence, SENTENCE_START) || str_starts(sentence, RESCALED)))
        return 0;
    const char *rescaled = strstr(sentence, RESCALED);
    int64_t nodes = 0;
    if (rescaled)
        count_at(rescaled + strlen(RESCALED), &nodes);
    for (const char *at = sentence; *at && nodes == 0; at++) {
        if (at[0] == ',' && at[1] == ' ')
            nodes = nodes_after(at);
    }
    return nodes;
}

/* Whether a good run's figure differs between the two node counts. Metric.with_more_nodes says which way. */
static bool metric_depends_on_nodes(const Config *config, const Job *job, const Metric *metric, int64_t nodes,
                                    int64_t other_nodes) {
    return metric->with_more_nodes != FIGURE_STAYS &&
           job_gpus(config, job, nodes) != job_gpus(config, job, other_nodes);
}

static const Spec *first_dependent_limit(const Config *config, int64_t calibrated) {
    for (const Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        const ThresholdCell *limits = job->cell ? job->cell->limits : NULL;
        for (size_t i = 0; limits && i < limits->count; i++) {
            const Spec *spec = &limits->specs[i];
            /* The ratio of two figures that move alike stays as it is. */
            const bool cancels = spec->reference && spec->reference->with_more_nodes == spec->metric->with_more_nodes;
            if (spec->kind != KIND_INFO && !cancels &&
                metric_depends_on_nodes(config, job, spec->metric, calibrated, config->nodes))
                return spec;
        }
    }
    return NULL;
}

static void check_calibrated_nodes(const Config *config) {
    const int64_t calibrated = config->nodes ? calibrated_nodes(config->thresholds) : 0;
    if (calibrated == 0 || !is_on(config->common->enforce_thresholds))
        return;
    const Spec *spec = first_dependent_limit(config, calibrated);
    if (!spec)
        return;
    Arena *arena = config->arena;
    const bool figure_is_higher = (config->nodes > calibrated) == (spec->metric->with_more_nodes == FIGURE_RISES);
    const bool too_strict = spec->kind == KIND_WITHIN || figure_is_higher == (spec->kind == KIND_MAX);
    Finding *finding = diag_warning(
        config->diag, &RULE_CALIBRATED_NODES, json_place(arena, json_get(config->thresholds->root, CALIBRATION_KEY)),
        "these limits were calibrated on %s, but the job runs on %s; %s depends on the node count, so %s",
        nodes_text(arena, calibrated), nodes_text(arena, config->nodes), spec->metric->name,
        too_strict ? "a good run may fail" : "a slow run may pass");
    finding_help(finding, "take limits from a run on %s: cvsconf calibrate CONFIG --nodes %lld --output FILE",
                 nodes_text(arena, config->nodes), (long long)config->nodes);
}

const Check CHECK_CALIBRATED_NODES = {.of_config = check_calibrated_nodes, .rules = {&RULE_CALIBRATED_NODES}};
