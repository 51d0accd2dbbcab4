/* Gates that cannot pass, and gates that cannot fail. */
#include "base/number.h"
#include "suites/megatron/cost.h"
#include "suites/megatron/launch.h"
#include "suites/megatron/metrics.h"

#define report_gate(config, rule, spec, ...)                                                                           \
    diag_warning(&(config)->diag, rule, json_key_place((config)->arena, (spec)->node), __VA_ARGS__)

/* The TFLOP/s per GPU that passing takes at least; 0 if that cannot be told. */
static double tflops_needed(const Config *config, const Job *job, const Spec *spec) {
    const MetricId id = metric_id(spec->metric);
    const double slack = spec->kind == KIND_WITHIN ? spec->value * spec->tolerance_pct / 100 : 0;
    const bool floor = spec->kind == KIND_MIN || spec->kind == KIND_WITHIN;
    const bool ceiling = spec->kind == KIND_MAX || spec->kind == KIND_WITHIN;
    if (id == THROUGHPUT_PER_GPU)
        return floor ? spec->value - slack : 0;
    if (!job->model || !job->sequence)
        return 0;
    if (id == TOKENS_PER_GPU)
        return floor ? (spec->value - slack) * flops_per_token(job->model, job->sequence) / 1e12 : 0;
    const int64_t gpus = config->nodes * megatron_of(config)->hardware.gpus_per_node;
    const bool is_step_time = id == ELAPSED_TIME_PER_ITERATION || id == STEP_TIME_P50_MS || id == STEP_TIME_P95_MS;
    return is_step_time && ceiling && gpus && spec->value > 0 ? tflops_for_step_time(job, gpus, spec->value + slack)
                                                              : 0;
}

static void check_reach(Config *config, const Job *job, const Spec *spec) {
    if (!config->gpu || !job->precision || job->backend == BACKEND_UNKNOWN)
        return;
    const double peak = config->gpu->peak_tflops[job->precision->width];
    const double needed = tflops_needed(config, job, spec);
    if (peak == 0 || needed <= peak)
        return;
    const bool is_rate = spec->metric == metric_of(THROUGHPUT_PER_GPU) || spec->metric == metric_of(TOKENS_PER_GPU);
    Finding *finding =
        report_gate(config, RULE_GATE_CANNOT_PASS, spec,
                    "this limit takes %.0f TFLOP/s per GPU, and an %s peaks at %.0f in %s; no run can pass", needed,
                    config->gpu->name, peak, job->precision->name);
    finding_help(finding, "even at the peak it would be %.0f %s; take the limit from a good run",
                 is_rate ? spec->value * peak / needed : spec->value * needed / peak, spec->metric->unit);
}

static void check_spec(Config *config, const Job *job, const Spec *spec) {
    const bool is_floor = spec->kind == KIND_MIN || spec->kind == KIND_MIN_RATIO;
    const bool full_memory =
        metric_id(spec->metric) == MEM_USAGE && (spec->kind == KIND_MAX || spec->kind == KIND_MIN) && spec->value >= 1;
    if (spec->kind == KIND_MAX && spec->value <= 0)
        finding_help(report_gate(config, RULE_GATE_CANNOT_PASS, spec, "a maximum of %s cannot pass on any run",
                                 number_text(config->arena, spec->value)),
                     "take the limit from a good run, or use the kind \"info\"");
    else if (full_memory)
        finding_help(report_gate(config, is_floor ? RULE_GATE_CANNOT_PASS : RULE_GATE_CANNOT_FAIL, spec,
                                 "mem_usage runs from 0 to 1, so this limit cannot %s", is_floor ? "pass" : "fail"),
                     "write a share, such as 0.95");
    else if (is_floor && spec->value <= 0)
        finding_help(report_gate(config, RULE_GATE_CANNOT_FAIL, spec, "a minimum of %s cannot fail on any run",
                                 number_text(config->arena, spec->value)),
                     "take the limit from a good run, or use the kind \"info\"");
    else
        check_reach(config, job, spec);
}

void check_gates(Config *config, const Job *job) {
    const ThresholdCell *limits = job->cell ? job->cell->limits : NULL;
    const Value *baseline = config->common->scaling_baseline.tokens_per_sec_total;
    for (size_t i = 0; limits && i < limits->count; i++) {
        const Spec *spec = &limits->specs[i];
        if (spec->kind == KIND_INFO)
            continue;
        if (metric_id(spec->metric) == SCALING_EFFICIENCY_PCT && usable(baseline) && baseline->number > 0)
            finding_help(
                report_gate(config, RULE_GATE_CANNOT_PASS, spec,
                            "CVS divides TFLOP/s by the tokens/s baseline, so its scaling efficiency is far too low"),
                "use the kind \"info\" for CVS");
        else if (is_on(config->common->enforce_thresholds))
            check_spec(config, job, spec);
    }
}
