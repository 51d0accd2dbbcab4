#include "results/job_log.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
#include "results/compression.h"
#include "results/missing_log.h"
#include "results/node_logs.h"
#include "results/secrets.h"

/* Looking around lists a folder with an entry for each cell, so doing it for every cell would take quadratic time. */
enum { CELLS_WITH_HINTS = 100 };

const char *log_dir_in_effect(Arena *arena, const Config *config, const Options *options) {
    return options->logs ? options->logs : config->suite->logs->log_dir(arena, config);
}

const char *job_log_path(Arena *arena, const Config *config, const Job *job, int64_t node) {
    const LogFormat *logs = config->suite->logs;
    return logs->node_log(arena, logs->job_folder(arena, job, logs->log_dir(arena, config)), node);
}

const char *training_log_of_node(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training.log", folder, (long long)node);
}

int64_t node_of_folder(const char *folder) {
    const char *name = path_name(folder);
    int64_t node;
    const bool numbered = str_starts(name, NODE_FOLDER) && parse_digits(name + strlen(NODE_FOLDER), &node);
    return numbered && node < LIMIT_NODES ? node : NO_NODE;
}

static int64_t nodes_on_disk(Arena *arena, const char *folder) {
    const Folder listing = folder_read(arena, folder);
    int64_t last = 0;
    for (size_t i = 0; i < listing.count; i++) {
        const int64_t node = node_of_folder(listing.entries[i].name);
        last = node > last ? node : last;
    }
    return last + 1;
}

static double number_or_zero(const Value *value) {
    return usable(value) ? value->number : 0;
}

static TargetMetric target_metric(const Value *name) {
    if (!usable(name) || str_equal(name->text, "auto"))
        return TARGET_AUTO;
    return str_equal(name->text, "eval_loss") ? TARGET_EVAL_LOSS : TARGET_TRAIN_LOSS;
}

static const LogGrammar *grammar_of(Arena *arena, const Config *config, const Job *job) {
    const LogFormat *format = config->suite->logs;
    if (!format->adapt_grammar)
        return format->grammar(job);
    LogGrammar *adapted = arena_alloc(arena, sizeof *adapted);
    *adapted = *format->grammar(job);
    format->adapt_grammar(arena, config, adapted);
    return adapted;
}

static RunSettings *settings_of(Arena *arena, const Config *config, const Job *job, int64_t nodes, int64_t steps) {
    const Common *common = config->common;
    RunSettings *settings = arena_alloc(arena, sizeof *settings);
    *settings = (RunSettings){
        .steps = steps ? steps : config->suite->logs->default_steps,
        .nodes = nodes,
        .gpus = job_gpus(config, job, nodes),
        .global_batch = job->global_batch,
        .sequence = job->sequence,
        .sample_every = value_integer(common->loss_curve.sample_every),
        .target_metric = target_metric(common->convergence.target_metric),
        .target_loss = number_or_zero(common->convergence.target_value),
        .baseline_tokens_per_second = number_or_zero(common->scaling_baseline.tokens_per_sec_total),
        .baseline_nodes = value_integer(common->scaling_baseline.num_nodes),
    };
    VALUE_EACH (milestone, common->loss_curve.milestone_steps)
        ARENA_PUSH(arena, settings->milestones, settings->milestone_count, value_integer(milestone));
    return settings;
}

static NodeLogs node_logs_of(Arena *arena, const Config *config, const Options *options, const Job *job,
                             const char *folder, int64_t steps) {
    const LogFormat *format = config->suite->logs;
    const int64_t nodes = config->nodes ? config->nodes : nodes_on_disk(arena, folder);
    NodeLog *logs = arena_array(arena, (size_t)nodes, sizeof *logs);
    /* Of a cluster with another number of hosts, it is not known which took part. */
    const JsonNode *host = config->cluster.nodes == nodes ? json_first(config->cluster.hosts) : NULL;
    for (int64_t node = 0; node < nodes; node++, host = host ? host->next : NULL)
        logs[node] = (NodeLog){format->node_log(arena, folder, node), node, host ? host->key : NULL};
    return (NodeLogs){.logs = logs,
                      .count = (size_t)nodes,
                      .with_figures = format->figures_on_last_node ? (size_t)nodes - 1 : 0,
                      .every_log_is_whole = format->every_log_is_whole,
                      .grammar = grammar_of(arena, config, job),
                      .settings = settings_of(arena, config, job, nodes, steps),
                      .folder = folder,
                      .job = job,
                      .hardware = &config->hardware,
                      .notices = &options->notices};
}

