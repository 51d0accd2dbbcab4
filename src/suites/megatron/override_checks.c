/* Faults in the text of primus_cli_overrides, and settings that it leaves in conflict. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/primus.h"
#include "training/container/shell.h"

static const Rule RULE_OVERRIDE_NUMBER = {
    .name = "override-number",
    .severity = CVSCONF_ERROR,
    .summary = "a number that Primus would keep as text",
    .why = "Primus reads an override as a float only if it has a dot. 1e-4 stays text, and the trainer crashes on it. "
           "CVS prints the JSON number 0.00001 as 1e-05, so that fails too.",
    .wrong = "\"primus_cli_overrides\": \"--lr 1e-4\"",
    .right = "\"primus_cli_overrides\": \"--lr 1.0e-4\"",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "primus/core/utils/arg_utils.py", WAS_RUN},
                 {"ROCm/cvs", "12052040", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

static const Rule RULE_OVERRIDE_CONFLICT = {
    .name = "override-conflict",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an override that conflicts with the recipe or another override",
    .why = "An override changes one setting and leaves the rest of the recipe. Megatron refuses many pairs, such as "
           "selective recomputation with a method, FSDP with the distributed optimizer, fp16 with bf16, a min_lr above "
           "lr, and two ways to make virtual stages. It is a warning where a shell variable adds more overrides.",
    .wrong = "\"--recompute_granularity full\"",
    .right = "\"--recompute_granularity full --recompute_method block --recompute_num_layers 32\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

enum { MAX_NAMES_LISTED = 8 };

/* A name or a path may well look like 1e4. */
static bool takes_text(const char *name) {
    static const char endings[][10] = {"_name", "_project", "_entity", "_path", "_dir", "_group"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (str_ends(name, endings[i]))
            return true;
    }
    return false;
}

static bool has_bare_exponent(const Value *value) {
    double number;
    return strpbrk(value->text, "eE") && !strchr(value->text, '.') && parse_number(value->text, &number) &&
           !takes_text(value->key);
}

static bool is_count(const Override *override) {
    return override->id <= OVERRIDE_RECOMPUTED_LAYERS;
}

static void report_exponent(const Config *config, const Override *override) {
    const Value *value = &override->value;
    const int digits = (int)strcspn(value->text, "eE");
    Finding *finding = config_report_exclusive(config, &RULE_OVERRIDE_NUMBER, CVSCONF_ERROR, value,
                                               "%s reaches Primus as %s, which it keeps as text; the job would crash",
                                               quoted(config->arena, value->key), quoted(config->arena, value->text));
    const char *fixed = arena_format(config->arena, "%.*s.0%s", digits, value->text, value->text + digits);
    if (is_count(override))
        finding_help(finding, "write it in digits");
    else
        finding_help(finding, "write %s%s", quoted(config->arena, fixed),
                     value->node->type == CVSCONF_NUMBER ? ", in quotes" : "");
}

/* Python reads more as a number than digits, so only what is surely none counts. */
static bool is_bad_count(const Override *override) {
    const char *text = override->value.text;
    double number;
    if (!is_count(override) || override->expands || override_is_none(override))
        return false;
    if (parse_number(text, &number))
        return number < (override->id < OVERRIDE_WARM_UP ? 1 : 0);
    /* Python takes false for 0. */
    return str_equal_any_case(text, "false") ? override->id < OVERRIDE_WARM_UP : !str_consists_of(text, DIGITS "_ ");
}

static bool is_bad_number(const Override *override) {
    double number;
    if (override->id < OVERRIDE_RATE || override->id > OVERRIDE_WARM_UP_FRACTION || override_is_none(override))
        return false;
    if (parse_number(override->value.text, &number))
        return number < 0 || (override->id == OVERRIDE_WARM_UP_FRACTION && number >= 1);
    return !str_consists_of(override->value.text, DIGITS "_ .eE+-");
}

static void report_dashes(const Config *config, const Value *value) {
    char *name = arena_string(config->arena, value->key);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    finding_help(config_warning(config, &RULE_NO_EFFECT, value, "Primus's names have underscores, so it ignores %s",
                                quoted(config->arena, value->key)),
                 "write %s", quoted(config->arena, name));
}

