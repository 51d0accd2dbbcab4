/* Settings that are each valid, and that MaxText refuses together. */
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

static void check_attention(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Value *segments = training->max_segments_per_seq;
    if (!value_is(training->attention, "cudnn_flash_te"))
        return;
    if (usable(training->model_name) && str_starts(training->model_name->text, "deepseek4"))
        report_conflict(config, SETTING_BLAME(job, training->attention, training->model_name),
                        "DeepSeek V4 cannot use cudnn_flash_te", "set attention to dot_product");
    else if (training->packing->state != VALUE_FAULTY && !is_off(training->packing) &&
             segments->state != VALUE_FAULTY && value_integer(segments) <= 0)
        report_conflict(config, SETTING_BLAME(job, segments, training->attention, training->packing),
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
    if (!enabled || (usable(enabled) && !is_truthy(enabled->node)))
        report_conflict(config, path, "loading a checkpoint needs enable_checkpointing",
                        "set enable_checkpointing to true in maxtext_config");
}

static void check_context(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Layout *layout = job_layout(job);
    int64_t sizes[AXIS_COUNT];
    if (!layout_sizes(layout, config->nodes ? config->nodes : layout->dcn.product, sizes))
        return;
    const size_t ulysses = AXIS_context_usp_ulysses, context = AXIS_context;
    if (sizes[ulysses] > 1)
        report_conflict(config, layout->ici.sizes[ulysses] != 1 ? training->ici[ulysses] : training->dcn[ulysses],
                        "the context_usp_ulysses axis is for TPUs", "use the context axis, or write 1");
    if (sizes[context] > 1 && job->sequence % sizes[context] != 0)
        report_conflict(config,
                        SETTING_BLAME(job,
                                      layout->ici.sizes[context] != 1 ? training->ici[context] : training->dcn[context],
                                      job->from.sequence),
                        arena_format(config->arena, "the context axis of %lld does not divide the length of %lld in %s",
                                     (long long)sizes[context], (long long)job->sequence,
                                     job->cell ? "a cell" : str_concat(config->arena, "the ", job_title(job), "")),
                        "make max_target_length a multiple of the axis's size");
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
    check_vocabulary_tiles(config, job);
    check_pipeline(config, job);
}

const Check CHECK_MAXTEXT_CONFLICTS = {.of_job = check_conflicts,
                                       .rules = {&RULE_MAXTEXT_SETTING, &RULE_PIPELINE_LAYERS}};
