#include "suites/torchtitan/fields.h"

#include <limits.h>

#include "base/number.h"
#include "base/quote.h"
#include "suites/torchtitan/models.h"
#include "training/jobs/sweep.h"

/* Megatron's keys for TorchTitan's settings. Their values mean other things, so --fix never renames them. */
static const struct {
    char foreign[24], own[28];
} MEGATRON_KEYS[] = {
    {"tensor_parallelism", "tensor_parallel_degree"},
    {"pipeline_parallelism", "pipeline_parallel_degree"},
    {"fsdp", "data_parallel_shard_degree"},
    {"recompute", "activation_checkpointing"},
};

static bool report_foreign_key(Diag *diag, const Value *object, const JsonNode *member) {
    for (size_t i = 0; i < COUNT_OF(MEGATRON_KEYS); i++) {
        if (!str_equal(member->key, MEGATRON_KEYS[i].foreign))
            continue;
        Finding *finding =
            diag_error(diag, &RULE_UNKNOWN_KEY, json_key_place(diag->arena, member),
                       "\"%s\" is Megatron's key; CVS would ignore it in a TorchTitan config", member->key);
        if (json_get(object->node, MEGATRON_KEYS[i].own))
            finding_help(finding, "delete it: \"%s\" sets this here", MEGATRON_KEYS[i].own);
        else
            finding_help(finding_assumed(finding), "did you mean \"%s\"? It takes %s", MEGATRON_KEYS[i].own,
                         field_advice(diag->arena, field_named(object->field, MEGATRON_KEYS[i].own)));
        return true;
    }
    return false;
}

void titan_forget_foreign_settings(const Config *config, const Value *object, TitanParams *params) {
    for (size_t i = 0; given(object) && !config->diag->assume_nothing && i < COUNT_OF(MEGATRON_KEYS); i++) {
        if (!json_get(object->node, MEGATRON_KEYS[i].foreign) || json_get(object->node, MEGATRON_KEYS[i].own))
            continue;
        const Field *field = field_named(object->field, MEGATRON_KEYS[i].own);
        Value *unknown = schema_value(config->arena, field, object, "");
        unknown->state = VALUE_FAULTY;
        *(const Value **)((char *)params + field->offset) = unknown;
    }
}

#define COUNT "^[1-9][0-9]{0,9} *$"
#define ANY_CASE_SWITCH "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[01])$"
#define LABEL(member)                                                                                                  \
    { FIELD(TitanParams, member), FIELD_ANY, .about = "a label, which no job uses" }
#define IGNORED(member)                                                                                                \
    { FIELD(TitanParams, member), FIELD_ANY, .about = "ignored here: CVS takes it from train_params" }

/* One table serves two blocks: train_params lacks its last group of rows, and a cell's body lacks its first. */
enum { ROWS_NOT_IN_BODY = 6, ROWS_ONLY_IN_BODY = 7 };

