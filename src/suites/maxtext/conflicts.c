/* Settings that are each valid, and that MaxText refuses together. */
#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"

static const Rule RULE_PIPELINE_LAYERS = {
    .name = "pipeline-layers",
    .severity = CVSCONF_ERROR,
    .summary = "MaxText pipeline stages that do not divide the layers",
    .why = "Each stage takes the same number of layers. MaxText pipelines all of a model's layers, less the dense "
           "ones that DeepSeek V2 and V3 start with, unless pipeline_parallel_layers says otherwise.",
    .wrong = "\"model_name\": \"deepseek2-16b\", \"ici_pipeline_parallelism\": 4",
    .right = "\"model_name\": \"deepseek2-16b\", \"ici_pipeline_parallelism\": 2",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN}},
};

static void report_conflict(const Config *config, const Value *blamed, const char *fault, const char *help) {
    finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, blamed, "%s; MaxText e591f30c would refuse this", fault),
                 "%s", help);
}

static bool is_empty(const Value *value) {
    return !value || (usable(value) &&
                      (value->node->type == CVSCONF_NULL || (value->node->type == CVSCONF_STRING && !value->text[0])));
}

/* A number, where true is 1; MaxText's default if it is not set, and NAN if it cannot be read. */
static double number_or_default(const Job *job, const char *key, double fallback) {
    return job_setting(job, key) ? job_setting_number(job, key, NAN) : fallback;
}

static bool model_starts(const Training *training, const char *const *prefixes) {
    while (usable(training->model_name) && *prefixes && !str_starts(training->model_name->text, *prefixes))
        prefixes++;
    return usable(training->model_name) && *prefixes;
}

static bool packs(const Training *training) {
    return training->packing->state != VALUE_FAULTY && !is_off(training->packing);
}

/* The setting that gives the model attention sinks, or NULL. */
static const Value *source_of_sinks(const Job *job) {
    if (model_starts(training_of(job), STRINGS("gpt-oss-")))
        return training_of(job)->model_name;
    return job_setting_number(job, "attention_sink", 0) == 1 ? job_setting(job, "attention_sink") : NULL;
}

/* MaxText's default, autoselected, takes dot_product for a short sequence. */
static bool uses_flash_kernel(const Job *job) {
    enum { SHORTEST_FLASH_SEQUENCE = 128 };
    const Value *kernel = training_of(job)->attention;
    if (kernel->state == VALUE_ABSENT || value_is(kernel, "autoselected"))
        return job->sequence >= SHORTEST_FLASH_SEQUENCE;
    return value_is(kernel, "flash") || value_is(kernel, "cudnn_flash_te");
}

static void check_attention(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Value *kernel = training->attention, *segments = training->max_segments_per_seq;
    const Value *sinks = source_of_sinks(job);
    const bool fused = value_is(kernel, "cudnn_flash_te"), deepseek4 = model_starts(training, STRINGS("deepseek4"));
    if (value_is(kernel, "cudnn_flash_jax"))
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, kernel,
                                    "cudnn_flash_jax calls NVIDIA's cuDNN, which ROCm lacks; the job would stop"),
                     "set attention to %s", sinks || deepseek4 ? "dot_product" : "cudnn_flash_te, which works on ROCm");
    else if (sinks && uses_flash_kernel(job))
        report_conflict(config, SETTING_BLAME(job, kernel, sinks),
                        arena_format(config->arena, "the model has attention sinks, which %s cannot serve on a GPU",
                                     given(kernel) ? kernel->text : "the default kernel"),
                        "set attention to dot_product");
    else if (fused && deepseek4)
        report_conflict(config, SETTING_BLAME(job, kernel, training->model_name),
                        "DeepSeek V4 cannot use cudnn_flash_te", "set attention to dot_product");
    else if (fused && packs(training) && segments->state != VALUE_FAULTY && value_integer(segments) <= 0)
        report_conflict(config, SETTING_BLAME(job, segments, kernel, training->packing),
                        "with packing, cudnn_flash_te needs max_segments_per_seq",
                        "set max_segments_per_seq to a number such as 32, or packing to false");
}

static void check_accumulation(const Config *config, const Job *job) {
    static const char *const refused[] = {"fp8", "nanoo_fp8", "fp8_gpu", "te_fp8_delayedscaling", NULL};
    const Value *quantization = job->from.precision;
    if (usable(quantization) && str_listed(quantization->text, refused) &&
        job_setting_number(job, "gradient_accumulation_steps", 1) > 1)
        report_conflict(config, SETTING_BLAME(job, job_setting(job, "gradient_accumulation_steps"), quantization),
                        "FP8 does not work with gradient_accumulation_steps above 1",
                        "set gradient_accumulation_steps to 1 in the FP8 cells, or train in BF16");
}

