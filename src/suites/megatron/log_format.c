#include "suites/megatron/log_format.h"

#include "base/path.h"
#include "base/str.h"
#include "container/folders.h"
#include "container/shell.h"
#include "suites/megatron/log_grammar.h"
#include "suites/megatron/log_trainers.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/metrics.h"

static const LogGrammar *grammar(const Job *job) {
    return runs_on_primus(job) ? &PRIMUS_GRAMMAR : &MEGATRON_LM_GRAMMAR;
}

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, megatron_fields(config)->paths.log_dir)->text);
}

const char *megatron_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id) {
    return path_join(arena, log_dir, str_concat(arena, runs_on_primus(job) ? "primus" : "megatron", "-logs/", id));
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return megatron_log_folder(arena, job, log_dir, job_id(arena, job));
}

/* The figure is a share of the GPU's memory, so a limit of 1 or more could never fail. */
static void drop_limit_of_all_memory(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)config;
    (void)measured;
    if (spec->limit >= 1)
        spec->kind = KIND_INFO;
}

static const CalibrationRow CALIBRATION[] = {
    {THROUGHPUT_PER_GPU, .kind = KIND_MIN},
    {TOKENS_PER_GPU, .kind = KIND_MIN},
    {ELAPSED_TIME_PER_ITERATION, .kind = KIND_MAX},
    {MEM_USAGE, .kind = KIND_MAX, .optional = true, .adjust = drop_limit_of_all_memory},
    {SCALING_EFFICIENCY_PCT, .kind = KIND_INFO, .optional = true},
};

const LogFormat MEGATRON_LOGS = {
    .metrics = &MEGATRON_METRICS,
    .grammar = grammar,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = training_log_of_node,
    .figures_on_last_node = true,
    .reads_smoke_log = true,
    .trainers = MEGATRON_TRAINERS,
    .trainer_count = COUNT_OF(MEGATRON_TRAINERS),
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
    .judge_checkpoint = megatron_judge_checkpoint,
};
