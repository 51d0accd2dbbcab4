/* CVS pastes train_params into a TOML file as they stand, so they are read more strictly than their types. */
#include "base/number.h"
#include "base/quote.h"
#include "suites/torchtitan/torchtitan.h"
#include "training/recognition.h"

/* `right` is the one text that was meant, or NULL. */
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

/* A count, or else the one number `also`, which may be NULL. */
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

/* CVS lowers the letter case of some. In the others Python writes a JSON boolean with a capital, which TOML refuses. */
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