/* Returns false if nothing is known of the override. */
static bool check_override(const Config *config, const Override *override) {
    const Value *value = &override->value;
    if (!value->key && !override->expands)
        finding_help(config_warning(config, &RULE_NO_EFFECT, value, "Primus skips %s, which belongs to no --name",
                                    quoted(config->arena, value->text)),
                     "write --name value, with quotes around a value that has spaces");
    else if (!value->key || override->expands)
        return false;
    else if (strchr(value->key, '-'))
        report_dashes(config, value);
    else if (has_bare_exponent(value))
        report_exponent(config, override);
    else if (is_bad_count(override) || is_bad_number(override))
        finding_help(config_report_exclusive(config, &RULE_BAD_VALUE, CVSCONF_ERROR, value,
                                             "%s cannot be %s; the job would stop at start-up", value->key,
                                             quoted(config->arena, value->text)),
                     "write a %s from %d%s", is_count(override) ? "whole number" : "number",
                     override->id < OVERRIDE_WARM_UP, override->id == OVERRIDE_WARM_UP_FRACTION ? " and below 1" : "");
    else
        return override->id < OVERRIDE_FIRST_UNCHECKED;
    return true;
}

static void report_broken(const Config *config, const Overrides *overrides) {
    const char fault = overrides->broken_by;
    const bool quote = is_one_of(fault, "'\"");
    finding_help(config_report_exclusive(config, &RULE_SHELL_TEXT, CVSCONF_ERROR, overrides->broken,
                                         "CVS pastes the overrides into a shell line, which %s%s would break",
                                         quote ? "this lone quote" : quoted(config->arena, (char[]){fault, '\0'}),
                                         quote ? "" : " outside quotes"),
                 quote           ? "close the quote, or delete it"
                 : fault == '\n' ? "write the overrides on one line"
                                 : "put single quotes around the value");
}

static void check_text(const Config *config, const Value *written) {
    const Overrides *overrides = overrides_read(config->arena, written);
    const char *unchecked[MAX_NAMES_LISTED + 2] = {0};
    size_t count = 0;
    if (overrides->broken)
        report_broken(config, overrides);
    for (const Override *override = overrides->first; override; override = override->next) {
        const Value *value = &override->value;
        if (override->replaced || check_override(config, override) || count > MAX_NAMES_LISTED)
            continue;
        unchecked[count] =
            count < MAX_NAMES_LISTED ? quoted(config->arena, value->key ? value->key : value->text) : "more";
        count++;
    }
    if (count)
        finding_help(config_note(config, &RULE_NOT_CHECKED, written, "cvsconf does not check the override%s %s",
                                 plural(count), word_list(config->arena, unchecked, "and")),
                     "check the spelling by hand: Primus accepts any name");
}

/* Those of train_params are checked once, however many jobs share them. */
static void check_texts(const Config *config) {
    const Value *shared = megatron_fields(config)->train_params.primus_cli_overrides;
    bool shared_is_used = false;
    if (megatron_backend(config) != BACKEND_PRIMUS)
        return;
    for (size_t i = 0; i < config->training->job_count; i++) {
        const Value *written = megatron_job(&config->training->jobs[i])->params.primus_cli_overrides;
        shared_is_used |= written == shared;
        if (written != shared)
            check_text(config, written);
    }
    if (shared_is_used)
        check_text(config, shared);
}

/* Reports at the first of `ids` that is overridden. With none, the recipe is as AMD ships it; and one that the shell
 * expands may settle the conflict. */
static void report_conflict(const Config *config, const PrimusJob *primus, const OverrideId *ids, const char *fault,
                            const char *help) {
    const Override *cause = NULL;
    for (; *ids != OVERRIDE_COUNT; ids++) {
        const Override *override = primus->overrides->by_id[*ids];
        if (override && override->expands)
            return;
        cause = cause ? cause : override;
    }
    const bool certain = !(primus->overrides->changes & CHANGES_ANYTHING);
    if (cause)
        finding_help(config_report_exclusive(config, &RULE_OVERRIDE_CONFLICT, error_if(certain), &cause->value,
                                             "%s; the job %s stop at start-up", fault, certain ? "would" : "may"),
                     "%s", help);
}