static const Field PARAMS_FIELDS[] = {
    {FIELD(TitanParams, training_iterations), FIELD_COUNT, 0, "30", .about = "the training steps, a multiple of 10",
     .example = "\"20\"", .pattern = COUNT},
    {FIELD(TitanParams, torchtitan_root), FIELD_STRING, FIELD_NOT_EMPTY, "/workspace/Primus/third_party/torchtitan",
     .about = "where the image has TorchTitan", .example = "\"/workspace/Primus/third_party/torchtitan\"",
     .most = PATH_MAX},
    {FIELD(TitanParams, nic_type), FIELD_STRING, 0, "thor2",
     .about = "the network card; a name with broadcom or thor gets CVS's Broadcom set-up", .example = "\"thor2\""},
    LABEL(micro_batch_size),
    LABEL(global_batch_size),
    LABEL(precision),

    {FIELD(TitanParams, model_name), FIELD_STRING, 0, DEFAULT_TITAN_MODEL, .about = "the model as CVS names it",
     .example = "\"llama3_1_8b\"", .most = NAME_MAX},
    {FIELD(TitanParams, sequence_length), FIELD_COUNT, 0, "8192", .about = "the tokens in a sample",
     .example = "\"8192\"", .pattern = COUNT},
    {FIELD(TitanParams, data_parallel_shard_degree), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "8",
     .about = "the GPUs that share a batch (DP); -1 takes those that the other degrees leave", .example = "\"-1\"",
     .pattern = "^-1 *$|" COUNT},
    {FIELD(TitanParams, tensor_parallel_degree), FIELD_COUNT, 0, "1", .about = "the GPUs that share each layer (TP)",
     .pattern = COUNT},
    {FIELD(TitanParams, pipeline_parallel_degree), FIELD_COUNT, 0, "1", .about = "the pipeline stages (PP)",
     .pattern = COUNT},
    {FIELD(TitanParams, context_parallel_degree), FIELD_COUNT, 0, "1",
     .about = "the GPUs that share each sequence (CP)", .pattern = COUNT},
    {FIELD(TitanParams, expert_parallel_degree), FIELD_COUNT, 0, "1", .about = "the GPUs that share the experts (EP)",
     .pattern = COUNT},
    {FIELD(TitanParams, activation_checkpointing), FIELD_STRING, 0, "selective",
     .about = "which activations are recomputed to save memory",
     .choices = (const char *const[]){"selective", "full", "none", "memory_budget", NULL}},
    {FIELD(TitanParams, compile), FIELD_SCALAR, 0, "false",
     .about = "whether torch.compile is used, as a string in lower case", .example = "\"false\"",
     .pattern = "^(true|false|[01])$"},
    {FIELD(TitanParams, enable_async_tensor_parallel), FIELD_SCALAR, 0, "false",
     .about = "whether TP's communication overlaps its arithmetic; it needs compile", .example = "\"false\"",
     .pattern = ANY_CASE_SWITCH},
    {FIELD(TitanParams, precompute_float8_dynamic_scale_for_fsdp), FIELD_SCALAR, 0, "false",
     .about = "a float8 option, which has no effect under CVS", .example = "\"false\"", .pattern = ANY_CASE_SWITCH},
    {FIELD(TitanParams, lr), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "3e-4", .about = "the learning rate",
     .example = "\"3e-4\"", .pattern = "^[+-]?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][+-]?[0-9]+)? *$"},
    {FIELD(TitanParams, warmup_steps), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "200",
     .about = "the steps over which the learning rate rises", .example = "\"10\"", .pattern = "^0 *$|" COUNT},
    {FIELD(TitanParams, dataset), FIELD_STRING, 0, "c4", .about = "the data set: c4, c4_test or c4_validation",
     .example = "\"c4\""},
    {FIELD(TitanParams, hf_assets_path), FIELD_STRING,
     .about = "the folder of the tokenizer; without it, the one that CVS downloads to",
     .example = "\"/mnt/shared/Llama-3.1-8B\"", .most = PATH_MAX},
    LABEL(hf_model_name),
    LABEL(tokenizer_model),
    LABEL(tokenizer_path),
    LABEL(model_size),
    LABEL(result_dict),

    IGNORED(training_iterations),
    IGNORED(torchtitan_root),
    IGNORED(nic_type),
    {FIELD(TitanParams, micro_batch_size), FIELD_COUNT, .about = "the samples that a replica takes at once",
     .example = "\"1\"", .pattern = COUNT},
    {FIELD(TitanParams, global_batch_size), FIELD_COUNT, .about = "the samples in a step, over all nodes",
     .example = "\"128\"", .pattern = COUNT},
    {FIELD(TitanParams, precision), FIELD_STRING, .about = "the precision in the cell's key", .example = "\"BF16\""},
    {FIELD(TitanParams, name), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "a label for the cell",
     .example = "\"llama3_1_8b_bf16\""},
};
static const Block TRAIN_BLOCK = {PARAMS_FIELDS, COUNT_OF(PARAMS_FIELDS) - ROWS_ONLY_IN_BODY, sizeof(TitanParams)};
static const Block BODY_BLOCK = {PARAMS_FIELDS + ROWS_NOT_IN_BODY, COUNT_OF(PARAMS_FIELDS) - ROWS_NOT_IN_BODY,
                                 sizeof(TitanParams)};

