/* The JAX MaxText suite: how its configs are recognised, how their cells are written, and the table of its parts. */
#include "base/limits.h"
#include "base/str.h"
#include "suites/maxtext/jobs.h"
#include "suites/maxtext/known_settings.h"
#include "suites/maxtext/logs.h"
#include "suites/maxtext/memory.h"
#include "suites/maxtext/migrate.h"
#include "suites/maxtext/plan.h"
#include "suites/maxtext/xla.h"
#include "training/container/image.h"
#include "training/jobs/checks.h"
#include "training/jobs/memory.h"
#include "training/jobs/site_values.h"
#include "training/jobs/sweep_format.h"
#include "training/recognition.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .framework = "jaxmaxtext", .models = {"/model/id", "/model/id"},
     .mode = "/training/distributed"},
    {NESTED_FORMAT, "CVS 0.1.0", .title = "JAX", .remark = "the jaxmaxtext suites have replaced the JAX ones",
     .marks = STRINGS("/config/coordinator_ip", "/config/xla_flags"), .models = NESTED_MODELS},
    {0},
};

static const Recognition RECOGNITION = {
    .title = "MaxText",
    .sure_key = "maxtext_config",
    .foreign_key = "model_name",
    .other_keys = STRINGS("/sweeps"),
    .older_formats = OLDER_FORMATS,
};

static long long first_count(const Value *own, int64_t of_cell) {
    if (given(own) && own->number >= 1 && own->number <= LIMIT_COUNT)
        return (long long)own->number;
    return of_cell;
}

/* A key can only say BF16 or FP8; without the part, another quantization stays as it is. */
static const char *precision_part(const Value *quantization) {
    const char *text = value_string(quantization);
    if (!text || !text[0])
        return ",PRECISION=BF16";
    return str_equal(text, "fp8") || str_equal(text, "nanoo_fp8") ? ",PRECISION=FP8" : "";
}

/* The key of a cell with maxtext_config's batch, precision and length. What that omits is taken from the first cell. */
static const char *usual_key(const Config *config) {
    const MaxTextSettings *own = &maxtext_fields(config)->train_params.maxtext_config;
    const Job *cell = config->training->sweep->run_count ? config->training->jobs : NULL;
    const Value *quantization = value_member(own->self, "quantization");
    const long long batch = first_count(own->per_device_batch_size, cell ? cell->micro_batch : 0);
    const long long length = first_count(own->max_target_length, cell ? cell->sequence : 0);
    return arena_format(config->arena, "BS=%lld%s%s", batch ? batch : 1,
                        precision_part(given(quantization) || !cell ? quantization : cell->from.precision),
                        length ? arena_format(config->arena, ",SL=%lld", length) : "");
}

/* Primus's README sends MaxText to rocm/jax-training. */
static bool lacks_trainer(Arena *arena, const char *image) {
    return str_ends(image_repository(arena, image), "rocm/primus") && !str_contains_any_case(image, "maxtext") &&
           !str_contains_any_case(image, "jax");
}

static const SiteValues SITE_VALUES = {
    .own_variables = (const char *const[]){"JAX_", "XLA_", "TF_", NULL},
    .distributed_keys = (const char *const[]){"container.env.JAX_COORDINATOR_PORT", NULL},
    .lacks_trainer = lacks_trainer,
    .decided_by_key = (const char *const[]){"per_device_batch_size", "max_target_length", "quantization", NULL},
    .source_of = job_setting,
};

/* Replaces the BS of a cell's key, and keeps its other parts as they are written. */
static const char *key_with_batch(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch) {
    (void)global_batch;
    Text key = text_new(arena);
    text_printf(&key, "BS=%lld", (long long)micro_batch);
    for (char *rest = arena_string(arena, job->cell->key), *part; (part = str_split(&rest, ','));) {
        if (!str_equal_any_case(str_trimmed(arena, arena_copy(arena, part, strcspn(part, "="))), "BS"))
            text_printf(&key, ",%s", part);
    }
    return text_string(&key);
}

static const Floor FLOORS[] = {
    {.metric = "training.tflops_per_sec_per_gpu"},
    {.metric = "training.tokens_per_sec_per_gpu"},
    {"training.final_loss", .spec = "{\"kind\": \"max\", \"value\": 15}"},
    {"training.loss_decreased", .spec = "{\"kind\": \"min\", \"value\": 1}"},
    {0},
};

static const SweepFormat SWEEP_FORMAT = {
    .cells = "/sweeps",
    .runs = "/runs",
    .mention = "/checkpoint_resume/sweep",
    .key_with_batch = key_with_batch,
    .settings = "/train_params/maxtext_config",
    .parts = {{"BS", .setting = "per_device_batch_size"},
              {"PRECISION", "quantization", .precisions = BF16 | FP8},
              {"SL", .setting = "max_target_length"}},
    .key_example = "BS=4,PRECISION=BF16,SL=8192",
    .free_keys = true,
    .empty_runs_mean_all = true,
    .floors = FLOORS,
    .coarse_token_floor = true,
};

#define NAME "jaxmaxtext"

static void resolve(Config *config) {
    maxtext_resolve_jobs(config);
    maxtext_resolve_memory(config);
}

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

extern const Check CHECK_MAXTEXT_BLOCKS, CHECK_MAXTEXT_PATHS, CHECK_MAXTEXT_VALUES, CHECK_MAXTEXT_SETTINGS,
    CHECK_MAXTEXT_CONFLICTS, CHECK_MAXTEXT_STEPS, CHECK_MESH, CHECK_EVAL, CHECK_JAX_START, CHECK_MAXTEXT_VARIABLES;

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

static const TrainingSuite TRAINING = {
    .recognition = &RECOGNITION,
    .metrics = &MAXTEXT_METRICS,
    .resolve = resolve,
    .loads_unknown_runs = true,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .single_runs_on_each_node = true,
    .logs = &MAXTEXT_LOGS,
    .backend = backend,
    .add_models = add_models,
    .sweep_format = &SWEEP_FORMAT,
    .site_values = &SITE_VALUES,
    .converters = MAXTEXT_CONVERTERS,
    .usual_key = usual_key,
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
