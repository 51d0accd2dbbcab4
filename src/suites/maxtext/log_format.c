#include "suites/maxtext/log_format.h"

#include <math.h>

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"
#include "suites/maxtext/log_errors.h"
#include "suites/maxtext/log_grammar.h"
#include "suites/maxtext/log_trainer.h"
#include "suites/maxtext/maxtext.h"
#include "suites/maxtext/metrics.h"

static const LogGrammar *grammar(const Job *job) {
    (void)job;
    return &MAXTEXT_GRAMMAR;
}

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, maxtext_fields(config)->paths.log_dir->text);
}

static const char *model_label(const Job *job) {
    const MaxTextParams *params = ((const MaxTextJob *)job->detail)->params;
    const Value *base = params->maxtext_config.model_name, *own = training_of(job)->model_name;
    const char *const labels[] = {own == base ? NULL : value_string(own), value_string(params->model_id),
                                  value_string(base)};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (labels[i] && labels[i][0])
            return labels[i];
    }
    return "model";
}

static const char *job_tag(Arena *arena, const Job *job) {
    if (job->kind != JOB_CELL)
        return job->kind == JOB_SMOKE ? "SMOKE" : "CKPT";
    Text tag = text_new(arena);
    for (const char *key = job->cell->key, *at = key; *at; at++) {
        if (is_alphanumeric(*at) && tag.size && !is_alphanumeric(at[-1]))
            text_add_char(&tag, '_');
        if (is_alphanumeric(*at))
            text_add_char(&tag, *at);
    }
    return tag.size ? text_string(&tag) : "default";
}

static const char *folder_in_log_dir(Arena *arena, const Job *job) {
    return arena_format(arena, "jaxmaxtext/%s/%s", model_label(job), job_tag(arena, job));
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return path_join(arena, log_dir, folder_in_log_dir(arena, job));
}

static const char *node_log(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training_node%lld.log", folder, (long long)node,
                        (long long)node);
}

static const char *job_label(Arena *arena, const Job *job) {
    return job->cell ? quoted(arena, job->cell->key) : job_title(job);
}

static void warn(Arena *arena, const Config *config, Text *notices) {
    Map first_jobs = {0};
    maxtext_warn_of_patterns(arena, config, notices);
    for (size_t i = 0; i < config->job_count; i++) {
        Job *job = &config->jobs[i];
        const char *folder = folder_in_log_dir(arena, job);
        const Job *first = map_get(&first_jobs, folder);
        if (first)
            text_line(notices, "cvsconf: warning: %s and %s both write to %s, so one overwrites the other's logs",
                      job_label(arena, first), job_label(arena, job), quoted(arena, folder));
        else
            *map_slot(arena, &first_jobs, folder) = job;
    }
}

static void only_record_rising_loss(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)config;
    if (measured->metrics[METRIC_LOSS_DECREASED] != 0)
        return;
    spec->kind = KIND_INFO;
    spec->warning = "ends with a loss that is not below its first, so loss_decreased is only recorded; this may not "
                    "be a good run";
}

/* The few steps that make the difference are far from the rest, so no limit would suit both readings. */
static void only_record_disputed_time(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    if (!measured->cvs || !measured->cvs->averages_other_steps)
        return;
    const int shown = isnan(measured->metrics[METRIC_TFLOPS]) ? METRIC_TOKENS_PER_GPU : METRIC_TFLOPS;
    const char *unit = MAXTEXT_METRICS.metrics[shown].unit;
    spec->kind = KIND_INFO;
    spec->warning = arena_format(config->arena,
                                 "gives %s in its steady steps, but CVS would average the last 10 steps and get %s, so "
                                 "step_time_seconds is only recorded; run 13 steps or more, with no eval among the "
                                 "last 12",
                                 figure_text(config->arena, measured->metrics[shown], unit),
                                 figure_text(config->arena, measured->cvs->metrics[shown], unit));
}

static const CalibrationRow CALIBRATION[] = {
    {METRIC_TFLOPS, .kind = KIND_MIN, .covers_cvs_reading = true},
    {METRIC_TOKENS_PER_GPU, .kind = KIND_MIN, .covers_cvs_reading = true},
    {METRIC_FINAL_LOSS, .kind = KIND_MAX},
    {METRIC_LOSS_DECREASED, .kind = KIND_MIN, .without_margin = true, .adjust = only_record_rising_loss},
    {METRIC_STEP_SECONDS, .kind = KIND_MAX, .adjust = only_record_disputed_time},
    {METRIC_SCALING, .kind = KIND_INFO},
};

const LogFormat MAXTEXT_LOGS = {
    .metrics = &MAXTEXT_METRICS,
    .grammar = grammar,
    .adapt_grammar = maxtext_apply_patterns,
    .default_steps = 30,
    .warn = warn,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = node_log,
    .every_log_is_whole = true,
    .slope_must_be_below = true,
    .trainers = &MAXTEXT_TRAINER,
    .trainer_count = 1,
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
    .info_has_value = true,
    .judge_checkpoint = maxtext_judge_checkpoint,
};
