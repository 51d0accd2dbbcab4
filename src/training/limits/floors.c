#include "training/limits/floors.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/sweep_format.h"

/* Each resize rounded a step time up to four digits. */
static const double STEP_TIME_ROUNDING = 1.003;

/* The templates whose floor on tokens/s does not come from flops_per_token(). */
static const struct {
    const char *model;
    double tokens;
} OTHER_TOKEN_FLOORS[] = {{"deepseek3-671b", 390}, {"deepseek4-284b", 1100}};

double token_floor(const Suite *suite, double flops_per_token) {
    const double rate = FLOOR_TFLOPS * 1e12 / flops_per_token;
    if (!suite->training->sweep_format->coarse_token_floor || rate < 10 || rate > INT32_MAX)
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
        const Metric *metric = metric_named(config->suite->training->metrics, spec->key);
        if (metric && metric->quantity == QUANTITY_TFLOPS)
            return plain_limit(spec, "min") == FLOOR_TFLOPS;
    }
    return false;
}

/* On some number of nodes that the job runs on. */
static bool is_step_time_floor(const Config *config, const Job *job, double limit) {
    const int64_t gpus = job_gpus(config, job, 1);
    const double on_one = gpus > 0 && limit > 0 ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
    if (on_one <= 0 || on_one / limit > LIMIT_NODES)
        return false;
    const int64_t nodes = (int64_t)(on_one / limit * STEP_TIME_ROUNDING);
    return nodes > 0 && on_one <= limit * (double)nodes * (1 + 1e-9) && (nodes == 1 || config->training->distributed) &&
           !(job_is_placeable(job, &config->training->hardware) && job_has_batch(job) &&
             job_remainders(job, &config->training->hardware, nodes));
}

static bool is_token_floor(const Config *config, const Job *job, double limit) {
    for (size_t i = 0; i < COUNT_OF(OTHER_TOKEN_FLOORS); i++) {
        if (value_is(job->from.model, OTHER_TOKEN_FLOORS[i].model) && limit == OTHER_TOKEN_FLOORS[i].tokens)
            return true;
    }
    return job->flops_per_token > 0 && limit == token_floor(config->suite, job->flops_per_token);
}

/* When a config got another sequence, 1.0.0 and 1.1.0 left the template's in the work for a token, in the tokens of a
 * step, or in both. */
static bool is_speed_floor(const Config *config, const Job *own, const JsonNode *spec, Quantity quantity) {
    const int64_t sequences[] = {own->sequence, 4096, 8192};
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        Job job = *own;
        job.flops_per_token = i && job.model ? flops_per_token(job.model, sequences[i]) : job.flops_per_token;
        if (quantity != QUANTITY_STEP_MS && is_token_floor(config, &job, plain_limit(spec, "min")))
            return true;
        for (size_t k = 0; quantity == QUANTITY_STEP_MS && k < COUNT_OF(sequences); k++) {
            job.sequence = sequences[k];
            if (has_tflops_floor(config, spec->parent) && is_step_time_floor(config, &job, plain_limit(spec, "max")))
                return true;
        }
    }
    return false;
}

bool is_floor(const Config *config, const Cell *cell, const JsonNode *spec) {
    const Floor *floor =
        config->suite->training->sweep_format ? config->suite->training->sweep_format->floors : &(Floor){0};
    while (floor->metric && !str_equal(floor->metric, spec->key))
        floor++;
    if (!floor->metric)
        return false;
    const char *kind = json_string(json_get(spec, "kind"));
    if (floor->ungated_in_pipeline && cell->job && cell->job->pp > 1 && kind && str_equal(kind, "info"))
        return true;
    if (floor->spec)
        return json_fingerprint(spec) ==
               json_fingerprint(json_parse_trusted(config->arena, "a floor", bytes_of(floor->spec)));
    const Quantity quantity = metric_named(config->suite->training->metrics, floor->metric)->quantity;
    return quantity == QUANTITY_TFLOPS ? plain_limit(spec, "min") == FLOOR_TFLOPS
                                       : cell->job && is_speed_floor(config, cell->job, spec, quantity);
}
