#include "render/results.h"

#include <math.h>

#include "api/api.h"
#include "base/quote.h"

#include "base/str.h"
#include "render/report.h"

struct cvsconf_results {
    Arena *arena;
    Results results;
    const JsonNode *tree; /* made when first asked for */
};

typedef struct {
    cvsconf_context *context;
    const cvsconf_config *config;
    cvsconf_results **results;
    bool supplied; /* the metrics below take the place of the logs */
    const char *cell;
    const char *const *names;
    const double *values;
    size_t count;
} GateCall;

static bool is_about_old_thresholds(const Finding *finding) {
    if (finding->place.source->role == SOURCE_THRESHOLDS)
        return finding->place.pointer[0] != '\0' || finding->rule == &RULE_WRONG_TYPE;
    return finding->rule == &RULE_THRESHOLD_FILE || finding->rule == &RULE_THRESHOLD_GPU;
}

static const Config *require_judgeable(Arena *arena, cvsconf_context *context, const cvsconf_config *handle,
                                       bool calibrating) {
    const Config *config = api_config(arena, handle);
    const char *path = config->sources[SOURCE_CONFIG]->path;
    if (config->suite && config->suite != &MEGATRON_SUITE)
        arena_fail(arena, CVSCONF_UNSUPPORTED, "%s is a %s config: judging its runs is not supported, only Megatron's",
                   path, config->suite->name);
    Text notices = text_to_sink(arena, &context->options.notices);
    size_t errors = 0;
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        if (finding->severity != CVSCONF_ERROR || finding->at_launch ||
            (calibrating && is_about_old_thresholds(finding)))
            continue;
        path = errors ? path : finding->place.source->path;
        if (errors++ < printed_findings(config))
            write_finding(finding, &notices);
    }
    text_flush(&notices);
    if (errors > 0 || !config->suite || config->sweep->run_count == 0)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s has errors that must be mended first", path);
    return config;
}

static Measurement supplied_metrics(Arena *arena, const GateCall *call) {
    Measurement measured = measurement_new(0);
    for (size_t i = 0; i < call->count; i++) {
        api_require(arena, call->names && call->values ? call->names[i] : NULL, "a metric");
        const Metric *metric = metric_named(&MEGATRON_METRICS, call->names[i]);
        if (!metric)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no metric %s", quoted(arena, call->names[i]));
        measured.metrics[metric_id(metric)] = call->values[i];
        if (!isfinite(call->values[i])) {
            measured = measurement_new(0);
            measured.failure =
                (Failure){RUN_NOT_FINITE, .message = str_concat(arena, metric->name, " is NaN or infinite", "")};
            break;
        }
    }
    return measured;
}

static Results judge_supplied(Arena *arena, const Config *config, const GateCall *call) {
    api_require(arena, call->cell, "the cell's key");
    for (const Job *job = config->jobs; job < config->jobs + config->sweep->run_count; job++) {
        if (!str_equal(job->cell->key, call->cell))
            continue;
        CellResult *cell = arena_alloc(arena, sizeof *cell);
        *cell = judge_cell(config, job, supplied_metrics(arena, call));
        return results_of(config, cell, 1, NO_CHECKPOINT);
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the config runs no cell %s", quoted(arena, call->cell));
}

static Results judge_logs(Arena *arena, const Config *config, const Options *options) {
    CellResult *cells = gate_cells(arena, config, options);
    return results_of(config, cells, config->sweep->run_count, gate_checkpoint(arena, config, options));
}

static void run_gate(Arena *arena, void *data) {
    const GateCall *call = data;
    api_require(arena, call->results, "the place for the result");
    const Config *config = require_judgeable(arena, call->context, call->config, false);
    cvsconf_results *handle = arena_alloc(arena, sizeof *handle);
    handle->arena = arena;
    handle->results =
        call->supplied ? judge_supplied(arena, config, call) : judge_logs(arena, config, &call->context->options);
    *call->results = handle;
}

static cvsconf_status start_gate(GateCall call) {
    if (call.results)
        *call.results = NULL;
    return api_run(call.context, run_gate, &call, true);
}

cvsconf_status cvsconf_gate(cvsconf_context *context, const cvsconf_config *config, cvsconf_results **results) {
    return start_gate((GateCall){context, config, .results = results});
}

cvsconf_status cvsconf_judge(cvsconf_context *context, const cvsconf_config *config, const char *cell,
                             const char *const *names, const double *values, size_t count, cvsconf_results **results) {
    return start_gate((GateCall){context, config, results, true, cell, names, values, count});
}

void cvsconf_results_free(cvsconf_results *results) {
    if (results)
        arena_free(results->arena);
}

bool cvsconf_results_passed(const cvsconf_results *results) {
    return results && results->results.passed;
}

static void build_tree(Arena *arena, void *data) {
    cvsconf_results *handle = data;
    if (handle->tree)
        return;
    Text text = text_new(arena);
    results_write_json(&handle->results, &text);
    handle->tree = json_parse_trusted(arena, "the results", text_bytes(&text));
}

cvsconf_status cvsconf_results_tree(cvsconf_context *context, cvsconf_results *results, const cvsconf_value **tree) {
    if (!results || !tree)
        return api_refuse_null(context);
    const cvsconf_status status = api_run_in(context, results->arena, build_tree, results);
    *tree = results->tree;
    return status;
}

static void write_results(const Command *command, Text *out) {
    const cvsconf_results *handle = command->subject;
    api_require(out->arena, handle, "the results");
    if (command->format == CVSCONF_FORMAT_JUNIT) {
        results_write_junit(&handle->results, out);
        return;
    }
    api_require_plain_format(out->arena, command->format);
    (command->format == CVSCONF_FORMAT_JSON ? results_write_json : results_write_text)(&handle->results, out);
}

cvsconf_status cvsconf_write_results(cvsconf_context *context, const cvsconf_results *results, cvsconf_format format,
                                     const cvsconf_sink *sink) {
    return api_write((Command){write_results, context, sink, format, .subject = results});
}

static void calibrate(const Command *command, Text *out) {
    const Config *config = require_judgeable(out->arena, command->context, command->subject, true);
    calibrate_thresholds(config, &command->context->options, command->path, out);
}

cvsconf_status cvsconf_calibrate(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                 const cvsconf_sink *sink) {
    return api_write((Command){calibrate, context, sink, .path = path, .subject = config});
}
