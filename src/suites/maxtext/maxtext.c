#include "suites/maxtext/maxtext.h"

#include "base/str.h"
#include "suites/maxtext/known_keys.h"
#include "suites/maxtext/logs.h"
#include "suites/maxtext/metrics.h"
#include "suites/maxtext/migrate.h"
#include "suites/maxtext/sweep_format.h"
#include "training/jobs/checks.h"

#define NAME "jaxmaxtext"

static const char *backend(const Config *config) {
    (void)config;
    return "maxtext";
}

/* The precisions are those that a cell's key can name. "default" is no model, but the shape that the config gives. */
static void add_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    const unsigned precisions = gpu->cvs_commit ? 0 : BF16 | FP8;
    for (char *rest = arena_string(arena, maxtext_choices(SETTING_MODEL_NAME)), *name;
         (name = str_split(&rest, ','));) {
        if (!str_equal(name, "default"))
            ARENA_PUSH(arena, models->items, models->count, ((KnownModel){"maxtext", name, .precisions = precisions}));
    }
}

static const Check *const CHECKS[] = {&CHECK_MAXTEXT_BLOCKS,
                                      &CHECK_MAXTEXT_PATHS,
                                      &CHECK_MAXTEXT_VALUES,
                                      &CHECK_MAXTEXT_SETTINGS,
                                      &CHECK_MAXTEXT_CONFLICTS,
                                      &CHECK_MAXTEXT_STEPS,
                                      &CHECK_MAXTEXT_LOG_FOLDERS,
                                      &CHECK_ERROR_PATTERNS,
                                      &CHECK_MESH,
                                      &CHECK_EVAL,
                                      &CHECK_MEMORY,
                                      &CHECK_MAXTEXT_MEMORY,
                                      &CHECK_JAX_START,
                                      &CHECK_XLA,
                                      &CHECK_MAXTEXT_VARIABLES,
                                      NULL};

static const Converter CONVERTERS[] = {{AUGUST_FORMAT, maxtext_convert_august}, {0}};

static const TrainingSuite TRAINING = {
    .recognition = &MAXTEXT_RECOGNITION,
    .metrics = &MAXTEXT_METRICS,
    .resolve = maxtext_resolve,
    .loads_unknown_runs = true,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .single_runs_on_each_node = true,
    .logs = &MAXTEXT_LOGS,
    .backend = backend,
    .add_models = add_models,
    .sweep_format = &MAXTEXT_SWEEP_FORMAT,
    .site_values = &MAXTEXT_SITE_VALUES,
    .converters = CONVERTERS,
    .usual_key = maxtext_usual_key,
};

const Suite MAXTEXT_SUITE = {
    .name = NAME,
    .run_names = STRINGS(NAME "_single", NAME "_distributed"),
    .root = &MAXTEXT_ROOT,
    .checks = CHECKS,
    .training = &TRAINING,
    .image_example = "\"rocm/jax-training:TAG\"",
    .drops_nested_comments = true,
    .null_is_absent = true,
    .changeme_refused_in = STRINGS("/container/env/", "/train_params/xla_flags/"),
    .drop_unused = maxtext_settle_blanks,
    .write_json = maxtext_write_json,
    .write_text = maxtext_write_text,
};