static void check_hf_data(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    if (!value_is(training->dataset_type, "hf"))
        return;
    const Value *path = job_setting(job, "hf_path");
    if (is_empty(path))
        report_conflict(config, SETTING_BLAME(job, training->dataset_type, path), "hf data needs an hf_path",
                        "set hf_path to a dataset such as \"allenai/c4\"");
    if (eval_is_on(training) && is_empty(job_setting(job, "hf_eval_split")) &&
        is_empty(job_setting(job, "hf_eval_files")))
        report_conflict(config, training->eval_interval, "eval on hf data needs an hf_eval_split",
                        "set hf_eval_split to a split such as \"validation\", or eval_interval to -1");
    if (job_setting_number(job, "grain_worker_count", 1) > 1)
        report_conflict(config, SETTING_BLAME(job, job_setting(job, "grain_worker_count"), training->dataset_type),
                        "hf data takes at most one worker", "set grain_worker_count to 1");
}

static void check_grain_data(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    if (!value_is(training->dataset_type, "grain") ||
        (!is_empty(job_setting(job, "hf_path")) && value_is(job_setting(job, "grain_file_type"), "parquet")))
        return;
    if (is_empty(job_setting(job, "grain_train_files")) &&
        is_empty(job_setting(job, "grain_train_mixture_config_path")))
        report_conflict(config, training->dataset_type, "grain data needs grain_train_files",
                        "set grain_train_files to a pattern that matches the data's files");
    if (eval_is_on(training) && is_empty(job_setting(job, "grain_eval_files")))
        report_conflict(config, training->eval_interval, "eval on grain data needs grain_eval_files",
                        "set grain_eval_files, or eval_interval to -1");
}

static bool is_path(const Value *value) {
    return usable(value) && value->node->type == CVSCONF_STRING && value->text[0];
}

/* CVS takes enable_checkpointing from maxtext_config alone, and turns it on for the checkpoint test. */
static void check_loading(const Config *config, const Job *job) {
    const Value *weights = job_setting(job, "load_parameters_path"), *state = job_setting(job, "load_full_state_path");
    if (is_path(weights) && is_path(state))
        report_conflict(config, SETTING_BLAME(job, state, weights),
                        "load_parameters_path and load_full_state_path are both set", "delete one of them");
    const Value *path = is_path(weights) ? weights : state;
    if (!is_path(path) || job->kind == JOB_CHECKPOINT)
        return;
    const Value *enabled = value_member(training_of(job)->self, "enable_checkpointing");
    if (!enabled || (usable(enabled) && !json_is_truthy(enabled->node)))
        report_conflict(config, path, "loading a checkpoint needs enable_checkpointing",
                        "set enable_checkpointing to true in maxtext_config");
}

/* The axis that MaxText takes for context parallelism. A preset's rule for the length wins over context_sharding. */
static size_t context_axis(const Job *job) {
    const Preset *preset = job_layout(job)->preset;
    const Sharding *length = &preset->rules[LENGTH][0];
    if (preset->name[0] && length->count)
        return length->axes[0];
    return value_is(job_setting(job, "context_sharding"), "expert") ? AXIS_expert : AXIS_context;
}

/* The size that makes an axis larger than 1. */
static const Value *size_setting(const Job *job, size_t axis) {
    const Layout *layout = job_layout(job);
    return size_in(&layout->ici, axis, layout->gpus_per_node) > 1 ? training_of(job)->ici[axis]
                                                                  : training_of(job)->dcn[axis];
}

static const char *context_title(size_t axis) {
    return axis == AXIS_context ? "a context axis" : "an expert axis that cuts the sequence";
}

static bool packs_real_data(const Training *training) {
    return packs(training) && !value_is(training->dataset_type, "synthetic");
}

static bool uses_ring(const Job *job) {
    const char *strategy = value_string(job_setting(job, "context_parallel_strategy"));
    return strategy && str_equal_any_case(strategy, "ring");
}

/* Packed data on a ring is dealt out token by token. Otherwise load balancing swaps pairs of chunks between GPUs. */
static bool swaps_chunks(const Job *job) {
    const bool striped = packs_real_data(training_of(job)) && uses_ring(job) &&
                         !value_is(job_setting(job, "context_parallel_reorder_strategy"), "dual_chunk_swap");
    return number_or_default(job, "context_parallel_load_balance", 1) == 1 && !striped;
}

