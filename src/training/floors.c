#include "training/floors.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "training/fit.h"
#include "training/sweep_format.h"

/* Each resize rounded a step time up to four digits. */
static const double STEP_TIME_ROUNDING = 1.003;

/* The templates whose floor on tokens/s does not come from flops_per_token(). */
static const struct {
    const char *model;
    double tokens;
} OTHER_TOKEN_FLOORS[] = {{"deepseek3-671b", 390}, {"deepseek4-284b", 1100}};

double token_floor(const Suite *suite, double flops_per_token) {
    const double rate = FLOOR_TFLOPS * 1e12 / flops_per_token;
    if (!suite->sweep_format->coarse_token_floor || rate < 10 || rate > INT32_MAX)
        return round_outwards(rate, false);
    int64_t unit = 1, digits = (int64_t)rate;
    for (; digits >= 100; digits /= 10)
        unit *= 10;
    return (double)(digits * unit);
}

/* The value of a spec that has only that and this kind; else 0. */
static double plain_limit(const JsonNode *spec, const char *kind) {
    const JsonNode *value = json_get(spec, "value");
    const char *written = json_string(json_get(spec, "kind"));
    return json_is(value, CVSCONF_NUMBER) && spec->count == 2 && written && str_equal(written, kind) ? value->number
                                                                                                     : 0;
}

static bool has_tflops_floor(const Config *config, const JsonNode *limits) {
    JSON_EACH (spec, limits) {
        const Metric *metric = metric_named(config->suite->metrics, spec->key);
        if (metric && metric->quantity == QUANTITY_TFLOPS)
            return plain_limit(spec, "min") == FLOOR_TFLOPS;
    }
    return false;
}

/* On some number of nodes that the job runs on. */
static bool is_step_time_floor(const Config *config, const Job *job, double limit) {
    const int64_t gpus = job_gpus(config, job, 1);
    const double on_one = gpus && limit > 0 ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
    for (int64_t nodes = 1; nodes <= LIMIT_NODES && on_one * STEP_TIME_ROUNDING >= limit * (double)nodes; nodes++) {
        if (on_one <= limit * (double)nodes * (1 + 1e-9))
            return limit > 0 && (nodes == 1 || config->distributed) &&
                   !(job_is_placeable(job, &config->hardware) && job_remainders(job, &config->hardware, nodes));
    }
    return false;
}

/* Before the record, a floor stayed that of the template's sequence when the config was given another. */
static bool is_speed_floor(const Config *config, const Job *own, const JsonNode *spec, Quantity quantity) {
    static const int64_t sequences[] = {0, 4096, 8192};
    for (size_t i = 0; own && quantity != QUANTITY_STEP_MS && i < COUNT_OF(OTHER_TOKEN_FLOORS); i++) {
        if (value_is(own->from.model, OTHER_TOKEN_FLOORS[i].model) &&
            plain_limit(spec, "min") == OTHER_TOKEN_FLOORS[i].tokens)
            return true;
    }
    for (size_t i = 0; own && i < (own->model ? COUNT_OF(sequences) : 1); i++) {
        Job job = *own;
        if (sequences[i]) {
            job.sequence = sequences[i];
            job.flops_per_token = flops_per_token(job.model, job.sequence);
        }
        if (job.flops_per_token > 0 &&
            (quantity == QUANTITY_STEP_MS
                 ? has_tflops_floor(config, spec->parent) && is_step_time_floor(config, &job, plain_limit(spec, "max"))
                 : plain_limit(spec, "min") == token_floor(config->suite, job.flops_per_token)))
            return true;
    }
    return false;
}

bool is_floor(const Config *config, const Cell *cell, const JsonNode *spec) {
    const Floor *floor = config->suite->sweep_format ? config->suite->sweep_format->floors : &(Floor){0};
    while (floor->metric && !str_equal(floor->metric, spec->key))
        floor++;
    if (!floor->metric)
        return false;
    const char *kind = json_string(json_get(spec, "kind"));
    if (floor->ungated_in_pipeline && cell->job && cell->job->pp > 1 && kind && str_equal(kind, "info"))
        return true;
    if (floor->spec)
        return json_fingerprint(spec) == json_fingerprint(json_parse_trusted(
                                             config->arena, "a floor", (Bytes){floor->spec, strlen(floor->spec)}));
    const Quantity quantity = metric_named(config->suite->metrics, floor->metric)->quantity;
    return quantity == QUANTITY_TFLOPS ? plain_limit(spec, "min") == FLOOR_TFLOPS
                                       : is_speed_floor(config, cell->job, spec, quantity);
}