#define IDS(...) ((const OverrideId[]){__VA_ARGS__, OVERRIDE_COUNT})

static void check_recomputation(const Config *config, const PrimusJob *primus) {
    const OverrideId *ids = IDS(OVERRIDE_RECOMPUTE_GRANULARITY, OVERRIDE_RECOMPUTE_ACTIVATIONS,
                                OVERRIDE_RECOMPUTE_LAYER_IDS, OVERRIDE_RECOMPUTE_METHOD, OVERRIDE_RECOMPUTED_LAYERS);
    const bool by_count = primus->full_recompute && !primus->recompute_by_ids && primus->recipe;
    if (primus->recompute_by_ids && (primus->selective_recompute || (primus->recipe && !primus->full_recompute)))
        report_conflict(config, primus, ids, "recompute_layer_ids is set, and needs full recomputation",
                        "set recompute_layer_ids to None, or recompute_granularity to full");
    else if (primus->recompute_by_ids && primus->has_recompute_method)
        report_conflict(config, primus, ids, "recompute_layer_ids and recompute_method are both set",
                        "set one of them to None");
    else if (primus->selective_recompute && (primus->has_recompute_method || primus->has_recomputed_layers))
        report_conflict(config, primus, ids,
                        primus->has_recompute_method
                            ? "recompute_method is set, and selective recomputation takes none"
                            : "recompute_num_layers is set, and selective recomputation takes none",
                        "add --recompute_method None --recompute_num_layers None");
    else if (by_count && !primus->has_recompute_method)
        report_conflict(config, primus, ids, "full recomputation has no recompute_method",
                        "also set recompute_method to block, and recompute_num_layers");
    else if (by_count && !primus->has_recomputed_layers)
        report_conflict(config, primus, ids, "full recomputation has no recompute_num_layers",
                        "set it to the layers of a stage, or fewer");
}

static void check_optimizer(const Config *config, const Job *job, const PrimusJob *primus) {
    const bool shards = primus->distributed_optimizer || primus->megatron_fsdp ||
                        value_is(override_or(primus, OVERRIDE_OPTIMIZER, NULL), "dist_muon");
    if (job->fsdp && primus->distributed_optimizer)
        report_conflict(config, primus, IDS(OVERRIDE_DISTRIBUTED_OPTIMIZER, OVERRIDE_FSDP),
                        "use_torch_fsdp2 and the distributed optimizer are both on",
                        "for FSDP, set use_distributed_optimizer and overlap_param_gather to false, and ckpt_format to "
                        "torch_dist");
    else if (primus->gather_overlap && !shards && primus->recipe)
        report_conflict(config, primus, IDS(OVERRIDE_GATHER_OVERLAP, OVERRIDE_DISTRIBUTED_OPTIMIZER),
                        "overlap_param_gather is on, and needs the distributed optimizer",
                        "set overlap_param_gather to false");
    else if (primus->gather_overlap && !primus->reduce_overlap)
        report_conflict(config, primus, IDS(OVERRIDE_REDUCE_OVERLAP, OVERRIDE_GATHER_OVERLAP),
                        "overlap_param_gather is on, and needs overlap_grad_reduce",
                        "set overlap_param_gather to false, or overlap_grad_reduce to true");
    if (primus->fp16 && job->fsdp)
        report_conflict(config, primus, IDS(OVERRIDE_FP16, OVERRIDE_FSDP), "use_torch_fsdp2 is on, and refuses fp16",
                        "leave fp16 off");
    else if (primus->fp16 && primus->bf16)
        report_conflict(config, primus, IDS(OVERRIDE_FP16, OVERRIDE_BF16), "fp16 and bf16 are both on",
                        "set bf16 to false");
}