Log job_log_read(Arena *arena, const Config *config, const Options *options, const Job *job, const char *folder,
                 int64_t steps) {
    const NodeLogs run = node_logs_of(arena, config, options, job, folder, steps);
    return read_node_logs(arena, &run);
}

/* What lies on disk that the config does not expect, or NULL. */
static const char *folder_hint(Arena *arena, const Measurement *measured, const char *log_dir) {
    const Failure *failure = &measured->failure;
    if (failure->kind == FAILURE_NO_LOG && !file_exists(failure->file) && !compressed_log_hint(arena, failure->file))
        return nearby_logs_hint(arena, failure->file, log_dir);
    const int64_t on_disk = failure->kind == FAILURE_ENDED_EARLY ? nodes_on_disk(arena, measured->folder) : 0;
    return on_disk > measured->nodes ? arena_format(arena, "the job's folder has logs of %lld nodes, not of %lld",
                                                    (long long)on_disk, (long long)measured->nodes)
                                     : NULL;
}

static Measurement measure_job(Arena *arena, Arena *scratch, const Config *config, const Options *options,
                               const Job *job, const char *log_dir) {
    const char *folder = config->suite->logs->job_folder(scratch, job, log_dir);
    NodeLogs run = node_logs_of(scratch, config, options, job, folder, job->steps);
    run.scratch = scratch;
    Measurement measured = measure_node_logs(arena, &run);
    const char *hint = job - config->jobs < CELLS_WITH_HINTS ? folder_hint(scratch, &measured, log_dir) : NULL;
    if (hint)
        measured.failure.message = str_concat(arena, measured.failure.message, "; ", hint);
    arena_clear(scratch);
    return measured;
}

/* Its name is NULL unless the smoke test ran and failed. */
static Cause smoke_test_cause(Arena *arena, Arena *scratch, const Config *config, const Options *options,
                              const char *log_dir) {
    const size_t index = config->sweep->run_count;
    if (!config->suite->logs->reads_smoke_log || index >= config->job_count || config->jobs[index].kind != JOB_SMOKE)
        return (Cause){0};
    const Failure failure = measure_job(arena, scratch, config, options, &config->jobs[index], log_dir).failure;
    if (failure.kind == FAILURE_OTHER_JOB || (failure.kind == FAILURE_NO_LOG && !failure.cause.evidence.text))
        return (Cause){0};
    Cause cause = failure.cause;
    cause.of_smoke_test = true;
    return cause;
}

Measurement *measure_cells(Arena *arena, const Config *config, const Options *options) {
    const char *log_dir = log_dir_in_effect(arena, config, options);
    Arena *scratch = arena_child(arena);
    Measurement *cells = arena_array(arena, config->sweep->run_count, sizeof *cells);
    Cause smoke = {0};
    bool smoke_is_read = false;
    for (size_t i = 0; i < config->sweep->run_count; i++) {
        cells[i] = measure_job(arena, scratch, config, options, &config->jobs[i], log_dir);
        if (cells[i].failure.kind != FAILURE_NO_LOG || cells[i].logs_searched > 0)
            continue;
        if (!smoke_is_read)
            smoke = smoke_test_cause(arena, scratch, config, options, log_dir);
        smoke_is_read = true;
        if (smoke.name) {
            cells[i].failure.cause = smoke;
            cells[i].failure.message = str_concat(arena, cells[i].failure.message, "; the smoke test failed", "");
        }
    }
    for (size_t i = 0; i < config->sweep->run_count; i++)
        failure_hide_secrets(arena, config, &cells[i].failure);
    return cells;
}
