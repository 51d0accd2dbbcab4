/* Checks of the settings that a job gives MaxText: each value alone, their combinations, the steps, and evaluation. */
#include <math.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/reader.h"
#include "suites/maxtext/jobs.h"
#include "suites/maxtext/known_settings.h"
#include "training/jobs/shared_rules.h"

static const Rule RULE_MAXTEXT_SETTING = {
    .name = "maxtext-setting",
    .severity = CVSCONF_WARNING,
    .summary = "settings that MaxText cannot start with",
    .why =
        "MaxText refuses a value that is not among a setting's choices, and some settings together: FP8 with gradient "
        "accumulation, packing with a context axis, or a batch ramp-up that cannot reach the batch. Some attention "
        "kernels cannot serve ROCm or the model. It starts up for GPUs only with hardware gpu. The steps and the batch "
        "must be above 0, and a profiler must start before the last step. The image's version may differ, so these are "
        "warnings. Also checked: hf and grain data need their paths; load_parameters_path and load_full_state_path "
        "need enable_checkpointing, and exclude each other; DeepSeek V4 and attention sinks need dot_product; and "
        "num_vocab_tiling must divide the batch's tokens. A context axis must divide max_target_length, and with load "
        "balancing so must twice its size. With cudnn_flash_te, packing needs max_segments_per_seq, and on a context "
        "axis the ring strategy; so do sliding windows there. context_usp_ulysses needs a TPU.",
    .wrong = "\"attention\": \"cudnn_flash_te\"",
    .right = "\"attention\": \"cudnn_flash_te\", \"max_segments_per_seq\": 32",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", ONLY_READ}},
};

static const Rule RULE_RECENT_MAXTEXT = {
    .name = "recent-maxtext",
    .severity = CVSCONF_NOTE,
    .summary = "a setting that needs MaxText 451b3bc5",
    .why = "The two eval start-up flags and the two fsdp-as-dp-for-attn presets are in MaxText from commit 451b3bc5. "
           "An older one refuses them.",
    .wrong = "\"eval_cache_prefill_in_background\": true, with an older image",
    .right = "the same with train_params.maxtext_branch on MaxText 451b3bc5",
    .evidence = {{"AI-Hypercomputer/maxtext", "451b3bc5",
                  "src/maxtext/configs/custom_mesh_and_rule/fsdp-as-dp-for-attn-rf.yml", ONLY_READ}},
};

/* Whether CVS replaces the setting in maxtext_config, or with `in_body` in a layer on top of it. */
static bool cvs_overwrites(const char *key, bool in_body) {
    static const char *const always[] = {"run_name", "base_output_directory", NULL};
    static const char *const in_bodies[] = {"enable_checkpointing", "tokenizer_path", NULL};
    return str_listed(key, always) || (in_body && str_listed(key, in_bodies));
}

static void note_recent(const Config *config, const Value *value, const char *feature) {
    finding_help(config_note(config, &RULE_RECENT_MAXTEXT, value, "%s needs a MaxText as recent as 451b3bc5", feature),
                 "check that the image's MaxText has commit 451b3bc5");
}

/* Each setting's value, as MaxText will read it from CVS's YAML file. */

static const Rule RULE_YAML_VALUE = {
    .name = "yaml-value",
    .severity = CVSCONF_ERROR,
    .summary = "a value that breaks MaxText's YAML file",
    .why =
        "CVS writes each setting to a YAML file without quotes. A colon before a space, or a first character such as "
        "*, @ or %, makes that file unreadable, and ${NAME} is taken for another setting. Text such as 8 or no reaches "
        "MaxText as a number or a bool, which is a warning. Single quotes inside the double ones keep it as it is.",
    .wrong = "\"dataset_name\": \"c4: en\"",
    .right = "\"dataset_name\": \"'c4: en'\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/pyconfig.py", WAS_RUN}},
};

enum { MAX_CHOICES_LISTED = 200 }; /* in bytes */

static void advise_on_choices(Finding *finding, const char *choices, const char *text) {
    Arena *arena = finding->arena;
    Suggestion suggestion = {.word = str_lower(arena, text)};
    Text list = text_new(arena);
    for (char *rest = arena_string(arena, choices); rest;) {
        const char *word = str_split(&rest, ',');
        text_printf(&list, "%s\"%s\"", !list.size ? "" : rest ? ", " : " or ", word);
        if (word[0])
            suggestion_offer(&suggestion, word);
    }
    const bool is_short = strlen(choices) <= MAX_CHOICES_LISTED;
    if (is_short && suggestion.best)
        finding_help(finding, "did you mean \"%s\"? It takes %s", suggestion.best, text_string(&list));
    else
        finding_suggest(finding, suggestion.best,
                        is_short ? str_concat(arena, "write ", text_string(&list), "")
                                 : "check it against the MaxText in the image");
}

