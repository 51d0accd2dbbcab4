#include "suites/megatron/megatron.h"

#include "base/str.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/logs.h"
#include "suites/megatron/metrics.h"
#include "suites/megatron/migrate.h"
#include "suites/megatron/recipes.h"
#include "suites/megatron/sweep_format.h"
#include "training/container/container.h"
#include "training/container/runtime_checks.h"
#include "training/jobs/checks.h"
#include "training/training.h"

Backend megatron_backend(const Config *config) {
    const Value *image = config->training->common->container.image;
    const char *name = usable(image) ? image->text : config->training->assumed_backend;
    if (!name)
        return BACKEND_UNKNOWN;
    return str_contains_any_case(name, "primus") ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
}

static const char *backend(const Config *config) {
    static const char *const names[] = {
        [BACKEND_UNKNOWN] = "unknown", [BACKEND_MEGATRON_LM] = "megatron-lm", [BACKEND_PRIMUS] = "primus"};
    return names[megatron_backend(config)];
}

static void add_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    add_script_models(arena, gpu, models);
    add_recipe_models(arena, gpu, models);
}

static const Check *const CHECKS[] = {
    /* One on a line, in the order in which they run. */
    &CHECK_MODE_BY_NAME,
    &CHECK_MEGATRON_ENV,
    &CHECK_MEGATRON_CHECKPOINT,
    &CHECK_MEGATRON_CELLS,
    &CHECK_PRIMUS_ONLY,
    &CHECK_MEGATRON_PATHS,
    &CHECK_MASTER_OR_LOCALHOST,
    &CHECK_MASTER_IS_FIRST_HOST,
    &CHECK_MEGATRON_BROADCOM,
    &CHECK_MEGATRON_VARIABLES,
    &CHECK_JUDGING,
    &CHECK_MEGATRON_RESULTS,
    &CHECK_MEGATRON_TRAINER,
    &CHECK_MEGATRON_LM,
    &CHECK_PRIMUS_OVERRIDES,
    &CHECK_PRIMUS,
    &CHECK_MEGATRON_SHAPES,
    &CHECK_SPLITS,
    &CHECK_MEMORY,
    &CHECK_TORCH_DEBUG_COALESCED,
    NULL,
};

static const Converter CONVERTERS[] = {
    {AUGUST_FORMAT, megatron_convert_august},
    {NESTED_FORMAT, megatron_convert_nested},
    {0},
};

static const TrainingSuite TRAINING = {
    .recognition = &MEGATRON_RECOGNITION,
    .metrics = &MEGATRON_METRICS,
    .resolve = megatron_resolve,
    .logs = &MEGATRON_LOGS,
    .backend = backend,
    .backends = STRINGS("megatron-lm", "primus"),
    .add_models = add_models,
    .sweep_format = &MEGATRON_SWEEP_FORMAT,
    .site_values = &MEGATRON_SITE_VALUES,
    .converters = CONVERTERS,
    .usual_key = megatron_usual_key,
};

const Suite MEGATRON_SUITE = {
    .name = "megatron",
    .run_names = STRINGS("megatron_single", "megatron_distributed"),
    .root = &MEGATRON_ROOT,
    .checks = CHECKS,
    .training = &TRAINING,
    .drop_unused = drop_checkpoint_placeholders,
    .image_example = "\"rocm/primus:TAG\"",
    .placeholder_help = checkpoint_placeholder_help,
    .write_json = megatron_write_json,
    .write_text = megatron_write_text,
};
