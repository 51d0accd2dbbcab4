#include "commands/gate/output.h"

#include <math.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/findings_report.h"
#include "commands/gate/gate.h"
#include "load/load.h"
#include "runs/judge/blocking.h"
#include "runs/judge/format.h"
#include "runs/judge/gate.h"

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

void api_require_judgeable(Arena *arena, const Config *config, const cvsconf_sink *sink, bool calibrating) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    if (!config->suite && config->valid)
        require_loaded(arena, config);
    if (config->suite && !is_training(config))
        arena_fail(arena, CVSCONF_UNSUPPORTED, "%s is for the %s suite, and only training runs can be judged", path,
                   config->suite->name);
    if (config->suite && !config->suite->training->logs)
        arena_fail(arena, CVSCONF_UNSUPPORTED, "%s is a %s config: judging its runs is not supported", path,
                   config->suite->name);
    const BlockingFindings blocking = blocking_findings(arena, config, calibrating);
    Text notices = text_for_people(arena, sink);
    for (size_t i = 0; i < blocking.count && i < LIMIT_PRINTED_FINDINGS; i++)
        write_finding(blocking.items[i], &notices);
    text_flush(&notices);
    if (blocking.count > 0 || !config->suite || config->training->sweep->run_count == 0)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s has errors that must be fixed first",
                   blocking.count > 0 ? blocking.items[0]->place.source->path : path);
}

const Config *api_judgeable_config(Arena *arena, cvsconf_context *context, const cvsconf_config *handle,
                                   bool calibrating) {
    const Config *config = config_of_handle(arena, handle);
    api_require_judgeable(arena, config, &context->options.notices, calibrating);
    return config;
}

void api_check_gate_options(Arena *arena, const Options *options) {
    if (options->max_regression.given && !options->baseline)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--max-regression needs --baseline, the logs of the run to compare with");
}

static cvsconf_results *handle_of_one(Arena *arena, const Config *config) {
    ConfigResults *only = arena_alloc(arena, sizeof *only);
    *only = (ConfigResults){config->sources[SOURCE_CONFIG]->path, .config = config};
    cvsconf_results *handle = arena_alloc(arena, sizeof *handle);
    *handle = (cvsconf_results){arena, .site = {only, 1, .one_config = true}};
    return handle;
}

cvsconf_results *api_gate_one(Arena *arena, const Config *config, const Options *options) {
    cvsconf_results *handle = handle_of_one(arena, config);
    gate_site(arena, &handle->site, options);
    return handle;
}

static Measurement supplied_metrics(Arena *arena, const MetricSet *set, const GateCall *call) {
    Measurement measured = measurement_new();
    for (size_t i = 0; i < call->count; i++) {
        require_argument(arena, call->names && call->values ? call->names[i] : NULL, "a metric");
        const Metric *metric = metric_named(set, call->names[i]);
        if (!metric)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no metric %s", quoted(arena, call->names[i]));
        measured.metrics[metric_index(set, metric)] = call->values[i];
        if (!isfinite(call->values[i])) {
            measured = measurement_new();
            measured.failure =
                (Failure){FAILURE_NOT_FINITE, .message = str_concat(arena, metric->name, " is NaN or infinite", "")};
            break;
        }
    }
    return measured;
}

static cvsconf_results *judge_supplied(Arena *arena, const Config *config, const GateCall *call) {
    require_argument(arena, call->cell, "the cell's key");
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->sweep->run_count;
         job++) {
        if (!str_equal(job->cell->key, call->cell))
            continue;
        CellResult *cell = arena_alloc(arena, sizeof *cell);
        *cell = judge_cell(config, job, supplied_metrics(arena, config->suite->training->logs->metrics, call));
        note_limits_of_other_job(arena, config, cell);
        Results *results = arena_alloc(arena, sizeof *results);
        *results = results_of(config, cell, 1, NO_CHECKPOINT);
        cvsconf_results *handle = handle_of_one(arena, config);
        handle->site.configs->results = results;
        handle->site.passed = results->passed;
        return handle;
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the config runs no cell %s", quoted(arena, call->cell));
}

static void run_gate(Arena *arena, void *data) {
    const GateCall *call = data;
    require_argument(arena, call->results, "the place for the result");
    if (!call->supplied)
        api_check_gate_options(arena, &call->context->options);
    const Config *config = api_judgeable_config(arena, call->context, call->config, false);
    *call->results =
        call->supplied ? judge_supplied(arena, config, call) : api_gate_one(arena, config, &call->context->options);
}

static cvsconf_status start_gate(GateCall call) {
    if (call.results)
        *call.results = NULL;
    return call_run(call.context, run_gate, &call, true);
}

cvsconf_status cvsconf_gate(cvsconf_context *context, const cvsconf_config *config, cvsconf_results **results) {
    return start_gate((GateCall){context, config, .results = results});
}

cvsconf_status cvsconf_judge(cvsconf_context *context, const cvsconf_config *config, const char *cell,
                             const char *const *names, const double *values, size_t count, cvsconf_results **results) {
    return start_gate((GateCall){.context = context,
                                 .config = config,
                                 .results = results,
                                 .supplied = true,
                                 .cell = cell,
                                 .names = names,
                                 .values = values,
                                 .count = count});
}

void cvsconf_results_free(cvsconf_results *results) {
    if (results)
        arena_free(results->arena);
}

bool cvsconf_results_passed(const cvsconf_results *results) {
    return results && results->site.passed;
}

bool cvsconf_results_complete(const cvsconf_results *results) {
    return results && !results->incomplete;
}

static void write_as(const cvsconf_results *handle, cvsconf_format format, Text *out) {
    static void (*const writers[])(const SiteResults *, Text *) = {[CVSCONF_FORMAT_TEXT] = results_write_text,
                                                                   [CVSCONF_FORMAT_JSON] = results_write_json,
                                                                   [CVSCONF_FORMAT_JUNIT] = results_write_junit,
                                                                   [CVSCONF_FORMAT_MARKDOWN] = results_write_markdown,
                                                                   [CVSCONF_FORMAT_HTML] = results_write_html};
    if ((size_t)format >= COUNT_OF(writers) || !writers[format])
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "the format must be text, JSON, JUnit, Markdown or HTML");
    writers[format](&handle->site, out);
}

static void write_results(const WriteCall *call, Text *out) {
    const cvsconf_results *handle = call->subject;
    require_argument(out->arena, handle, "the results");
    secrets_inherit(out->arena, handle->arena);
    write_as(handle, call->format, out);
}

cvsconf_status cvsconf_write_results(cvsconf_context *context, const cvsconf_results *results, cvsconf_format format,
                                     const cvsconf_sink *sink) {
    return call_write((WriteCall){write_results, context, sink, format, .subject = results});
}

cvsconf_status cvsconf_results_tree(cvsconf_context *context, cvsconf_results *results, const cvsconf_value **tree) {
    if (!results)
        return call_refuse_null(context);
    return call_tree((WriteCall){write_results, context, .subject = results}, results->arena, &results->tree, tree);
}
