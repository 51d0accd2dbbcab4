#include "commands/edit/cells_floors.h"

#include "base/number.h"
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/sweep_format.h"
#include "training/limits/floors.h"

/* 0 where the model or the batch is unknown. */
typedef struct {
    double tokens_per_second, step_ms;
    int64_t nodes;
} Speed;

/* A user's config lists no backends, so while it has no image, each of its suite's counts too. */
static void add_backends_of_suite(const ConfigDraft *draft, int64_t nodes, Readings *readings) {
    if (draft->backends || !draft->suite->training->backends ||
        usable(readings->configs[0]->training->common->container.image))
        return;
    ConfigDraft on_any = *draft;
    on_any.backends = draft->suite->training->backends;
    const Readings each = config_draft_readings(&on_any, nodes);
    for (size_t i = 0; i < each.count && readings->count < MAX_READINGS; i++)
        readings->configs[readings->count++] = each.configs[i];
}

FloorSource floor_source(const ConfigDraft *draft, int64_t nodes) {
    FloorSource source = {.draft = draft, .readings = config_draft_readings(draft, nodes)};
    add_backends_of_suite(draft, nodes, &source.readings);
    const Config *config = source.readings.configs[0];
    source.known_nodes = !config->training->distributed ? 1 : nodes ? nodes : draft->recorded_nodes;
    source.nodes =
        source.known_nodes || config->training->fits.count == 0 ? source.known_nodes : config->training->fits.counts[0];
    return source;
}

static const Job *job_of(const Config *config, const char *key) {
    const Cell *cell = map_get(&config->training->sweep->by_key, key);
    return cell ? cell->job : NULL;
}

static int64_t least_nodes(const Config *config, const Job *job) {
    if (!job_is_placeable(job, &config->training->hardware) || !job_has_batch(job))
        return 1;
    const NodeCounts counts = job_node_counts_with_any_batch(config->arena, job, &config->training->hardware, 1);
    return counts.count ? counts.counts[0] : 1;
}

/* Of the backends that the cell may run on, that of the one with most work. */
static Speed speed_at_floor(const FloorSource *source, const char *key) {
    const Config *first = source->readings.configs[0];
    const Job *first_job = job_of(first, key);
    if (!first_job)
        return (Speed){0};
    Speed speed = {.nodes = source->nodes ? source->nodes : least_nodes(first, first_job)};
    for (size_t i = 0; i < source->readings.count; i++) {
        const Config *config = source->readings.configs[i];
        const Job *job = job_of(config, key);
        if (!job || job->flops_per_token <= 0)
            continue;
        const int64_t gpus = job_gpus(config, job, speed.nodes);
        const double tokens = token_floor(config->suite, job->flops_per_token),
                     step = gpus ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
        if (speed.tokens_per_second == 0 || tokens < speed.tokens_per_second)
            speed.tokens_per_second = tokens;
        speed.step_ms = step > speed.step_ms ? step : speed.step_ms;
    }
    return speed;
}

static const char *limit_json(Arena *arena, const char *kind, double value) {
    return arena_format(arena, "{\"kind\": \"%s\", \"value\": %s}", kind, number_text(arena, value));
}

static const char *spec_json(const FloorSource *source, const char *key, const Floor *floor, Speed speed) {
    Arena *arena = source->draft->arena;
    const Quantity quantity = metric_named(source->draft->suite->training->metrics, floor->metric)->quantity;
    const Job *job = job_of(source->readings.configs[0], key);
    if (floor->ungated_in_pipeline && job && job->pp > 1)
        return "{\"kind\": \"info\"}";
    if (floor->spec)
        return floor->spec;
    if (quantity == QUANTITY_TFLOPS)
        return limit_json(arena, "min", FLOOR_TFLOPS);
    if (quantity == QUANTITY_STEP_MS && speed.step_ms > 0)
        return limit_json(arena, "max", round_outwards(speed.step_ms, true));
    if (quantity != QUANTITY_STEP_MS && speed.tokens_per_second > 0)
        return limit_json(arena, "min", speed.tokens_per_second);
    return "{\"kind\": \"info\", \"optional\": true}";
}

const char *floor_of(const FloorSource *source, const char *key, const Metric *metric) {
    for (const Floor *floor = source->draft->suite->training->sweep_format->floors; floor->metric; floor++) {
        if (str_equal(floor->metric, metric->name))
            return spec_json(source, key, floor, speed_at_floor(source, key));
    }
    return NULL;
}

Floors floors_for(const FloorSource *source, const char *key) {
    const ConfigDraft *draft = source->draft;
    Arena *arena = draft->arena;
    const Speed speed = speed_at_floor(source, key);
    Text specs = text_new(arena);
    const char *remark = speed.tokens_per_second > 0 ? "" : ", and none on tokens/s, which cannot be worked out";
    for (const Floor *floor = draft->suite->training->sweep_format->floors; floor->metric; floor++) {
        const bool is_step_time =
            metric_named(draft->suite->training->metrics, floor->metric)->quantity == QUANTITY_STEP_MS;
        if ((is_step_time && speed.step_ms <= 0) ||
            (floor->distributed_only && !source->readings.configs[0]->training->distributed))
            continue;
        text_printf(&specs, "%s\"%s\": %s", specs.size ? ", " : "{", floor->metric,
                    spec_json(source, key, floor, speed));
        if (is_step_time)
            remark = str_concat(arena, " on ", nodes_text(arena, speed.nodes), "");
    }
    text_add(&specs, "}");
    return (Floors){text_string(&specs), arena_format(arena, "%d TFLOP/s per GPU%s", FLOOR_TFLOPS, remark)};
}