static void check_context_size(const Config *config, const Job *job, size_t axis, long long size) {
    Arena *arena = config->arena;
    const Value *setting = size_setting(job, axis);
    const bool swaps = axis == context_axis(job) && swaps_chunks(job);
    const long long chunks = swaps ? 2 * size : size;
    if (swaps && size % 2 != 0)
        report_conflict(
            config, SETTING_BLAME(job, setting, job_setting(job, "context_parallel_load_balance")),
            arena_format(arena, "with load balancing, %s must be even, not %lld", context_title(axis), size),
            "use an even size, or set context_parallel_load_balance to false");
    else if (job->sequence % chunks != 0)
        report_conflict(config, SETTING_BLAME(job, setting, job->from.sequence),
                        arena_format(arena, "%sthe %s axis of %lld does not divide the length of %lld in %s",
                                     swaps ? "with load balancing, twice " : "", axis_name(axis), size,
                                     (long long)job->sequence,
                                     job->cell ? "a cell" : str_concat(arena, "the ", job_title(job), "")),
                        arena_format(arena, "make max_target_length a multiple of %lld, or change the axis", chunks));
}

/* What cudnn_flash_te needs when an axis cuts the sequence. */
static void check_fused_context(const Config *config, const Job *job, size_t axis) {
    Arena *arena = config->arena;
    const Training *training = training_of(job);
    const Value *strategy = job_setting(job, "context_parallel_strategy"), *size = size_setting(job, axis);
    const bool windows = model_starts(training, STRINGS("gemma2-", "gemma3-", "gemma4-", "olmo3-", "gpt-oss-"));
    const bool balanced_ring = (uses_ring(job) || (strategy && !usable(strategy))) &&
                               number_or_default(job, "context_parallel_load_balance", 1) != 0;
    const char *ring = "context_parallel_strategy \"ring\" and context_parallel_load_balance true";
    if (windows && !packs_real_data(training) && training->packing->state != VALUE_FAULTY)
        report_conflict(config, SETTING_BLAME(job, size, training->model_name, training->attention, training->packing),
                        arena_format(arena,
                                     "with %s, cudnn_flash_te takes the sliding windows of %s only on packed real data",
                                     context_title(axis), training->model_name->text),
                        arena_format(arena, "set %s to 1, or pack real data with %s", size->key, ring));
    else if (packs(training) && !balanced_ring)
        /* Until July 2026 MaxText refused to pack synthetic data on a ring too, so that is not suggested. */
        report_conflict(config,
                        SETTING_BLAME(job, training->packing, size, training->attention, strategy,
                                      job_setting(job, "context_parallel_load_balance")),
                        arena_format(arena, "packing is on%s, and with %s cudnn_flash_te packs only on a balanced ring",
                                     given(training->packing) ? "" : " by default", context_title(axis)),
                        !packs_real_data(training) ? "set packing to false"
                        : windows                  ? arena_format(arena, "use %s", ring)
                                                   : arena_format(arena, "set packing to false, or use %s", ring));
}

static void check_context(const Config *config, const Job *job) {
    const Layout *layout = job_layout(job);
    int64_t sizes[AXIS_COUNT];
    if (!layout_sizes(layout, config->nodes ? config->nodes : layout->dcn.product, sizes))
        return;
    const size_t axis = context_axis(job);
    if (sizes[AXIS_context_usp_ulysses] > 1)
        report_conflict(config, size_setting(job, AXIS_context_usp_ulysses), "the context_usp_ulysses axis is for TPUs",
                        "use the context axis, or write 1");
    if (sizes[axis] > 1)
        check_context_size(config, job, axis, sizes[axis]);
    if (axis != AXIS_context && sizes[AXIS_context] > 1)
        check_context_size(config, job, AXIS_context, sizes[AXIS_context]);
    /* A distributed config is meant for several nodes, so an axis that takes them is above 1. */
    const bool takes_nodes = !config->nodes && config->training->distributed && layout->dcn.sizes[axis] == FILL;
    if ((sizes[axis] > 1 || takes_nodes) && value_is(training_of(job)->attention, "cudnn_flash_te"))
        check_fused_context(config, job, axis);
}

/* Exact, as Python's % is: 0.3 does not divide 0.9. Both are above 0. */
static bool divides(double divisor, double number) {
    double part = divisor;
    while (part <= number / 2)
        part *= 2;
    while (part >= divisor) {
        number -= number >= part ? part : 0;
        part /= 2;
    }
    return number == 0;
}