static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED,
                           .about = "the cell's name, and what it changes in train_params",
                           .example = "{\"name\": \"llama3_1_8b_bf16\"}",
                           .block = &BODY_BLOCK,
                           .report_unknown = report_foreign_key};

static const Field SWEEP_FIELDS[] = {SWEEP_ROWS(FIELD_REQUIRED, &BODY)};
static const Block SWEEP_BLOCK = BLOCK(SweepFields, SWEEP_FIELDS);

static const Field CHECKPOINT_FIELDS[] = {
    CHECKPOINT_ROWS(FIELD_SIGNED, "whether the checkpoint test runs; it cannot pass, so leave it off")};
static const Block CHECKPOINT_BLOCK = BLOCK(Checkpoint, CHECKPOINT_FIELDS);

static const Field ROOT_FIELDS[] = {
    {FIELD(Common, gpu_name), FIELD_STRING, FIELD_REQUIRED | FIELD_NOT_EMPTY | FIELD_ANY_CASE,
     .about = "the cluster's GPU", .example = "\"MI355X\""},
    {FIELD(Common, gpus_per_node), FIELD_INT, 0, "8", .about = ABOUT_GPUS_PER_NODE, .most = MAX_GPUS_PER_NODE},
    THRESHOLD_FIELDS(0),
    {FIELD(TitanFields, paths), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED,
     .about = "the files and folders in the containers", .block = &PATHS_BLOCK},
    CONTAINER_WITH_SHM_SIZE_FIELD,
    {FIELD(TitanFields, train_params), FIELD_OBJECT, FIELD_REQUIRED | FIELD_UNCHECKED,
     .about = "the model and how it is trained", .block = &TRAIN_BLOCK, .report_unknown = report_foreign_key},
    {FIELD(TitanFields, verify_network_errors), FIELD_BOOL_STRING, 0, "False",
     .about = "whether network error counters are compared before and after training; only \"True\" is on"},
    {FIELD(TitanFields, smoke), FIELD_OBJECT, FIELD_CLOSED,
     .about = "a short first job; if it fails, all else is skipped", .block = &SMOKE_BLOCK},
    RESULT_FIELDS(FIELD_CLOSED),
    {FIELD(TitanFields, checkpoint), FIELD_OBJECT, FIELD_CLOSED,
     .about = "the test that saves a checkpoint and resumes", .block = &CHECKPOINT_BLOCK},
    {FIELD(TitanFields, sweep), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED, .about = "the cells to measure",
     .block = &SWEEP_BLOCK,
     .example = "{\"combinations\": {\"default\": {\"name\": \"bf16\"}}, \"runs\": [\"default\"]}"},
};
static const Block ROOT_BLOCK = BLOCK(TitanFields, ROOT_FIELDS);

const Field TORCHTITAN_ROOT = {.type = FIELD_OBJECT,
                               .flags = FIELD_ROOT,
                               .about = "a config of CVS's TorchTitan training suites",
                               .block = &ROOT_BLOCK};

