#include "change/node_limits.h"

#include <math.h>

#include "base/limits.h"
#include "base/number.h"
#include "training/calibrated.h"
#include "training/fit.h"
#include "json/writer.h"

/* How far the node count that a cell's limits imply may be from a whole one. Rounding and margins account for it. */
static const double IMPLIED_NODES_TOLERANCE = 0.15;

/* In the last bits of a product; it must not round a limit a whole digit outwards. */
static const double NOISE = 1e-12;

static const JsonNode *limit_of(const ConfigDraft *draft, const JsonNode *cell, Quantity quantity) {
    JSON_EACH (spec, cell) {
        const Metric *metric = spec->key ? metric_named(draft->suite->metrics, spec->key) : NULL;
        const JsonNode *limit = json_get(spec, "value");
        if (metric && metric->quantity == quantity && json_is(limit, CVSCONF_NUMBER) && limit->number > 0)
            return limit;
    }
    return NULL;
}

/* The TFLOP/s that a step of one millisecond would take, on the backend where that is most. */
static double step_work(const Readings *readings, const ResizedCell *cell) {
    double most = 0;
    for (size_t i = 0; i < readings->count; i++) {
        Job job = readings->configs[i]->jobs[cell->index];
        job.global_batch = cell->global_batch;
        const double work = tflops_for_step_time(&job, job_gpus(readings->configs[i], &job, cell->nodes), 1);
        most = work > most ? work : most;
    }
    return most;
}

void set_template_step_time(ConfigDraft *draft, const Readings *readings, const ResizedCell *cell) {
    const double work = cell->global_batch ? step_work(readings, cell) : 0;
    for (size_t i = 0; i < draft->threshold_count && work > 0; i++) {
        Draft *thresholds = &draft->thresholds[i].draft;
        const JsonNode *specs =
            draft_member(thresholds, thresholds->root, readings->configs[0]->jobs[cell->index].cell->key);
        const JsonNode *floor = limit_of(draft, specs, QUANTITY_TFLOPS),
                       *limit = limit_of(draft, specs, QUANTITY_STEP_MS);
        const double time = floor ? round_outwards(work / floor->number, true) : 0;
        if (!floor || !limit || time == limit->number)
            continue;
        const char *text = number_text(draft->arena, time);
        if (i == 0)
            text_line(draft->changes, "set the step-time limit of %s from %s to %s ms", cell->key, limit->text, text);
        draft_replace(thresholds, limit, text);
    }
}

static double gating_limit(const ThresholdCell *limits, Quantity quantity) {
    for (const Spec *spec = limits->specs; spec < limits->specs + limits->count; spec++) {
        if (spec->metric->quantity == quantity && spec->kind != KIND_INFO && spec->kind != KIND_MIN_RATIO)
            return spec->value;
    }
    return 0;
}

/* Those on which the step-time limit asks for the same speed as a limit for one GPU; 0 if there are none. */
static int64_t implied_nodes(const Config *config, const Job *job) {
    const ThresholdCell *limits = job->cell->limits;
    const double time = gating_limit(limits, QUANTITY_STEP_MS), tokens = gating_limit(limits, QUANTITY_TOKENS_PER_GPU),
                 tflops = gating_limit(limits, QUANTITY_TFLOPS);
    const int64_t per_node = job_gpus(config, job, 1);
    if (time <= 0 || (tokens <= 0 && tflops <= 0))
        return 0;
    const double exact =
        tokens > 0 ? (double)job->global_batch * (double)job->sequence * 1000 / (time * tokens * (double)per_node)
                   : tflops_for_step_time(job, per_node, time) / tflops;
    const int64_t nodes = exact <= LIMIT_NODES ? (int64_t)(exact + 0.5) : 0;
    const bool plausible = nodes > 0 && magnitude(exact / (double)nodes - 1) <= IMPLIED_NODES_TOLERANCE;
    return plausible && !job_remainders(job, &config->hardware, nodes) ? nodes : 0;
}

/* Of the counts that the old batch runs on, the nearest, and the larger on a tie; 0 if there is none. */
static int64_t nearest_old_nodes(const Config *config, const Job *job, int64_t nodes) {
    const NodeCounts near = node_counts_near(job_node_counts(config->arena, job, &config->hardware), nodes);
    int64_t best = 0;
    for (size_t i = 0; i < near.count; i++)
        best = !best || near.counts[i] - nodes <= nodes - best ? near.counts[i] : best;
    return best;
}