static void report_value(const Config *config, const Value *setting, SettingType type, Yaml yaml) {
    static const char *const phrases[] = {[SETTING_BOOL] = "true or false",
                                          [SETTING_INT] = "a whole number",
                                          [SETTING_NUMBER] = "a number",
                                          [SETTING_STRING] = "text"};
    const char *choices = maxtext_choices(type);
    const bool certain = str_equal(setting->key, "dtype") || str_equal(setting->key, "weight_dtype");
    Finding *finding = config_report_exclusive(config,
                                               certain   ? &RULE_BAD_VALUE
                                               : choices ? &RULE_MAXTEXT_SETTING
                                                         : &RULE_WRONG_TYPE,
                                               error_if(certain), setting, "%s cannot be %s; MaxText would refuse it%s",
                                               setting->key, node_in_message(config->arena, setting->node),
                                               certain ? "" : ", unless the image's version takes it");
    if (choices)
        advise_on_choices(finding, choices, yaml.text);
    else if (type == SETTING_STRING && setting->node->type == CVSCONF_STRING)
        finding_help(finding,
                     "CVS writes it to YAML unquoted; to keep it text, put single quotes inside the double ones");
    else
        finding_help(finding, "write %s, or delete it", phrases[type]);
}

static bool some_job_gets(const Config *config, const Value *setting) {
    if (setting->owner != maxtext_fields(config)->train_params.maxtext_config.self || !maxtext_knows(setting->key))
        return true;
    for (size_t i = 0; i < config->training->job_count; i++) {
        if (job_setting(&config->training->jobs[i], setting->key) == setting)
            return true;
    }
    return false;
}

/* Whether a setting is left for this file to judge. The field tables' reader has reported any other fault. */
static bool is_unreported(const Value *setting) {
    return setting->node && !setting->node->faulty &&
           (usable(setting) || (setting->field->flags & FIELD_SUITE_REPORTS_TYPE));
}

static void check_value(const Config *config, const Value *setting) {
    const Yaml yaml = yaml_read(config->arena, setting->node);
    const bool valid = maxtext_key_takes(setting->key, yaml);
    if ((valid && usable(setting)) || !some_job_gets(config, setting))
        return;
    if (valid) {
        finding_help(config_note(config, &RULE_NOT_CHECKED, setting,
                                 "cvsconf does not read %s in this spelling, so what depends on it goes unchecked",
                                 setting->key),
                     "write it as a plain JSON value of its type");
        return;
    }
    if (yaml.type != YAML_BROKEN) {
        report_value(config, setting, maxtext_key_type(setting->key), yaml);
        return;
    }
    finding_help(config_report_exclusive(
                     config, &RULE_YAML_VALUE, CVSCONF_ERROR, setting,
                     "this value has %s, and CVS writes it to YAML unquoted; MaxText could not read the file",
                     yaml.text),
                 "%s",
                 strstr(yaml.text, "${") ? "write the value out; no shell expands it"
                                         : "correct it, or put single quotes inside the double ones");
}

/* CVS's loader reads four of maxtext_config's settings itself. Returns whether `setting` needs no further check. */
static bool check_for_loader(const Config *config, const Value *setting) {
    const JsonNode *node = setting->node;
    if (str_equal(setting->key, "enable_checkpointing")) {
        if (node->type == CVSCONF_STRING && str_find_any_case(node->text, FALSE_WORDS))
            finding_help(config_warning(config, &RULE_MISREAD_SWITCH, setting,
                                        "checkpoints would be on: CVS reads the string %s as true",
                                        quoted(config->arena, node->text)),
                         "write false, without quotes");
        return true;
    }
    const bool is_dtype = str_equal(setting->key, "dtype"), is_path = str_equal(setting->key, "tokenizer_path");
    const bool is_label =
        str_equal(setting->key, "model_name") && !json_is_truthy(maxtext_fields(config)->train_params.model_id->node);
    if (node->type == CVSCONF_STRING || !(is_dtype || is_label || (is_path && json_is_truthy(node))))
        return false;
    Finding *finding =
        config_error(config, &RULE_WRONG_TYPE, setting, "%s must be a string, not %s; CVS would refuse the file",
                     setting->key, node_in_message(config->arena, node));
    finding_help(finding_refused(finding, true), "write %s, or delete it",
                 is_dtype  ? "\"bfloat16\""
                 : is_path ? "a path"
                           : field_advice(config->arena, setting->field));
    return true;
}

