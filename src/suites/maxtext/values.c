/* Each setting's value, as MaxText will read it from CVS's YAML file. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/reader.h"
#include "suites/maxtext/known_keys.h"
#include "suites/maxtext/maxtext.h"
#include "suites/maxtext/yaml.h"

static const Rule RULE_YAML_VALUE = {
    .name = "yaml-value",
    .severity = CVSCONF_ERROR,
    .summary = "a value that breaks MaxText's YAML file",
    .why = "CVS writes each setting to a YAML file without quotes. A colon before a space, or a first character such "
           "as *, @ or %, makes that file unreadable, and ${NAME} is taken for another setting.",
    .wrong = "\"dataset_name\": \"c4: en\"",
    .right = "\"dataset_name\": \"'c4: en'\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/pyconfig.py", WAS_RUN}},
};

enum { MAX_CHOICES_LISTED = 200 }; /* in bytes */

static bool is_choice(const char *choices, const char *text) {
    const size_t size = strlen(text);
    for (const char *word = choices;; word++) {
        const size_t length = strcspn(word, ",");
        if (length == size && memcmp(word, text, size) == 0)
            return true;
        word += length;
        if (!*word)
            return false;
    }
}

static bool may_be_null(const char *key, SettingType type) {
    static const char *const keys[] = {"quantization", "dump_hlo_module_name", "dump_hlo_local_module_name", NULL};
    return str_listed(key, keys) || (maxtext_choices(type) && is_choice(maxtext_choices(type), "none"));
}

/* MaxText's loader converts what it can, such as 1 to true and '8' to 8. */
static bool has_type(Yaml yaml, SettingType type) {
    static const char *const infinities[] = {"inf", "-inf", ".inf", "-.inf", "infinity", NULL};
    const bool string = yaml.type == YAML_STRING;
    const bool numeric =
        string ? parse_number(yaml.text, &yaml.number) : yaml.type == YAML_NUMBER || yaml.type == YAML_BOOL;
    switch (type) {
    case SETTING_BOOL:
        return string ? str_find_any_case(yaml.text, TRUE_WORDS) || str_find_any_case(yaml.text, FALSE_WORDS)
                      : numeric && (yaml.number == 0 || yaml.number == 1);
    case SETTING_INT:
        return numeric && (magnitude(yaml.number) > 1e18 || (double)(int64_t)yaml.number == yaml.number);
    case SETTING_NUMBER:
        return numeric || (string && str_find_any_case(yaml.text, infinities));
    case SETTING_STRING:
        return string;
    default:
        return (string || yaml.type == YAML_NUMBER) && is_choice(maxtext_choices(type), yaml.text);
    }
}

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

/* The reader has reported any other fault. */
static bool is_unreported(const Value *setting) {
    return setting->node && !setting->node->faulty &&
           (usable(setting) || (setting->field->flags & FIELD_SUITE_REPORTS_TYPE));
}

static bool is_valid_for(const char *key, Yaml yaml) {
    const SettingType type = maxtext_key_type(key);
    return yaml.type != YAML_BROKEN && (type == SETTING_ANY || yaml.type == YAML_UNKNOWN ||
                                        (yaml.type == YAML_NULL ? may_be_null(key, type) : has_type(yaml, type)));
}

bool maxtext_key_takes(Arena *arena, const char *key, const JsonNode *node) {
    return is_valid_for(key, yaml_read(arena, node));
}

static void check_value(const Config *config, const Value *setting) {
    const Yaml yaml = yaml_read(config->arena, setting->node);
    const SettingType type = maxtext_key_type(setting->key);
    const bool valid = is_valid_for(setting->key, yaml);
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
        report_value(config, setting, type, yaml);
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

/* CVS's loader reads four of maxtext_config's settings itself. Returns whether that settles this one. */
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