/* The node count that the cell's limits were set for; 0 if nothing shows it. */
static int64_t old_nodes(const Config *config, const Job *job, const ResizedCell *cell, bool *guessed) {
    int64_t nodes = calibrated_nodes(config->thresholds);
    if (!nodes && cell->global_batch)
        nodes = implied_nodes(config, job);
    if (!nodes && cell->global_batch && cell->global_batch != job->global_batch) {
        *guessed = true;
        nodes = nearest_old_nodes(config, job, cell->nodes);
        return nodes ? nodes : cell->nodes;
    }
    return nodes;
}

/* By how much a good run's figure changes; 0 where that cannot be worked out. */
static double change_of(const Metric *metric, const Job *job, const ResizedCell *cell, double gpu_ratio) {
    if (metric->with_more_nodes == FIGURE_RISES)
        return gpu_ratio;
    const bool is_step_time = metric->quantity == QUANTITY_STEP_MS && cell->global_batch;
    return is_step_time ? (double)cell->global_batch / (double)job->global_batch / gpu_ratio : 0;
}

static void scale_spec(ConfigDraft *draft, const Spec *spec, const char *key, double factor, int64_t nodes) {
    Draft *thresholds = &draft->thresholds[0].draft;
    const JsonNode *limit = json_get(
        json_get(draft_member(thresholds, thresholds->root, spec->node->parent->key), spec->node->key), "value");
    if (!json_is(limit, CVSCONF_NUMBER) || magnitude(factor - 1) < NOISE || spec->value <= 0)
        return;
    const bool upwards = spec->kind == KIND_MAX;
    const double exact = spec->value * factor * (upwards ? 1 - NOISE : 1 + NOISE);
    const double scaled = round_outwards(exact, upwards);
    if (!isfinite(scaled) || scaled <= 0)
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "%s: %s of %s is %s, which cannot be rescaled; correct it first; nothing was written",
                   thresholds->source->path, spec->metric->name, key, limit->text);
    const char *text = number_text(draft->arena, scaled);
    text_line(draft->changes, "rescaled %s of %s from %s, for %s, to %s", spec->metric->name, key, limit->text,
              nodes_text(draft->arena, nodes), text);
    draft_replace(thresholds, limit, text);
}

bool rescale_limits(ConfigDraft *draft, const Config *config, const ResizedCell *cell) {
    const Job *job = &config->jobs[cell->index];
    const ThresholdCell *limits = job->cell->limits;
    if (!limits || draft->threshold_count == 0)
        return false;
    bool guessed = false, rescaled = false;
    const int64_t nodes = old_nodes(config, job, cell, &guessed);
    const double gpu_ratio =
        nodes ? (double)job_gpus(config, job, cell->nodes) / (double)job_gpus(config, job, nodes) : 0;
    for (const Spec *spec = limits->specs; spec < limits->specs + limits->count; spec++) {
        if (spec->metric->with_more_nodes == FIGURE_STAYS || spec->kind == KIND_INFO || spec->kind == KIND_MIN_RATIO)
            continue;
        const double factor = nodes ? change_of(spec->metric, job, cell, gpu_ratio) : 0;
        rescaled |= factor > 0;
        if (factor > 0)
            scale_spec(draft, spec, cell->key, factor, nodes);
        else if (nodes != cell->nodes)
            text_line(draft->changes, "note: %s of %s depends on the nodes, but was kept: %s", spec->metric->name,
                      cell->key, nodes ? "only a run can show its new value" : "nothing shows how many it was set for");
    }
    return guessed && rescaled;
}

void note_rescaled(ConfigDraft *draft, const Config *config, int64_t nodes, bool guessed) {
    const int64_t calibrated = calibrated_nodes(config->thresholds);
    if (calibrated == nodes || draft->threshold_count == 0)
        return;
    Draft *thresholds = &draft->thresholds[0].draft;
    const JsonNode *comment = json_get(thresholds->root, CALIBRATION_KEY);
    const char *json = json_quoted(draft->arena, rescaled_sentence(draft->arena, json_string(comment), nodes));
    if (guessed && !comment)
        draft_append(thresholds, thresholds->root, CALIBRATION_KEY, json);
    if (!calibrated)
        return;
    draft_replace(thresholds, comment, json);
    text_line(draft->changes, "note: the limits were set for %s; calibrate again after a good run on %s",
              nodes_text(draft->arena, calibrated), nodes_text(draft->arena, nodes));
}
