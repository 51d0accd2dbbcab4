/* The `gate` command: finds the configs, has their runs judged, and hands out the results. */
#include "commands/gate/gate.h"

#include <math.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/findings_report.h"
#include "commands/gate/output.h"
#include "load/load.h"
#include "load/operands.h"
#include "runs/judge/format.h"
#include "runs/judge/gate.h"
#include "training/limits/thresholds.h"

/* The findings that must be fixed before a config's runs can be judged. */

static bool in_threshold_file(const Finding *finding) {
    return finding->place.source->role == SOURCE_THRESHOLDS;
}

/* Calibrating replaces the threshold file, so it need only be JSON. */
static bool is_about_old_thresholds(const Finding *finding) {
    if (in_threshold_file(finding))
        return finding->place.pointer[0] != '\0' || finding->rule == &RULE_WRONG_TYPE;
    return finding->rule == &RULE_THRESHOLD_FILE || finding->rule == &RULE_THRESHOLD_GPU;
}

/* Of a cluster file, only the hosts are needed to read logs; its keys for logging in are not. */
static bool is_about_logging_in(const Finding *finding) {
    return finding->place.source->role == SOURCE_CLUSTER && finding->rule == &RULE_MISSING_KEY;
}

static bool is_blocking(const Config *config, const Finding *finding, bool listed, bool calibrating) {
    if (is_about_logging_in(finding) || (calibrating && is_about_old_thresholds(finding)))
        return false;
    if (listed && finding->severity == CVSCONF_ERROR && !finding->at_launch)
        return true;
    if (!finding->makes_unusable)
        return false;
    return !in_threshold_file(finding) ||
           (!calibrating && config->training->common && !is_off(config->training->common->enforce_thresholds));
}

BlockingFindings blocking_findings(Arena *arena, const Config *config, bool calibrating) {
    const Findings *findings = &config->findings;
    BlockingFindings blocking = {0};
    size_t next_listed = 0;
    for (size_t i = 0; i < findings->all_count; i++) {
        const Finding *finding = findings->all[i];
        const bool listed = next_listed < findings->count && findings->items[next_listed] == finding;
        next_listed += listed;
        if (is_blocking(config, finding, listed, calibrating))
            ARENA_PUSH(arena, blocking.items, blocking.count, finding);
    }
    return blocking;
}

/* One loaded config. */