static void check_layer(const Config *config, const Value *layer, bool is_base) {
    VALUE_EACH (setting, layer) {
        if (is_unreported(setting) && !cvs_overwrites(setting->key, !is_base) &&
            !(is_base && check_for_loader(config, setting)))
            check_value(config, setting);
    }
}

static void check_values(const Config *config) {
    const MaxTextFields *fields = maxtext_fields(config);
    const Value *base = fields->train_params.maxtext_config.self, *path = value_member(base, "tokenizer_path");
    check_layer(config, base, true);
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        if (config->training->sweep->runs[i]->body)
            check_layer(config, config->training->sweep->runs[i]->body, false);
    }
    if (is_on(fields->checkpoint_resume.enabled))
        check_layer(config, fields->checkpoint_resume.smoke_model_overrides.self, false);
    if (given(fields->train_params.tokenizer_path) && !(path && json_is_truthy(path->node)))
        check_value(config, fields->train_params.tokenizer_path);
}

const Check CHECK_MAXTEXT_VALUES = {.of_config = check_values,
                                    .rules = {&RULE_YAML_VALUE, &RULE_MAXTEXT_SETTING, &RULE_WRONG_TYPE,
                                              &RULE_BAD_VALUE, &RULE_MISREAD_SWITCH, &RULE_NOT_CHECKED}};

/* Settings that MaxText would refuse, or that it or CVS overrules. */

static void check_overwritten(const Config *config, const Value *setting, bool in_body) {
    if (cvs_overwrites(setting->key, in_body))
        finding_help(config_warning(config, &RULE_NO_EFFECT, setting, "CVS overwrites %s here", setting->key),
                     "delete it");
}

static void check_shape(const Config *config, const MaxTextModel *model, size_t key, const Value *value) {
    double number;
    if (usable(value) && maxtext_model_setting(model, key) &&
        !(parse_number(value->text, &number) && number == (double)maxtext_model_setting(model, key)))
        finding_help(config_report_exclusive(config, &RULE_NO_EFFECT, CVSCONF_WARNING, value,
                                             "%s's own %s of %lld wins over this, even with override_model_config",
                                             model->name, value->key, (long long)maxtext_model_setting(model, key)),
                     "delete it, or choose another model_name");
}

static bool some_job_lacks(const Config *config, const Value *setting) {
    for (size_t i = 0; i < config->training->job_count; i++) {
        const MaxTextSettings *settings = settings_of(&config->training->jobs[i]);
        if (settings->base_config == setting || settings->hardware == setting)
            return setting->state == VALUE_ABSENT;
    }
    return false;
}

static void report_absent(const Config *config, const Value *setting, const char *effect) {
    if (some_job_lacks(config, setting))
        report_missing(config->diag, CVSCONF_WARNING, setting->owner, setting->field, effect);
}

static void check_setting_keys(const Config *config) {
    const MaxTextSettings *base = &maxtext_fields(config)->train_params.maxtext_config;
    maxtext_visit_other_settings(config, check_overwritten);
    report_absent(config, base->base_config, "MaxText would have no default sharding rules");
    report_absent(config, base->hardware, "MaxText would not start up for GPUs");
}

/* The smoke test has steps and a batch of its own. */
static void check_amounts(const Config *config, const Job *job) {
    const Value *steps = settings_of(job)->steps, *batch = settings_of(job)->per_device_batch_size;
    if (!job->cell)
        return;
    if (usable(steps) && steps->integer <= 0) {
        const bool replaced = steps->integer == 0 && steps->node->type != CVSCONF_STRING;
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, steps, "%s",
                                    replaced ? "CVS would train for its default of 30 steps, and not for 0"
                                             : "CVS allows time for each step, so this run would time out at once"),
                     "use 1 or more");
    }
    if (usable(batch) && batch->number == 0)
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, batch, "with a batch of 0 nothing would be trained"),
                     "use 1 or more, or a fraction such as 0.5");
}