static void check_ramp_up(const Config *config, const Job *job) {
    if (job_setting_number(job, "enable_rampup_batch_size", 0) != 1)
        return;
    static const char start_key[] = "per_device_batch_size_start", step_key[] = "per_device_batch_size_increment";
    Arena *arena = config->arena;
    const double batch = number_or_default(job, "per_device_batch_size", MAXTEXT_DEFAULT_BATCH);
    const double start = number_or_default(job, start_key, 4), step = number_or_default(job, step_key, 2);
    if (start <= 0 || step <= 0) {
        const Value *value = job_setting(job, step <= 0 ? step_key : start_key);
        report_conflict(config, value, arena_format(arena, "a batch ramp-up needs a %s above 0", value->key),
                        "use 1 or more, or a fraction such as 0.5");
        return;
    }
    if (!isfinite(batch + start + step) || batch <= 0 || (batch > start && divides(step, batch - start)))
        return;
    const bool smoke = job->kind == JOB_SMOKE;
    const Value *enabled = job_setting(job, "enable_rampup_batch_size");
    const Value *blamed = job->from.micro_batch;
    if (!blamed->in_key)
        blamed = SETTING_BLAME(job, blamed, enabled, job_setting(job, start_key), job_setting(job, step_key));
    report_conflict(
        config, smoke ? enabled : blamed,
        arena_format(arena, "a batch ramp-up from %s in steps of %s cannot rise to %s batch of %s",
                     number_text(arena, start), number_text(arena, step), smoke ? "the smoke test's" : "a",
                     number_text(arena, batch)),
        smoke ? "set enable_rampup_batch_size in the cells' bodies instead, or change smoke.per_device_batch_size"
              : arena_format(arena, "set %s below the batch by a multiple of %s, or enable_rampup_batch_size to false",
                             start_key, step_key));
}

/* A setting that counts something; 0 if it cannot be used as a count. */
static int64_t count_setting(const Job *job, const char *key, int64_t fallback) {
    const double number = job_setting_number(job, key, -1);
    return number == -1 ? fallback : number >= 1 && number <= INT32_MAX ? (int64_t)number : 0;
}

static void check_vocabulary_tiles(const Config *config, const Job *job) {
    const int64_t tiles = count_setting(job, "num_vocab_tiling", 1), tokens = job->micro_batch * job->sequence;
    if (tiles > 1 && tokens % tiles != 0)
        report_conflict(
            config, job_setting(job, "num_vocab_tiling"),
            arena_format(config->arena, "%lld tiles do not divide the batch times the length", (long long)tiles),
            "use a power of two that divides max_target_length");
}

/* MaxText counts the stages from the sizes as they are written, whatever the preset. */
static void check_pipeline(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Value *inside = training->ici[AXIS_stage], *across = training->dcn[AXIS_stage];
    const int64_t stages = (inside->state == VALUE_ABSENT ? 1 : value_integer(inside)) *
                           (across->state == VALUE_ABSENT ? 1 : value_integer(across));
    if (stages <= 1)
        return;
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    const bool known = model && job_setting_number(job, "global_parameter_scale", 1) == 1;
    const int64_t layers = count_setting(job, "pipeline_parallel_layers",
                                         known ? model->shape->layers - model->shape->experts.dense_layers : 0);
    const int64_t each = count_setting(job, "num_layers_per_pipeline_stage", 1);
    if (!each || layers % saturating_product(stages, each) == 0)
        return;
    const Value *blamed =
        SETTING_BLAME(job, value_integer(inside) > 1 ? inside : across, across, training->model_name,
                      job_setting(job, "pipeline_parallel_layers"), job_setting(job, "num_layers_per_pipeline_stage"));
    finding_help(
        config_report_exclusive(
            config, &RULE_PIPELINE_LAYERS, CVSCONF_ERROR, blamed,
            "%lld pipeline stages%s do not divide the %lld layers that are pipelined; MaxText would refuse this",
            (long long)stages, each > 1 ? arena_format(config->arena, " of %lld layers", (long long)each) : "",
            (long long)layers),
        "use a number of stages that divides them, or set pipeline_parallel_layers to a multiple of the stages");
}

static void check_conflicts(const Config *config, const Job *job) {
    check_attention(config, job);
    check_accumulation(config, job);
    check_hf_data(config, job);
    check_grain_data(config, job);
    check_loading(config, job);
    check_context(config, job);
    check_ramp_up(config, job);
    check_vocabulary_tiles(config, job);
    check_pipeline(config, job);
}

const Check CHECK_MAXTEXT_CONFLICTS = {.of_job = check_conflicts,
                                       .rules = {&RULE_MAXTEXT_SETTING, &RULE_PIPELINE_LAYERS}};