struct cvsconf_results {
    Arena *arena;
    SiteResults site;
    bool incomplete;      /* a path could not be read, or held no config */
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

/* Fails the work unless the config's runs can be judged. The findings in the way go to `sink`. */
static void require_judgeable(Arena *arena, const Config *config, const cvsconf_sink *sink, bool calibrating) {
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

const Config *judgeable_config(Arena *arena, cvsconf_context *context, const cvsconf_config *handle, bool calibrating) {
    const Config *config = config_of_handle(arena, handle);
    require_judgeable(arena, config, &context->options.notices, calibrating);
    return config;
}

static void check_gate_options(Arena *arena, const Options *options) {
    if (options->max_regression.given && !options->baseline)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--max-regression needs --baseline, the logs of the run to compare with");
}

static cvsconf_results *handle_of_one(Arena *arena, const Config *config) {
    ConfigResults *only = arena_alloc(arena, sizeof *only);
    *only = (ConfigResults){.path = arena_string(arena, config->sources[SOURCE_CONFIG]->path)};
    cvsconf_results *handle = arena_alloc(arena, sizeof *handle);
    *handle = (cvsconf_results){arena, .site = {only, 1, .one_config = true}};
    return handle;
}

/* Reads and judges the logs of a config that was asked for alone. */
static cvsconf_results *gate_one(Arena *arena, const Config *config, const Options *options) {
    cvsconf_results *handle = handle_of_one(arena, config);
    const HeldConfig held = {.loaded = config};
    handle->site.configs->held = &held;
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
        const ConfigFacts *facts = config_facts_of(arena, config, NULL);
        *cell = cell_of_job(arena, config, job);
        judge_cell(facts, cell, supplied_metrics(arena, cell->metric_set, call));
        note_limits_of_other_job(arena, config, job, cell);
        add_limit_notes(arena, cell);
        Results *results = arena_alloc(arena, sizeof *results);
        *results = results_of(facts, cell, 1, NO_CHECKPOINT);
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
        check_gate_options(arena, &call->context->options);
    const Config *config = judgeable_config(arena, call->context, call->config, false);
    *call->results =
        call->supplied ? judge_supplied(arena, config, call) : gate_one(arena, config, &call->context->options);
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

/* The configs at some paths. */

typedef struct {
    Visitor visitor;
    cvsconf_context *context;
    const char *const *paths;
    size_t path_count;
    cvsconf_results **result;
    bool calibrating;

    Arena *arena;
    Options options;
    Arena *texts;          /* for the configs' files, until they are judged */
    Options *load_options; /* in `texts`, which refers to them until it ends */
    Bytes cluster;         /* in `texts`, once for all configs */
    cvsconf_results *handle;
    Map seen;           /* by real path */
    size_t passed_over; /* the bring-up configs in the folders */
} SiteCall;

typedef struct {
    SiteCall *call;
    const Config *config;
} JudgeableCheck;

static void add_entry(SiteCall *call, const char *path, const HeldConfig *held, const char *why_not) {
    SiteResults *site = &call->handle->site;
    const ConfigResults entry = {
        .path = arena_string(call->arena, path), .held = held, .why_not = arena_string_or_null(call->arena, why_not)};
    ARENA_PUSH(call->arena, site->configs, site->count, entry);
}

static void note_unreadable(Visitor *visitor, const char *path, const char *message) {
    SiteCall *call = (SiteCall *)visitor;
    if (call->calibrating)
        arena_fail(call->arena, CVSCONF_READ_FAILED, "%s; nothing was written", message);
    add_entry(call, path, NULL, message);
    call->handle->incomplete = true;
    Text notice = text_for_people(call->arena, &call->options.notices);
    text_line(&notice, "cvsconf: %s", message);
    text_flush(&notice);
}

static void ignore_skipped(Visitor *visitor, const char *path, const char *kind) {
    (void)visitor, (void)path, (void)kind;
}

static void check_judgeable(Arena *arena, void *data) {
    const JudgeableCheck *check = data;
    require_judgeable(arena, check->config, &check->call->options.notices, check->call->calibrating);
}

/* Why the config's runs cannot be judged, or NULL. A report is read without stderr, so this names the first error. */
static const char *why_not_judgeable(SiteCall *call, Arena *arena, const Config *config) {
    const cvsconf_status status = arena_try(arena, check_judgeable, &(JudgeableCheck){call, config});
    if (status == CVSCONF_OK)
        return NULL;
    const char *why = arena_failure(arena);
    if (status != CVSCONF_BAD_INPUT && status != CVSCONF_UNSUPPORTED)
        arena_fail(arena, status, "%s", why);
    const BlockingFindings blocking = blocking_findings(arena, config, call->calibrating);
    if (status == CVSCONF_UNSUPPORTED || blocking.count == 0)
        return why;
    const Finding *first = blocking.items[0];
    return arena_format(arena, "%zu error%s must be fixed first. In %s: %s", blocking.count, plural(blocking.count),
                        path_name(first->place.source->path), first->message);
}

/* `validate` also visits a faulty file that is plainly no training config. That has no run to judge. */
static bool stands_for_a_run(const Load *load) {
    const FileKind kind = load->identity.kind;
    if (kind == FILE_THRESHOLDS || kind == FILE_CLUSTER)
        return false;
    return !load->training_only || (kind != FILE_UNCHECKED_CONFIG && kind != FILE_YAML);
}

/* A load takes many times the memory of its files. It is made anew from the same bytes, so its checks still hold. */
typedef struct {
    HeldConfig held;
    Options *options;
    InputFile files[SOURCE_ROLES];
    bool resolve_only;
} HeldFiles;

static const Config *load_held_files(Arena *arena, const HeldConfig *held) {
    const HeldFiles *kept = (const HeldFiles *)held;
    Load load = {.resolve_only = kept->resolve_only};
    memcpy(load.files, kept->files, sizeof load.files);
    return load_config(arena, kept->options, &load);
}

static const HeldConfig *hold_files(SiteCall *call, const Config *visited) {
    HeldFiles *kept = arena_alloc(call->texts, sizeof *kept);
    /* A check can be what has the config read once more, without assumptions. */
    *kept = (HeldFiles){
        {.load = load_held_files}, call->load_options, .resolve_only = !visited->findings.silenced_an_assumption};
    for (SourceRole role = 0; role < SOURCE_ROLES; role++) {
        const Source *source = visited->sources[role];
        if (!source)
            continue;
        const Bytes bytes =
            same_bytes(call->cluster, source->stored) ? call->cluster : bytes_copy(call->texts, source->stored);
        kept->files[role] =
            (InputFile){arena_string(call->texts, source->path), {bytes, .too_large = source->too_large}};
        if (role == SOURCE_CLUSTER)
            call->cluster = bytes;
    }
    return &kept->held;
}

static void add_config(Visitor *visitor, Arena *arena, const Load *load, const Config *config) {
    SiteCall *call = (SiteCall *)visitor;
    const InputFile *input = &load->files[SOURCE_CONFIG];
    /* By its folder's real path: two links to one file can each have their own name and threshold file. */
    const char *folder = file_real_path(arena, path_join(arena, path_folder(arena, input->path), "."));
    void **seen = map_slot(call->arena, &call->seen, str_concat(call->arena, folder, "/", path_name(input->path)));
    if (*seen || !stands_for_a_run(load))
        return;
    *seen = call;
    if (load->training_only && load->identity.suite && !load->identity.suite->training) {
        call->passed_over++;
        return;
    }
    const char *why_not = why_not_judgeable(call, arena, config);
    add_entry(call, input->path, why_not && !call->calibrating ? NULL : hold_files(call, config), why_not);
}

static void find_configs(Arena *arena, SiteCall *call) {
    call->visitor = (Visitor){add_config, ignore_skipped, .fail = note_unreadable};
    call->arena = arena;
    call->texts = arena_child(arena);
    call->load_options = memcpy(arena_alloc(call->texts, sizeof(Options)), &call->options, sizeof(Options));
    call->handle = arena_alloc(arena, sizeof *call->handle);
    call->handle->arena = arena;
    visit_configs(call->texts, call->load_options, call->paths, call->path_count, &call->visitor);
    const char *others = arena_format(arena, "passed over %zu bring-up config%s, as only training runs can be judged",
                                      call->passed_over, plural(call->passed_over));
    if (call->handle->site.count == 0) {
        note_unreadable(&call->visitor, call->paths[0],
                        str_concat(arena, "found no training config to judge", call->passed_over ? "; " : "",
                                   call->passed_over ? others : ""));
    } else if (call->passed_over) {
        Text notice = text_for_people(arena, &call->options.notices);
        text_line(&notice, "note: %s", others);
        text_flush(&notice);
    }
}

SiteResults site_to_calibrate(Arena *arena, const Options *options, PathList paths) {
    SiteCall *call =
        &(SiteCall){.paths = paths.items, .path_count = paths.count, .calibrating = true, .options = *options};
    call->options.changed = call->options.fix = call->options.diff = false;
    find_configs(arena, call);
    return call->handle->site;
}

static cvsconf_results *gate_several(Arena *arena, SiteCall *call) {
    find_configs(arena, call);
    gate_site(arena, &call->handle->site, &call->options);
    arena_drop(call->texts);
    return call->handle;
}

static cvsconf_results *gate_file(Arena *arena, SiteCall *call) {
    Load load = load_from_path(arena, arena_string(arena, call->paths[0]));
    const Config *config = load_config(arena, &call->options, &load);
    require_judgeable(arena, config, &call->options.notices, false);
    return gate_one(arena, config, &call->options);
}

static void gate_paths(Arena *arena, void *data) {
    SiteCall *call = data;
    require_argument(arena, call->result, "the place for the result");
    require_paths(arena, call->paths, call->path_count);
    call->options = call->context->options;
    call->options.changed = false;
    check_gate_options(arena, &call->options);
    const bool one_file = call->path_count == 1 && (str_equal(call->paths[0], "-") || !file_is_folder(call->paths[0]));
    *call->result = one_file ? gate_file(arena, call) : gate_several(arena, call);
}

cvsconf_status cvsconf_gate_paths(cvsconf_context *context, const char *const *paths, size_t count,
                                  cvsconf_results **results) {
    if (results)
        *results = NULL;
    SiteCall call = {.context = context, .paths = paths, .path_count = count, .result = results};
    return call_run(context, gate_paths, &call, true);
}

/* The results handle. */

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