static void check_rates(const Config *config, const PrimusJob *primus) {
    const Override *fraction = primus->overrides->by_id[OVERRIDE_WARM_UP_FRACTION];
    const Override *warm_up = primus->overrides->by_id[OVERRIDE_WARM_UP];
    if (fraction && !override_is_none(fraction) && (primus->warm_up || (warm_up && override_is_none(warm_up))))
        report_conflict(config, primus, IDS(OVERRIDE_WARM_UP_FRACTION, OVERRIDE_WARM_UP),
                        "lr_warmup_fraction is set, and lr_warmup_iters is not 0", "add --lr_warmup_iters 0");
    if (primus->rates.min > primus->rates.peak)
        report_conflict(config, primus, IDS(OVERRIDE_MIN_RATE, OVERRIDE_RATE),
                        arena_format(config->arena, "min_lr %g is above lr %g", primus->rates.min, primus->rates.peak),
                        "lower min_lr, or raise lr");
}

static void check_model(const Config *config, const Job *job, const PrimusJob *primus) {
    const long long hidden = primus->hidden_of_heads;
    if (primus->ep_without_experts)
        report_conflict(config, primus, IDS(OVERRIDE_EP, OVERRIDE_EXPERTS),
                        "EP is above 1, and this model has no experts", "set expert_model_parallel_size to 1");
    else if (job->fsdp && job->ep > 1)
        report_conflict(config, primus, IDS(OVERRIDE_FSDP, OVERRIDE_EP), "use_torch_fsdp2 refuses an EP above 1",
                        "set expert_model_parallel_size to 1, or use_torch_fsdp2 to false");
    if (job->model && hidden % job->model->heads != 0)
        report_conflict(config, primus, IDS(OVERRIDE_HEADS, OVERRIDE_HIDDEN),
                        arena_format(config->arena, "%lld attention heads do not divide the hidden size of %lld",
                                     (long long)job->model->heads, hidden),
                        "use a number of heads that does, or set kv_channels");
    else if (job->model && job->model->heads % job->model->kv_heads != 0)
        report_conflict(config, primus, IDS(OVERRIDE_KV_HEADS, OVERRIDE_HEADS),
                        arena_format(config->arena, "%lld attention heads do not divide into %lld KV groups",
                                     (long long)job->model->heads, (long long)job->model->kv_heads),
                        "make num_query_groups a divisor of num_attention_heads");
}

static void check_stage_settings(const Config *config, const MegatronJob *own, const PrimusJob *primus) {
    const bool own_ends = own->first_stage_layers || own->last_stage_layers;
    if (primus->virtual_stage_layers && primus->virtual_stages)
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_VIRTUAL_STAGES),
                        "num_virtual_stages_per_pipeline_rank already makes the virtual stages",
                        "set it or num_layers_per_virtual_pipeline_stage to None");
    else if (own->own_stage_layout && (primus->virtual_stage_layers || primus->virtual_stages))
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_VIRTUAL_STAGES, OVERRIDE_LAYOUT),
                        "a pipeline_model_parallel_layout and a setting for virtual stages are both set",
                        primus->virtual_stages ? "set the layout or num_virtual_stages_per_pipeline_rank to None"
                                               : "set the layout or num_layers_per_virtual_pipeline_stage to None");
    else if (own->own_stage_layout && own_ends)
        report_conflict(config, primus, IDS(OVERRIDE_FIRST_STAGE, OVERRIDE_LAST_STAGE, OVERRIDE_LAYOUT),
                        "a pipeline_model_parallel_layout is set, and the first or last stage has its own layers too",
                        "set the layout to None, or decoder_first_pipeline_num_layers and "
                        "decoder_last_pipeline_num_layers");
    else if (primus->virtual_stage_layers && own_ends)
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_FIRST_STAGE, OVERRIDE_LAST_STAGE),
                        "num_layers_per_virtual_pipeline_stage refuses a first or last stage with its own layers",
                        "use num_virtual_stages_per_pipeline_rank instead");
}

static void check_conflicts(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    if (own->backend != BACKEND_PRIMUS || !primus->overrides->first)
        return;
    check_recomputation(config, primus);
    check_optimizer(config, job, primus);
    check_rates(config, primus);
    check_model(config, job, primus);
    check_stage_settings(config, own, primus);
}

const Check CHECK_PRIMUS_OVERRIDES = {
    .of_config = check_texts, .of_job = check_conflicts, .rules = {&RULE_OVERRIDE_NUMBER, &RULE_OVERRIDE_CONFLICT}};
