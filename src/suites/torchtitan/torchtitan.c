#include "suites/torchtitan/torchtitan.h"

#include "suites/torchtitan/migrate.h"

#include "suites/torchtitan/checks.h"
#include "suites/torchtitan/logs.h"
#include "suites/torchtitan/metrics.h"
#include "training/container/container.h"
#include "training/container/runtime_checks.h"
#include "training/jobs/checks.h"
#include "training/training.h"

/* Every precision trains in BF16. */
static void add_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    const TitanModel *model;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        if (!model->missing)
            ARENA_PUSH(arena, models->items, models->count,
                       ((KnownModel){"torchtitan", model->name, .precisions = gpu->cvs_commit ? 0 : BF16}));
    }
}

/* clang-format off */
static const Check *const CHECKS[] = {
    /* One on a line, in the order in which they run. */
    &CHECK_MODE_BY_NAME,
    &CHECK_TITAN_CELLS,
    &CHECK_TITAN_MODEL,
    &CHECK_TITAN_SETTINGS,
    &CHECK_TITAN_STEPS,
    &CHECK_TITAN_DEGREES,
    &CHECK_SPLITS,
    &CHECK_MEMORY,
    &CHECK_JUDGING,
    &CHECK_TITAN_JUDGING,
    &CHECK_TITAN_PATHS,
    &CHECK_TITAN_CLUSTER_VARIABLES,
    &CHECK_TITAN_VARIABLES,
    &CHECK_MASTER,
    &CHECK_MASTER_IS_ANY_HOST,
    &CHECK_TORCH_DEBUG,
    NULL,
};
/* clang-format on */

static const Converter CONVERTERS[] = {
    {AUGUST_FORMAT, titan_convert_august},
    {NESTED_FORMAT, titan_convert_nested},
    {0},
};

static const TrainingSuite TRAINING = {
    .recognition = &TORCHTITAN_RECOGNITION,
    .metrics = &TORCHTITAN_METRICS,
    .resolve = titan_resolve,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .exports_own_network = true,
    .logs = &TORCHTITAN_LOGS,
    .add_models = add_models,
    .sweep_format = &TORCHTITAN_SWEEP_FORMAT,
    .site_values = &TORCHTITAN_SITE_VALUES,
    .converters = CONVERTERS,
    .usual_key = titan_usual_key,
};

const Suite TORCHTITAN_SUITE = {
    .name = "torchtitan",
    .run_names = STRINGS("torchtitan_single", "torchtitan_distributed"),
    .root = &TORCHTITAN_ROOT,
    .checks = CHECKS,
    .training = &TRAINING,
    .write_json = titan_write_json,
    .write_text = titan_write_text,
    .drop_unused = drop_unfilled_checkpoint,
    .image_example = "\"rocm/primus:TAG\"",
};