static void note_recent_preset(const Config *config, const Value *name) {
    const Preset *preset = usable(name) ? preset_named(name->text) : NULL;
    if (preset && preset->recent)
        note_recent(config, name, preset->name);
}

static void check_settings(const Config *config, const Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    if (usable(settings->hardware) && !str_equal(settings->hardware->text, "gpu"))
        finding_help(config_report_exclusive(config, &RULE_MAXTEXT_SETTING, CVSCONF_WARNING, settings->hardware,
                                             "with this hardware MaxText would not start up for GPUs"),
                     "write \"gpu\"");
    check_amounts(config, job);
    note_recent_preset(config, settings->custom_mesh_and_rule);
    note_recent_preset(config, settings->custom_mesh_and_rule_for_eval);
    const MaxTextModel *model = maxtext_model_named(value_string(settings->model_name));
    for (size_t key = 0; model && model->weights != WEIGHTS_UNKNOWN && key < SHAPE_COUNT; key++)
        check_shape(config, model, key, settings->shape[key]);
}

const Check CHECK_MAXTEXT_SETTINGS = {.of_config = check_setting_keys,
                                      .of_job = check_settings,
                                      .rules = {&RULE_MAXTEXT_SETTING, &RULE_NO_EFFECT, &RULE_RECENT_MAXTEXT}};

/* Settings that are each valid, and that MaxText refuses together. */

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

static bool model_starts(const MaxTextSettings *settings, const char *const *prefixes) {
    while (usable(settings->model_name) && *prefixes && !str_starts(settings->model_name->text, *prefixes))
        prefixes++;
    return usable(settings->model_name) && *prefixes;
}

static bool packs(const MaxTextSettings *settings) {
    return settings->packing->state != VALUE_FAULTY && !is_off(settings->packing);
}

/* The setting that gives the model attention sinks, or NULL. */
static const Value *source_of_sinks(const Job *job) {
    if (model_starts(settings_of(job), STRINGS("gpt-oss-")))
        return settings_of(job)->model_name;
    return job_setting_number(job, "attention_sink", 0) == 1 ? job_setting(job, "attention_sink") : NULL;
}

/* MaxText's default, autoselected, takes dot_product for a short sequence. */
static bool uses_flash_kernel(const Job *job) {
    enum { SHORTEST_FLASH_SEQUENCE = 128 };
    const Value *kernel = settings_of(job)->attention;
    if (kernel->state == VALUE_ABSENT || value_is(kernel, "autoselected"))
        return job->sequence >= SHORTEST_FLASH_SEQUENCE;
    return value_is(kernel, "flash") || value_is(kernel, "cudnn_flash_te");
}

