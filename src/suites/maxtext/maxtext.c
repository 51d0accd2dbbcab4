#include "suites/maxtext/maxtext.h"

#include "training/checks.h"
#include "training/template.h"
#include "training/thresholds.h"

#define NAME "jaxmaxtext"

/* The first four need a spec in every cell. */
static const Metric METRICS[] = {
    {"training.tflops_per_sec_per_gpu", .unit = "TFLOP/s", .quantity = QUANTITY_TFLOPS},
    {"training.tokens_per_sec_per_gpu", .unit = "tokens/s", .quantity = QUANTITY_TOKENS_PER_GPU},
    {"training.final_loss", .unit = "", .example = "{\"kind\": \"max\", \"value\": 15}"},
    {"training.loss_decreased", .unit = "", .example = "{\"kind\": \"min\", \"value\": 1}"},
    {"training.tokens_per_sec_total", .unit = "tokens/s"},
    {"training.scaling_efficiency_pct", .unit = "%"},
    {"training.step_time_seconds", .unit = "s"},
    {"training.step_time_mean_ms", .unit = "ms"},
    {"training.step_time_p50_ms", .unit = "ms"},
    {"training.step_time_p95_ms", .unit = "ms"},
    {"training.eval_loss", .unit = ""},
    {"training.steps_to_target", .unit = "steps"},
    {"training.time_to_target_seconds", .unit = "s"},
};

static const MetricSet METRIC_SET = {METRICS, COUNT_OF(METRICS), .required = 4, .every_declared = true,
                                     .skips_missing = true};

static const char *backend(const Config *config) {
    (void)config;
    return "maxtext";
}

/* The batch is per GPU, so nothing changes with the nodes; the mesh fits them or it does not. */
static void adapt_to_nodes(Template *template, Config *config, int64_t nodes) {
    for (const Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        const Layout *layout = job_layout(job);
        if (layout->preset && !node_range_has(layout_node_range(layout), nodes))
            arena_fail(template->arena, CVSCONF_BAD_ARGUMENT,
                       "the mesh and the weights do not divide over %s. It can run on %s; nothing was written",
                       nodes_text(template->arena, nodes), node_counts_text(template->arena, config->fits));
    }
}

static const Check *const CHECKS[] = {&CHECK_MAXTEXT_BLOCKS,
                                      &CHECK_MAXTEXT_PATHS,
                                      &CHECK_MAXTEXT_VALUES,
                                      &CHECK_MAXTEXT_SETTINGS,
                                      &CHECK_MAXTEXT_CONFLICTS,
                                      &CHECK_MAXTEXT_STEPS,
                                      &CHECK_ERROR_PATTERNS,
                                      &CHECK_MESH,
                                      &CHECK_EVAL,
                                      &CHECK_MEMORY,
                                      &CHECK_MAXTEXT_MEMORY,
                                      &CHECK_JAX_START,
                                      &CHECK_MAXTEXT_VARIABLES,
                                      NULL};

static const TemplateHooks TEMPLATE_HOOKS = {.adapt_to_nodes = adapt_to_nodes};

const Suite MAXTEXT_SUITE = {
    .name = NAME,
    .modes = {NAME "_single", NAME "_distributed"},
    .recognition = &MAXTEXT_RECOGNITION,
    .root = &MAXTEXT_ROOT,
    .drops_nested_comments = true,
    .null_is_absent = true,
    .loads_unknown_runs = true,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .single_runs_on_each_node = true,
    .metrics = &METRIC_SET,
    .drop_unused = maxtext_settle_blanks,
    .resolve = maxtext_resolve,
    .checks = CHECKS,
    .backend = backend,
    .write_json = maxtext_write_json,
    .write_text = maxtext_write_text,
    .templates = &TEMPLATE_HOOKS,
};
