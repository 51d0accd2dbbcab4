#include "results/job_log.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"

const char *log_dir_in_effect(Arena *arena, const Config *config, const Options *options) {
    return options->logs ? options->logs : config->suite->logs->log_dir(arena, config);
}

static int64_t nodes_on_disk(Arena *arena, const char *folder) {
    const Folder listing = folder_read(arena, folder);
    int64_t nodes = 1, index;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (str_starts(name, NODE_FOLDER) && parse_digits(name + strlen(NODE_FOLDER), &index) && index < LIMIT_NODES &&
            index >= nodes)
            nodes = index + 1;
    }
    return nodes;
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

Log job_log_read(Arena *arena, const Config *config, const Options *options, const Job *job, const char *folder,
                 int64_t steps) {
    const LogFormat *format = config->suite->logs;
    const int64_t nodes = config->nodes ? config->nodes : nodes_on_disk(arena, folder);
    const char *path = format->node_log(arena, folder, format->figures_on_last_node ? nodes - 1 : 0);
    return log_read(arena, path, grammar_of(arena, config, job), settings_of(arena, config, job, nodes, steps),
                    &options->notices);
}
