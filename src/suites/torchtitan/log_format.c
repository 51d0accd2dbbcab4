#include "suites/torchtitan/log_format.h"

#include "base/path.h"
#include "base/str.h"
#include "container/folders.h"
#include "container/shell.h"
#include "suites/torchtitan/log_grammar.h"
#include "suites/torchtitan/metrics.h"
#include "suites/torchtitan/torchtitan.h"

static const LogGrammar *grammar(const Job *job) {
    (void)job;
    return &TORCHTITAN_GRAMMAR;
}

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, titan_fields(config)->paths.log_dir)->text);
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return path_join(arena, log_dir, str_concat(arena, TORCHTITAN_TRAINER.folder, job_id(arena, job), ""));
}

/* No run could fail a limit of all the GPU's memory. */
static void drop_limit_of_all_memory(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)measured;
    if (config->gpu && spec->limit >= config->gpu->memory_gib)
        spec->kind = KIND_INFO;
}

/* The figure has two decimals, so that of a tiny model is 0. */
static void drop_floor_of_zero(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)config;
    (void)measured;
    if (spec->limit <= 0)
        spec->kind = KIND_INFO;
}

/* Not the loss: runs have no fixed seed. Only some versions of CVS have the optional figures. */
static const CalibrationRow CALIBRATION[] = {
    {TITAN_TOKENS_PER_SEC, .kind = KIND_MIN},
    {TITAN_MEM_USAGE_GB, .kind = KIND_MAX, .adjust = drop_limit_of_all_memory},
    {TITAN_TFLOPS, .kind = KIND_MIN, .optional = true, .adjust = drop_floor_of_zero},
    {TITAN_STEP_TIME_P50_MS, .kind = KIND_MAX, .optional = true},
    {TITAN_SCALING_EFFICIENCY_PCT, .kind = KIND_INFO, .optional = true},
};

const LogFormat TORCHTITAN_LOGS = {
    .metrics = &TORCHTITAN_METRICS,
    .grammar = grammar,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = training_log_of_node,
    .reads_smoke_log = true,
    .trainers = &TORCHTITAN_TRAINER,
    .trainer_count = 1,
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
};
