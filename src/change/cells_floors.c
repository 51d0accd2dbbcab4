#include "change/cells_floors.h"

#include "base/number.h"
#include "base/str.h"
#include "training/calibrated.h"
#include "training/fit.h"
#include "training/sweep_format.h"

enum { FLOOR_TFLOPS = 100 };

/* 0 where the model or the batch is unknown. */
typedef struct {
    double tokens_per_second, step_ms;
    int64_t nodes;
} Speed;

FloorSource floor_source(const ConfigDraft *draft, int64_t nodes) {
    FloorSource source = {.draft = draft, .readings = config_draft_readings(draft, nodes)};
    const Config *config = source.readings.configs[0];
    for (Job *job = config->jobs; job < config->jobs + config->job_count && job->cell; job++)
        *map_slot(draft->arena, &source.jobs, job->cell->key) = job;
    source.nodes = config->distributed ? nodes : 1;
    if (!source.nodes)
        source.nodes = calibrated_nodes(&(Thresholds){.root = draft->thresholds[0].draft.root});
    if (!source.nodes && config->fits.count > 0)
        source.nodes = config->fits.counts[0];
    return source;
}

static int64_t least_nodes(const Config *config, const Job *job) {
    if (!job_is_placeable(job, &config->hardware) || !job_has_batch(job))
        return 1;
    const NodeCounts counts = job_node_counts_with_any_batch(config->arena, job, &config->hardware, 1);
    return counts.count ? counts.counts[0] : 1;
}

/* Of the backends that the cell may run on, that of the one with most work. */
static Speed speed_at_floor(const FloorSource *source, const Job *first_job) {
    const Config *first = source->readings.configs[0];
    Speed speed = {.nodes = source->nodes ? source->nodes : least_nodes(first, first_job)};
    for (size_t i = 0; i < source->readings.count; i++) {
        const Config *config = source->readings.configs[i];
        const Job *job = &config->jobs[first_job - first->jobs];
        if (job->flops_per_token <= 0)
            continue;
        const int64_t gpus = job_gpus(config, job, speed.nodes);
        const double tokens = FLOOR_TFLOPS * 1e12 / job->flops_per_token,
                     step = gpus ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
        if (speed.tokens_per_second == 0 || tokens < speed.tokens_per_second)
            speed.tokens_per_second = tokens;
        speed.step_ms = step > speed.step_ms ? step : speed.step_ms;
    }
    return speed;
}

static double round_rate(double rate, bool coarsely) {
    if (!coarsely || rate < 10 || rate > INT32_MAX)
        return round_outwards(rate, false);
    int64_t unit = 1, digits = (int64_t)rate;
    for (; digits >= 100; digits /= 10)
        unit *= 10;
    return (double)(digits * unit);
}

static const char *limit_json(Arena *arena, const char *kind, double value) {
    return arena_format(arena, "{\"kind\": \"%s\", \"value\": %s}", kind, number_text(arena, value));
}

/* NULL for a spec that is left out. */
static const char *spec_json(const ConfigDraft *draft, const Metric *metric, Speed speed) {
    Arena *arena = draft->arena;
    if (metric->quantity == QUANTITY_TFLOPS)
        return limit_json(arena, "min", FLOOR_TFLOPS);
    if (metric->quantity == QUANTITY_STEP_MS)
        return speed.step_ms > 0 ? limit_json(arena, "max", round_outwards(speed.step_ms, true)) : NULL;
    if (speed.tokens_per_second > 0)
        return limit_json(arena, "min",
                          round_rate(speed.tokens_per_second, draft->suite->sweep_format->coarse_token_floor));
    return "{\"kind\": \"info\", \"optional\": true}";
}

Floors floors_for(const FloorSource *source, const char *key) {
    const ConfigDraft *draft = source->draft;
    Arena *arena = draft->arena;
    const Job *job = map_get(&source->jobs, key);
    const Speed speed = job ? speed_at_floor(source, job) : (Speed){0};
    Text specs = text_new(arena);
    const char *remark = speed.tokens_per_second > 0 ? "" : ", and none on tokens/s, which cannot be worked out";
    for (const Floor *floor = draft->suite->sweep_format->floors; floor->metric; floor++) {
        const Metric *metric = metric_named(draft->suite->metrics, floor->metric);
        const char *spec = floor->spec ? floor->spec : spec_json(draft, metric, speed);
        if (floor->ungated_in_pipeline && job && job->pp > 1)
            spec = "{\"kind\": \"info\"}";
        if (!spec || (floor->distributed_only && !source->readings.configs[0]->distributed))
            continue;
        text_printf(&specs, "%s\"%s\": %s", specs.size ? ", " : "{", floor->metric, spec);
        if (metric->quantity == QUANTITY_STEP_MS)
            remark = str_concat(arena, " on ", nodes_text(arena, speed.nodes), "");
    }
    text_add(&specs, "}");
    return (Floors){text_string(&specs), arena_format(arena, "%d TFLOP/s per GPU%s", FLOOR_TFLOPS, remark)};
}