static void check_attention(const Config *config, const Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    const Value *kernel = settings->attention, *segments = settings->max_segments_per_seq;
    const Value *sinks = source_of_sinks(job);
    const bool fused = value_is(kernel, "cudnn_flash_te"), deepseek4 = model_starts(settings, STRINGS("deepseek4"));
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
        report_conflict(config, SETTING_BLAME(job, kernel, settings->model_name),
                        "DeepSeek V4 cannot use cudnn_flash_te", "set attention to dot_product");
    else if (fused && packs(settings) && segments->state != VALUE_FAULTY && value_integer(segments) <= 0)
        report_conflict(config, SETTING_BLAME(job, segments, kernel, settings->packing),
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
    const MaxTextSettings *settings = settings_of(job);
    if (!value_is(settings->dataset_type, "hf"))
        return;
    const Value *path = job_setting(job, "hf_path");
    if (is_empty(path))
        report_conflict(config, SETTING_BLAME(job, settings->dataset_type, path), "hf data needs an hf_path",
                        "set hf_path to a dataset such as \"allenai/c4\"");
    if (eval_is_on(settings) && is_empty(job_setting(job, "hf_eval_split")) &&
        is_empty(job_setting(job, "hf_eval_files")))
        report_conflict(config, settings->eval_interval, "eval on hf data needs an hf_eval_split",
                        "set hf_eval_split to a split such as \"validation\", or eval_interval to -1");
    if (job_setting_number(job, "grain_worker_count", 1) > 1)
        report_conflict(config, SETTING_BLAME(job, job_setting(job, "grain_worker_count"), settings->dataset_type),
                        "hf data takes at most one worker", "set grain_worker_count to 1");
}

static void check_grain_data(const Config *config, const Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    if (!value_is(settings->dataset_type, "grain") ||
        (!is_empty(job_setting(job, "hf_path")) && value_is(job_setting(job, "grain_file_type"), "parquet")))
        return;
    if (is_empty(job_setting(job, "grain_train_files")) &&
        is_empty(job_setting(job, "grain_train_mixture_config_path")))
        report_conflict(config, settings->dataset_type, "grain data needs grain_train_files",
                        "set grain_train_files to a pattern that matches the data's files");
    if (eval_is_on(settings) && is_empty(job_setting(job, "grain_eval_files")))
        report_conflict(config, settings->eval_interval, "eval on grain data needs grain_eval_files",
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
    const Value *enabled = value_member(settings_of(job)->self, "enable_checkpointing");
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

/* The ICI or DCN setting that makes an axis larger than 1. */
static const Value *size_setting(const Job *job, size_t axis) {
    const Layout *layout = job_layout(job);
    return size_in(&layout->ici, axis, layout->gpus_per_node) > 1 ? settings_of(job)->ici[axis]
                                                                  : settings_of(job)->dcn[axis];
}

static const char *context_title(size_t axis) {
    return axis == AXIS_context ? "a context axis" : "an expert axis that cuts the sequence";
}

static bool packs_real_data(const MaxTextSettings *settings) {
    return packs(settings) && !value_is(settings->dataset_type, "synthetic");
}

static bool uses_ring(const Job *job) {
    const char *strategy = value_string(job_setting(job, "context_parallel_strategy"));
    return strategy && str_equal_any_case(strategy, "ring");
}

/* Packed data on a ring is dealt out token by token. Otherwise load balancing swaps pairs of chunks between GPUs. */
static bool swaps_chunks(const Job *job) {
    const bool striped = packs_real_data(settings_of(job)) && uses_ring(job) &&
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
    const MaxTextSettings *settings = settings_of(job);
    const Value *strategy = job_setting(job, "context_parallel_strategy"), *size = size_setting(job, axis);
    const bool windows = model_starts(settings, STRINGS("gemma2-", "gemma3-", "gemma4-", "olmo3-", "gpt-oss-"));
    const bool balanced_ring = (uses_ring(job) || (strategy && !usable(strategy))) &&
                               number_or_default(job, "context_parallel_load_balance", 1) != 0;
    const char *ring = "context_parallel_strategy \"ring\" and context_parallel_load_balance true";
    if (windows && !packs_real_data(settings) && settings->packing->state != VALUE_FAULTY)
        report_conflict(config, SETTING_BLAME(job, size, settings->model_name, settings->attention, settings->packing),
                        arena_format(arena,
                                     "with %s, cudnn_flash_te takes the sliding windows of %s only on packed real data",
                                     context_title(axis), settings->model_name->text),
                        arena_format(arena, "set %s to 1, or pack real data with %s", size->key, ring));
    else if (packs(settings) && !balanced_ring)
        /* Until July 2026 MaxText refused to pack synthetic data on a ring too, so that is not suggested. */
        report_conflict(config,
                        SETTING_BLAME(job, settings->packing, size, settings->attention, strategy,
                                      job_setting(job, "context_parallel_load_balance")),
                        arena_format(arena, "packing is on%s, and with %s cudnn_flash_te packs only on a balanced ring",
                                     given(settings->packing) ? "" : " by default", context_title(axis)),
                        !packs_real_data(settings) ? "set packing to false"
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
    if ((sizes[axis] > 1 || takes_nodes) && value_is(settings_of(job)->attention, "cudnn_flash_te"))
        check_fused_context(config, job, axis);
}

/* Whether the remainder is exactly 0, as with Python's %: 0.3 does not divide 0.9. Both numbers are above 0. */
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
    const MaxTextSettings *settings = settings_of(job);
    const Value *inside = settings->ici[AXIS_stage], *across = settings->dcn[AXIS_stage];
    const int64_t stages = (inside->state == VALUE_ABSENT ? 1 : value_integer(inside)) *
                           (across->state == VALUE_ABSENT ? 1 : value_integer(across));
    if (stages <= 1)
        return;
    const MaxTextModel *model = maxtext_model_named(value_string(settings->model_name));
    const bool known = model && job_setting_number(job, "global_parameter_scale", 1) == 1;
    const int64_t layers = count_setting(job, "pipeline_parallel_layers",
                                         known ? model->shape->layers - model->shape->experts.dense_layers : 0);
    const int64_t each = count_setting(job, "num_layers_per_pipeline_stage", 1);
    if (!each || layers % saturating_product(stages, each) == 0)
        return;
    const Value *blamed =
        SETTING_BLAME(job, value_integer(inside) > 1 ? inside : across, across, settings->model_name,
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

/* Whether a job reaches its last step, logs it, and has steps enough to be measured. */

static const Rule RULE_WARM_UP_MEASURED = {
    .name = "warm-up-measured",
    .severity = CVSCONF_WARNING,
    .summary = "a MaxText cell too short for its speed to be measured",
    .why = "CVS averages the last 10 steps. With fewer than 13 these include the first ones, whose times say nothing "
           "of the steady speed, so a threshold may pass a slow run or fail a good one.",
    .wrong = "\"steps\": 10",
    .right = "\"steps\": 15",
    .evidence = {{"ROCm/cvs", "35220403", "cvs/lib/training/jaxmaxtext/utils/maxtext_parsing.py", ONLY_READ}},
};

enum { MIN_MEASURED_STEPS = 13, DEFAULT_SKIPPED_STEPS = 1, DEFAULT_PROFILED_STEPS = 5 };

/* One start of the trainer. The checkpoint test has two. */
typedef struct {
    const char *title;
    int64_t first, count;
} TrainerStart;

static void check_profiled_run(const Config *config, const Job *job, const Value *profiler, TrainerStart run) {
    const char *skip_key = "skip_first_n_steps_for_profiler", *hide_key = "hide_profiler_step_metric";
    const double skip = job_setting_number(job, skip_key, DEFAULT_SKIPPED_STEPS);
    const double end = skip + job_setting_number(job, "profiler_steps", DEFAULT_PROFILED_STEPS);
    const double last = (double)(run.first + run.count - 1);
    if (run.count <= 0)
        return;
    if (skip >= (double)run.count) {
        const Value *written = job_setting(job, skip_key);
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING,
                                    SETTING_BLAME(job, written ? written : profiler, profiler),
                                    "the profiler skips %g steps, and %s has only %lld; MaxText would stop", skip,
                                    run.title, (long long)run.count),
                     "set %s below %lld, or give it more steps", skip_key, (long long)run.count);
    } else if (job_setting_number(job, hide_key, 0) == 1 &&
               (last == skip || last == skip + 1 || last == end || last == end + 1)) {
        finding_help(
            config_warning(config, &RULE_LAST_STEP_MISSING, job_setting(job, hide_key),
                           "this hides step %.0f, the last of %s; CVS would wait for its line until it times out", last,
                           run.title),
            "set %s to false, or change the number of steps", hide_key);
    }
}

static void check_profiler(const Config *config, const Job *job) {
    static const char *const titles[] = {
        [JOB_CELL] = "a cell", [JOB_SMOKE] = "the smoke test", [JOB_CHECKPOINT] = "the checkpoint test's saving run"};
    const Value *profiler = job_setting(job, "profiler");
    if (!value_is(profiler, "xplane") && !value_is(profiler, "nsys"))
        return;
    check_profiled_run(config, job, profiler, (TrainerStart){titles[job->kind], 0, job->steps});
    if (job->kind == JOB_CHECKPOINT && job->steps)
        check_profiled_run(config, job, profiler,
                           (TrainerStart){"the checkpoint test's resumed run", job->steps,
                                          value_integer(maxtext_fields(config)->checkpoint_resume.steps_after_resume)});
}

static void check_steps(const Config *config, const Job *job) {
    check_profiler(config, job);
    if (eval_is_on(settings_of(job)) && job_setting_number(job, "target_eval_loss", 0) > 0)
        finding_help(
            config_warning(config, &RULE_LAST_STEP_MISSING, job_setting(job, "target_eval_loss"),
                           "MaxText stops early at this loss; CVS would wait for the last step until it times out"),
            "delete it, and set convergence.target_value to time the loss");
    if (job->cell && is_on(config->training->common->enforce_thresholds) && job->steps > 0 &&
        job->steps < MIN_MEASURED_STEPS)
        finding_help(config_warning(config, &RULE_WARM_UP_MEASURED, job->from.steps,
                                    "with only %lld step%s, CVS would average warm-up into the speed that it gates on",
                                    (long long)job->steps, plural((size_t)job->steps)),
                     "use %d steps or more", MIN_MEASURED_STEPS);
}

const Check CHECK_MAXTEXT_STEPS = {.of_job = check_steps,
                                   .rules = {&RULE_MAXTEXT_SETTING, &RULE_LAST_STEP_MISSING, &RULE_WARM_UP_MEASURED}};

/* Evaluation, and the two flags that prepare for it at start-up. */

static const Rule RULE_ENDLESS_EVAL = {
    .name = "endless-eval",
    .severity = CVSCONF_ERROR,
    .summary = "an evaluation that never ends",
    .why = "Without eval_steps above 0, an evaluation reads all of its data, and synthetic data never runs out.",
    .wrong = "\"dataset_type\": \"synthetic\", \"eval_interval\": 10",
    .right = "\"dataset_type\": \"synthetic\", \"eval_interval\": 10, \"eval_steps\": 2",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/trainers/pre_train/train.py", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/input_pipeline/synthetic_data_processing.py",
                  ONLY_READ}},
};

static void check_eval_ends(const Config *config, const Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    const bool valid = settings->eval_steps->state != VALUE_FAULTY && settings->eval_start_step->state != VALUE_FAULTY;
    if (valid && eval_is_on(settings) && value_is(settings->dataset_type, "synthetic") &&
        value_integer(settings->eval_steps) <= 0 &&
        value_integer(settings->eval_start_step) < value_integer(settings->steps))
        finding_help(
            config_error(
                config, &RULE_ENDLESS_EVAL,
                SETTING_BLAME(job, settings->eval_steps, settings->eval_interval, settings->dataset_type),
                "synthetic data never runs out, so without eval_steps above 0 the first evaluation would never end"),
            "set eval_steps to a number such as 2");
}

static void report_skipped(const Config *config, const Job *job, const Value *flag, const Value *cause, const char *why,
                           const char *help) {
    finding_help(
        config_warning(config, &RULE_NO_EFFECT, SETTING_BLAME(job, flag, cause), "MaxText %s %s", why, flag->key),
        "%s, or delete %s", help, flag->key);
}

/* Returns whether the flag is on, and there is an evaluation for it to prepare. */
static bool check_eval_flag(const Config *config, const Job *job, const Value *flag) {
    const Value *interval = settings_of(job)->eval_interval;
    if (usable(flag))
        note_recent(config, flag, flag->key);
    if (is_on(flag) && !eval_is_on(settings_of(job)) && interval->state != VALUE_FAULTY)
        report_skipped(config, job, flag, interval, "has eval off, and so would silently skip",
                       "set eval_interval above 0");
    return is_on(flag) && eval_is_on(settings_of(job));
}

static void check_warm_up(const Config *config, const Job *job, const Layout *layout) {
    const MaxTextSettings *settings = settings_of(job);
    const Value *flag = settings->warm_eval_input_reshard_before_run_start;
    if (!check_eval_flag(config, job, flag))
        return;
    int64_t sizes[AXIS_COUNT];
    PartitionSpec from, to;
    if (usable(settings->compiled_trainstep_file) && settings->compiled_trainstep_file->text[0])
        report_skipped(config, job, flag, settings->compiled_trainstep_file,
                       "loads a compiled step, and so may silently skip", "empty compiled_trainstep_file");
    else if (layout_sizes(layout, nodes_to_show(config, layout), sizes) &&
             eval_reshard(settings, layout, sizes, &from, &to) && specs_equal(&from, &to))
        finding_help(
            config_note(config, &RULE_NO_EFFECT, flag,
                        "the eval batch already has the sharding that eval needs, so there is nothing to warm"),
            "it helps where custom_mesh_and_rule_for_eval shards the batch differently");
}

static void check_eval(const Config *config, const Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    const Value *prefill = settings->eval_cache_prefill_in_background;
    check_eval_ends(config, job);
    check_warm_up(config, job, job_layout(job));
    if (check_eval_flag(config, job, prefill) && settings->dataset_type->state != VALUE_FAULTY &&
        !value_is(settings->dataset_type, "c4_mlperf"))
        report_skipped(config, job, prefill, settings->dataset_type,
                       "caches only c4_mlperf data, and so would silently skip", "set dataset_type to c4_mlperf");
}

const Check CHECK_EVAL = {.of_job = check_eval, .rules = {&RULE_ENDLESS_EVAL, &RULE_NO_EFFECT, &RULE_RECENT_MAXTEXT}};