/* Reports a value and marks it as faulty. `right` is its one possible correction, or NULL. */
static void reject(const Config *config, const Value *value, const char *expected, const char *right) {
    Arena *arena = config->arena;
    const bool is_text = value->in_key || value->node->type == CVSCONF_STRING;
    const Rule *rule = value->in_key                       ? &RULE_SWEEP_KEY
                       : value->node->type == CVSCONF_BOOL ? &RULE_WRONG_TYPE
                                                           : &RULE_BAD_VALUE;
    Finding *finding =
        config_error(config, rule, value, "%s must be %s, not %s; TorchTitan would stop at its start", value->key,
                     expected, is_text ? quoted(arena, value->text) : arena_format(arena, "%.40s", value->text));
    if (right && value->in_key)
        finding_help(finding, "write %s, here, in runs and in the threshold file", right);
    else if (right)
        finding_edit(finding_help(finding, "write %s", quoted(arena, right)), finding->place,
                     json_quoted(arena, right));
    else
        finding_help(finding, "write %s", field_advice(arena, value->field));
    finding_makes_unusable(finding);
    ((Value *)value)->state = VALUE_FAULTY;
}

/* Reads a count. `also` is one more number to accept, or NULL. */
static void read_integer(const Config *config, const Value *value, const char *also, const char *expected) {
    if (!usable(value))
        return;
    int64_t *integer = &((Value *)value)->integer;
    if (also && str_equal(value->text, also))
        *integer = also[0] == '-' ? DP_REST : 0;
    else if (!parse_count(value->text, integer))
        reject(config, value, expected, NULL);
    else if (value->text[0] == '0')
        reject(config, value, "digits without a leading zero", value->text + strspn(value->text, "0"));
}

void titan_read_count(const Config *config, const Value *value) {
    read_integer(config, value, NULL, "plain digits from 1 to 2147483647");
}

/* `lowered` is for a switch that CVS puts in lower case. In any other, a JSON boolean becomes Python's True or False,
 * which TOML refuses. */
static void read_switch(const Config *config, const Value *value, bool lowered) {
    if (!usable(value))
        return;
    const char *word = str_find_any_case(value->text, STRINGS("true", "false", "1", "0"));
    const bool exact = word && str_equal(word, value->text) && !json_is(value->node, CVSCONF_BOOL);
    if (word && (exact || lowered))
        ((Value *)value)->integer = is_one_of(word[0], "t1");
    else
        reject(config, value, lowered ? "true or false" : "the string \"true\" or \"false\"", word);
}

static const char *after_digits(const char *text) {
    return is_digit(*text) ? text + strspn(text, DIGITS) : NULL;
}

static bool is_toml_number(const char *text) {
    text += is_one_of(*text, "+-");
    text = *text == '0' ? text + 1 : after_digits(text);
    if (text && *text == '.')
        text = after_digits(text + 1);
    if (text && is_one_of(*text, "eE"))
        text = after_digits(text + 1 + is_one_of(text[1], "+-"));
    return text && !*text;
}

static void read_rate(const Config *config, const Value *value) {
    if (!usable(value))
        return;
    if (!parse_number(value->text, &((Value *)value)->number) || value->number < 0)
        reject(config, value, "a number of 0 or more", NULL);
    else if (!is_toml_number(value->text))
        reject(config, value, "a number as TOML spells it", number_text(config->arena, value->number));
}

static void read_dataset(const Config *config, const Value *value) {
    if (usable(value) && !str_find_any_case(value->text, STRINGS("c4", "c4_test", "c4_validation")))
        reject(config, value, "c4, c4_test or c4_validation", NULL);
}

void titan_read_params(const Config *config, const TitanParams *params) {
    const Value *const counts[] = {params->sequence_length, params->tensor_parallel_degree,
                                   params->pipeline_parallel_degree, params->context_parallel_degree,
                                   params->expert_parallel_degree};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        titan_read_count(config, counts[i]);
    read_integer(config, params->data_parallel_shard_degree, "-1", "-1, or plain digits from 1 to 2147483647");
    read_integer(config, params->warmup_steps, "0", "plain digits from 0 to 2147483647");
    read_switch(config, params->compile, false);
    read_switch(config, params->enable_async_tensor_parallel, true);
    read_switch(config, params->precompute_float8_dynamic_scale_for_fsdp, true);
    read_rate(config, params->lr);
    read_dataset(config, params->dataset);
}
