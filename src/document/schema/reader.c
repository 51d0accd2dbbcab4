#include "document/schema/reader.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/utf8.h"

const Rule RULE_WRONG_TYPE = {
    .name = "wrong-type",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a value of the wrong type",
    .why = "CVS does not turn a number into a string, so variables and the smoke test's batch sizes need quotes. In "
           "train_params it checks nothing, and \"fsdp\": true leaves FSDP off.",
    .wrong = "\"NCCL_IB_GID_INDEX\": 3",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN}},
};

const Rule RULE_BAD_VALUE = {
    .name = "bad-value",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a value outside what its field takes",
    .why = "It is empty, out of range, or none of the words that the field knows. Counts are plain digits: CVS passes "
           "them to the trainer as they are. A number of a test that is switched off is only a warning. TorchTitan's "
           "values go into a TOML file: a count has no leading zero, lr does not start with a dot, compile is in lower "
           "case, memory_budget needs compile, and EP must divide the experts.",
    .wrong = "\"sequence_length\": \"8k\"",
    .right = "\"sequence_length\": \"8192\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN}},
};

const Rule RULE_MISREAD_SWITCH = {
    .name = "misread-switch",
    .severity = CVSCONF_WARNING,
    .summary = "a switch that CVS reads as its opposite",
    .why = "CVS takes any string but an empty one for true in privileged, and in a MaxText config's "
           "enforce_thresholds. It takes any word but True for off in verify_network_errors, and in the switches of "
           "RCCL and ibperf. In preflight, only 1, true, yes and on are on. For MaxText's enable_checkpointing, the "
           "string false is true to CVS too.",
    .wrong = "\"verify_network_errors\": \"yes\"",
    .right = "\"verify_network_errors\": \"True\"",
    .evidence = {{"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

const Rule RULE_TRAILING_SPACE = {
    .name = "trailing-space",
    .severity = CVSCONF_WARNING,
    .summary = "a value that ends with a space",
    .why = "It is left when a placeholder is deleted from behind an example. It is harmless at the end of a shell "
           "word, but not where CVS appends to the value or compares it.",
    .wrong = "\"NCCL_IB_GID_INDEX\": \"3 \"",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

const Rule RULE_NESTED_COMMENT = {
    .name = "nested-comment",
    .severity = CVSCONF_WARNING,
    .summary = "a comment where CVS does not take it for one",
    .why = "CVS's reference page calls every key that starts with an underscore a comment, but before 19c33936 its "
           "loader drops only those at the root, and refuses one in most blocks. In every version, a block that takes "
           "any key, such as container.env or sweep.combinations, reads a comment as one of its entries.",
    .wrong = "\"smoke\": {\"_note\": \"short\", \"iters\": 5}",
    .right = "\"_smoke_note\": \"short\",\n\"smoke\": {\"iters\": 5}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_UNKNOWN_KEY = {
    .name = "unknown-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING | AS_NOTE,
    .summary = "a key that CVS does not know",
    .why = "In some blocks CVS refuses an unknown key. Elsewhere it ignores the key and uses a default, so a misspelt "
           "setting silently measures something else. There it is an error if it looks like a typo of a known key, and "
           "else a warning. The bring-up formats gain keys every month, so there it is an error for a typo or a key in "
           "the wrong block, and else a note. Megatron's keys in a TorchTitan config are errors, and --fix does not "
           "rename them: their values do not mean the same.",
    .wrong = "\"enforce_threshold\": false",
    .right = "\"enforce_thresholds\": false",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

const Rule RULE_MISSING_KEY = {
    .name = "missing-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a required key that is not there",
    .why = "CVS refuses the config, or falls back on a value made for another cluster. The cluster file's container "
           "may supply the variables of container.env. It is a warning in a threshold file that is not enforced, "
           "for the variables of a single-node config, and for preflight's GPU count and ROCm version. In a health "
           "config it is a warning if only one of the runs needs the key, unless --suite names that run.",
    .wrong = "\"runtime\": {}",
    .right = "\"runtime\": {\"name\": \"docker\"}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

/* From a JSON scalar to a field's type */

typedef enum { CONVERTED, WRONG_TYPE, OUT_OF_RANGE } ConvertResult;

static int64_t greatest(const Field *field) {
    return field->most ? field->most : LIMIT_COUNT;
}

static ConvertResult to_bool(Value *value, cvsconf_type type) {
    if (type == CVSCONF_NUMBER && parse_number(value->text, &value->number)) {
        value->integer = value->number == 1;
        return value->number == 0 || value->number == 1 ? CONVERTED : WRONG_TYPE;
    }
    value->integer = str_find_any_case(value->text, TRUE_WORDS) != NULL;
    return value->integer || str_find_any_case(value->text, FALSE_WORDS) ? CONVERTED : WRONG_TYPE;
}

/* As CVS's loader reads a quoted number: trimmed, and with single underscores inside it left out. */
static const char *number_spelling(Arena *arena, const char *text) {
    char *plain = str_trimmed(arena, text), *to = plain;
    if (plain[0] == '_' || str_ends(plain, "_") || strstr(plain, "__"))
        return plain;
    for (const char *from = plain; *from; from++) {
        if (*from != '_')
            *to++ = *from;
    }
    *to = '\0';
    return plain;
}

static bool read_number(Arena *arena, Value *value) {
    return parse_number(value->text, &value->number) ||
           parse_number(number_spelling(arena, value->text), &value->number);
}

/* Whether CVS's own loader looks at what is in this object. */
static bool checked_by_cvs_inside(const Value *object) {
    while (object && !(object->field->flags & FIELD_UNCHECKED))
        object = object->owner;
    return !object;
}

/* CVS's loader wants a digit on both sides of a dot. YAML, which reads the values that it passes on, does not. */
static bool is_spelt_as_int(const Value *value) {
    const char *text = value->text, *dot = strchr(text, '.');
    const bool has_bare_dot = dot && (dot == text || !is_digit(dot[-1]) || !is_digit(dot[1]));
    if (has_bare_dot && ((value->field->flags & FIELD_CHECKED) || checked_by_cvs_inside(value->owner)))
        return false;
    return !strpbrk(text, "eE");
}

static ConvertResult to_int(Arena *arena, Value *value, cvsconf_type type) {
    if (!read_number(arena, value) || (type == CVSCONF_STRING && !is_spelt_as_int(value)))
        return WRONG_TYPE;
    if (magnitude(value->number) > LIMIT_COUNT)
        return OUT_OF_RANGE;
    value->integer = (int64_t)value->number;
    if ((double)value->integer != value->number)
        return WRONG_TYPE;
    const bool too_small = value->integer < 1 && !(value->field->flags & FIELD_SIGNED);
    return too_small || value->integer > greatest(value->field) ? OUT_OF_RANGE : CONVERTED;
}

static ConvertResult to_count(Value *value) {
    if (value->text[0] == '\0' && (value->field->flags & FIELD_MAY_BE_EMPTY))
        return CONVERTED;
    if ((value->field->flags & FIELD_NOT_NEGATIVE) && str_consists_of(value->text, "0"))
        return CONVERTED;
    return parse_count(value->text, &value->integer) ? CONVERTED : OUT_OF_RANGE;
}

static bool is_flag_word(Arena *arena, const Value *value, const char *const *words) {
    return str_find_any_case(str_trimmed(arena, value->text), words);
}

static bool is_flag_on(Arena *arena, Value *value, cvsconf_type type) {
    if (type == CVSCONF_NUMBER)
        return !parse_number(value->text, &value->number) || value->number != 0;
    return value->field->flags & FIELD_TRUTHY ? !is_flag_word(arena, value, FLAG_OFF_WORDS)
                                              : is_flag_word(arena, value, FLAG_ON_WORDS);
}

static bool is_choice(const Field *field, const char *text) {
    return str_listed(text, field->choices) || (field->later_choices && str_listed(text, field->later_choices));
}

static ConvertResult to_string(Arena *arena, Value *value) {
    const Field *field = value->field;
    if (field->most && strlen(value->text) > (size_t)field->most)
        return OUT_OF_RANGE;
    if (field->flags & FIELD_ANY_CASE)
        value->text = str_upper(arena, str_trimmed(arena, value->text));
    if (field->flags & FIELD_LOWERED)
        value->text = str_lower(arena, value->text);
    if (field->choices)
        return is_choice(field, value->text) || field->otherwise ? CONVERTED : OUT_OF_RANGE;
    return (field->flags & FIELD_NOT_EMPTY) && value->text[strspn(value->text, " ")] == '\0' ? OUT_OF_RANGE : CONVERTED;
}

static bool takes(FieldType field, cvsconf_type type) {
    enum { BOOL = 1 << CVSCONF_BOOL, NUMBER = 1 << CVSCONF_NUMBER, STRING = 1 << CVSCONF_STRING };
    static const int taken[FIELD_OBJECT + 1] = {
        [FIELD_STRING] = STRING,
        [FIELD_BOOL] = BOOL | NUMBER | STRING,
        [FIELD_JSON_BOOL] = BOOL,
        [FIELD_BOOL_STRING] = STRING,
        [FIELD_WORD_SWITCH] = STRING,
        [FIELD_FLAG] = BOOL | NUMBER | STRING,
        [FIELD_INT] = NUMBER | STRING,
        [FIELD_NUMBER] = NUMBER | STRING,
        [FIELD_COUNT] = NUMBER | STRING,
        [FIELD_COUNT_STRING] = STRING,
        [FIELD_SWITCH] = NUMBER | STRING,
        [FIELD_SCALAR] = BOOL | NUMBER | STRING,
        [FIELD_STRING_OR_NUMBER] = NUMBER | STRING,
        [FIELD_STRING_OR_OBJECT] = STRING | 1 << CVSCONF_OBJECT,
        [FIELD_ANY] = ~0,
    };
    return taken[field] & 1 << type;
}

size_t without_trailing_spaces(const char *text) {
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

/* A count goes through Python's int(), a shell line or a TOML file, none of which minds a space after it. */
static bool has_harmless_space(const Field *field, const char *text) {
    return (field->type == FIELD_COUNT || field->type == FIELD_COUNT_STRING || field->type == FIELD_SWITCH ||
            (field->flags & FIELD_NUMERIC)) &&
           text[0] != ' ' && str_ends(text, " ");
}

static ConvertResult convert(Arena *arena, Value *value, cvsconf_type type, const char *text) {
    if (value->field->type == FIELD_SWITCH && type == CVSCONF_BOOL && str_equal(text, "false"))
        return convert(arena, value, CVSCONF_STRING, "0");
    if ((value->field->flags & FIELD_EMPTY_IS_DEFAULT) && type == CVSCONF_STRING && !text[0])
        text = value->field->fallback;
    if (has_harmless_space(value->field, text))
        text = arena_copy(arena, text, without_trailing_spaces(text));
    value->text = text;
    if (!takes(value->field->type, type))
        return WRONG_TYPE;
    switch (value->field->type) {
    case FIELD_STRING:
    case FIELD_STRING_OR_NUMBER:
        return to_string(arena, value);
    case FIELD_BOOL:
    case FIELD_JSON_BOOL:
        return to_bool(value, type);
    case FIELD_WORD_SWITCH:
        value->integer = str_contains_any_case(text, "true");
        return CONVERTED;
    case FIELD_FLAG:
        value->integer = is_flag_on(arena, value, type);
        return CONVERTED;
    case FIELD_INT:
        return to_int(arena, value, type);
    case FIELD_NUMBER:
        if (!read_number(arena, value))
            return WRONG_TYPE;
        return value->number < 0 && (value->field->flags & FIELD_NOT_NEGATIVE) ? OUT_OF_RANGE : CONVERTED;
    case FIELD_COUNT:
    case FIELD_COUNT_STRING:
        return to_count(value);
    case FIELD_SWITCH:
        value->integer = str_equal(text, "1");
        return value->integer || str_equal(text, "0") ? CONVERTED : WRONG_TYPE;
    default:
        return CONVERTED;
    }
}

/* Fills `value` from `text`, which JSON holds as `type`. False if the field does not take it. */
static bool convert_text(Arena *arena, Value *value, cvsconf_type type, const char *text) {
    return convert(arena, value, type, text) == CONVERTED;
}

static bool checked_by_cvs(const Value *value) {
    if (value->node && value->node->source->role != SOURCE_CONFIG)
        return false;
    if (value->field->type != FIELD_OBJECT && (value->field->flags & FIELD_UNCHECKED))
        return false;
    const Value *owner = value->owner;
    const bool picked = owner && (value->field->flags & owner->field->flags & FIELD_CHECKED);
    return checked_by_cvs_inside(picked ? owner->owner : owner);
}

static bool is_number(const Field *field) {
    return field->type == FIELD_INT || field->type == FIELD_NUMBER;
}

/* Whether CVS's loader converts a value that cvsconf takes for a mistake. */
static bool is_converted_by_cvs(Arena *arena, const Value *value) {
    const JsonNode *node = value->node;
    const Field *field = value->field;
    if (field->flags & FIELD_TRUTHY)
        return true;
    if (field->flags & FIELD_FALSY_LOADS)
        return !json_is_truthy(node);
    if (field->type != FIELD_NUMBER || node->type == CVSCONF_BOOL)
        return is_number(field) && node->type == CVSCONF_BOOL;
    const char *text = number_spelling(arena, node->text);
    double infinite;
    const char *end = scan_number(text, &infinite);
    return (end && !*end) || str_find_any_case(text + is_one_of(*text, "+-"), STRINGS("inf", "infinity", "nan"));
}

static bool loader_refuses_type(Arena *arena, const Value *value) {
    return checked_by_cvs(value) && !is_converted_by_cvs(arena, value);
}

/* Whether the switch that the value's field depends on is off. */
static bool is_unused(Arena *arena, const Value *value) {
    const char *key = value->field->used_if;
    if (!key || !value->owner || magnitude(value->number) >= (double)INT64_MAX) /* the loader refuses such an int */
        return false;
    const JsonNode *node = member_meant(value->owner->node, key);
    /* The loader drops a folder, whatever its type, before it has read "false" as false. */
    if (!is_number(value->field) && json_is_truthy(node))
        return false;
    Value flag = {.field = field_named(value->owner->field, key)};
    return convert_text(arena, &flag, node ? node->type : CVSCONF_STRING, node ? node->text : flag.field->fallback) &&
           !flag.integer;
}

static const char *expectation(Arena *arena, const Field *field) {
    static const char *const phrases[] = {
        [FIELD_STRING] = "a string",
        [FIELD_BOOL] = "true or false",
        [FIELD_JSON_BOOL] = "true or false, without quotes",
        [FIELD_BOOL_STRING] = "the string \"True\" or \"False\"",
        [FIELD_WORD_SWITCH] = "the string \"True\" or \"False\"",
        [FIELD_FLAG] = "true or false",
        [FIELD_INT] = "a whole number",
        [FIELD_NUMBER] = "a finite number",
        [FIELD_COUNT] = "plain digits from 1 to 2147483647",
        [FIELD_COUNT_STRING] = "a string of digits from 1 to 2147483647",
        [FIELD_SWITCH] = "\"0\" or \"1\"",
        [FIELD_SCALAR] = "a string, a number or a boolean",
        [FIELD_STRING_OR_NUMBER] = "a string or a number",
        [FIELD_STRING_OR_OBJECT] = "a string or an object",
        [FIELD_ANY] = "anything",
        [FIELD_LIST] = "a list, [...]",
        [FIELD_OBJECT] = "an object, {...}",
    };
    if (field->choices)
        return word_list(arena, field->choices, "or");
    if (field->type == FIELD_INT && !(field->flags & FIELD_SIGNED))
        return arena_format(arena, "a whole number from 1 to %lld", (long long)greatest(field));
    if (field->flags & FIELD_NOT_NEGATIVE)
        return field->type == FIELD_COUNT ? "plain digits from 0 to 2147483647" : "a number of 0 or more";
    return phrases[field->type];
}

const char *node_in_message(Arena *arena, const JsonNode *node) {
    if (node->type == CVSCONF_STRING)
        return quoted(arena, node->text);
    return node->type < CVSCONF_ARRAY ? arena_format(arena, "%.40s", node->text) : json_type_name(node);
}

static bool in_bring_up(const Value *value) {
    return value->owner ? in_bring_up(value->owner) : value->field->flags & FIELD_BRING_UP;
}

static const char *effect_of(Arena *arena, const Value *value, bool refused, bool unused) {
    const Field *field = value->field;
    if (unused)
        return arena_format(arena, "it is unused while %s is false", field->used_if);
    if (refused)
        return field->since ? arena_format(arena, "CVS %s would refuse the file", field->since)
                            : "CVS would refuse the file";
    if (is_number(field) && value->node->type == CVSCONF_BOOL)
        return json_is_truthy(value->node) ? "it would be read as 1" : "it would be read as 0";
    if (field->if_no_list && value->node->type != CVSCONF_ARRAY)
        return field->if_no_list;
    if (field->type == FIELD_LIST && value->node->type == CVSCONF_STRING && in_bring_up(value))
        return "CVS would take each letter for an item";
    return field->type == FIELD_SWITCH ? "anything but 1 silently leaves it off"
                                       : "CVS would fail on it, or misread it";
}

static Finding *report(const Reader *reader, const Rule *rule, const Value *value, bool refused) {
    Arena *arena = reader->diag->arena;
    const Field *field = value->field;
    const bool unused = !refused && is_unused(arena, value);
    const bool of_length = field->type == FIELD_STRING && !field->choices && rule == &RULE_BAD_VALUE;
    const char *fault = of_length ? (value->text[strspn(value->text, " ")] ? "is too long" : "is empty")
                                  : arena_format(arena, "must be %s, not %s", expectation(arena, field),
                                                 node_in_message(arena, value->node));
    Finding *finding =
        diag_report(reader->diag, rule, unused ? CVSCONF_WARNING : reader->severity, value_place(arena, value),
                    "%s %s; %s", value_name(arena, value), fault, effect_of(arena, value, refused, unused));
    if (field->example)
        finding_help(finding, "write %s", field_advice(arena, field));
    else if (field->fallback && field->fallback[0] && field->type != FIELD_LIST)
        finding_help(finding, "write %s; the default is %s", expectation(arena, field), field->fallback);
    else
        finding_help(finding, "write %s", expectation(arena, field));
    finding->makes_unusable = !unused;
    return finding_refused(finding, refused && !field->since);
}

static bool needs_only_quotes(const Value *value) {
    const FieldType type = value->field->type;
    if (value->node->type == CVSCONF_BOOL)
        return type == FIELD_BOOL_STRING || type == FIELD_WORD_SWITCH;
    return value->node->type == CVSCONF_NUMBER && !value->field->choices &&
           (type == FIELD_STRING || type == FIELD_COUNT_STRING);
}

/* Whether `field` takes `node`, as it is or once its quotes or a space at its end are fixed. */
static bool suits_field(Arena *arena, const Field *field, const JsonNode *node) {
    if (field->type >= FIELD_LIST)
        return node->type == (field->type == FIELD_LIST ? CVSCONF_ARRAY : CVSCONF_OBJECT);
    Value trial = {.field = field, .node = node};
    return node->faulty || convert_text(arena, &trial, node->type, str_trimmed(arena, node->text)) ||
           (needs_only_quotes(&trial) && convert_text(arena, &trial, CVSCONF_STRING, node->text));
}

void fix_trailing_space(Finding *finding, const JsonNode *node) {
    const char *text = node->source->text.bytes;
    uint32_t start = node->end - 1;
    while (text[node->end - 1] == '"' && text[start - 1] == ' ')
        start--;
    if (start < node->end - 1 && start > node->start + 1)
        finding_edit(finding, (Place){node->source, start, node->end - 1, ""}, "");
}

static void fix_if_only_space(Finding *finding, const Value *value) {
    Value trial = *value;
    const char *text = value->node->text;
    if (value->node->type == CVSCONF_STRING && text[0] != ' ' && str_ends(text, " ") &&
        convert_text(finding->arena, &trial, CVSCONF_STRING, str_trimmed(finding->arena, text)))
        fix_trailing_space(finding_help(finding, "delete the space at the end"), value->node);
}

/* Brackets are the one right answer only for a single valid item. */
static void advise_list(Finding *finding, const Value *value) {
    const JsonNode *node = value->node;
    Value item = {.field = value->field->item};
    if (!node->text[0] || strpbrk(node->text, ", ") || item.field->type >= FIELD_LIST ||
        !convert_text(finding->arena, &item, node->type, node->text))
        return;
    const char *list = str_concat(finding->arena, "[", json_written(finding->arena, node), "]");
    finding_help(finding_edit(finding, finding->place, list), "put it in brackets: [%s]",
                 node_in_message(finding->arena, node));
}

static void report_wrong_type(const Reader *reader, const Value *value) {
    const JsonNode *node = value->node;
    /* Python's spelling of a literal has a finding already. */
    if (node->type <= CVSCONF_BOOL && !str_starts(node->source->text.bytes + node->start, node->text))
        return;
    Finding *finding = report(reader, &RULE_WRONG_TYPE, value, loader_refuses_type(reader->diag->arena, value));
    if (needs_only_quotes(value))
        finding_edit(finding, finding->place, json_quoted(reader->diag->arena, node->text));
    if (finding->edits || (node->type == CVSCONF_BOOL && value->field->type == FIELD_STRING))
        finding_help(finding, "quote it: \"%.40s\"", node->text);
    else if (node->type == CVSCONF_NULL && (value->field->fallback || value->field->type >= FIELD_LIST) &&
             value->owner && !(value->field->flags & FIELD_REQUIRED))
        finding_help(finding, "delete it, or write %s", expectation(reader->diag->arena, value->field));
    else if (value->field->type == FIELD_LIST && node->type < CVSCONF_ARRAY && in_bring_up(value))
        advise_list(finding, value);
    fix_if_only_space(finding, value);
}

static void report_bad_value(const Reader *reader, const Value *value) {
    const char *const *choices = value->field->choices;
    Finding *finding = report(reader, &RULE_BAD_VALUE, value, choices && checked_by_cvs(value));
    if (choices)
        finding_suggest(finding, suggest(value->text, choices), finding->help);
    fix_if_only_space(finding, value);
}

static void report_misread(const Reader *reader, const Value *value, const char *help) {
    Arena *arena = reader->diag->arena;
    finding_help(diag_warning(reader->diag, &RULE_MISREAD_SWITCH, value_place(arena, value), "CVS reads %s as %s",
                              quoted(arena, value->text), value->integer ? "on" : "off"),
                 "%s", help);
}

static void report_taken_for_other(const Reader *reader, Value *value) {
    Arena *arena = reader->diag->arena;
    const Field *field = value->field;
    Finding *finding = diag_warning(reader->diag, &RULE_BAD_VALUE, value_place(arena, value),
                                    "%s must be %s; CVS would take %s for %s", value_name(arena, value),
                                    expectation(arena, field), quoted(arena, value->node->text), field->otherwise);
    finding_suggest(finding, suggest(value->text, field->choices),
                    str_concat(arena, "write ", expectation(arena, field), ""));
    value->text = field->otherwise;
}

/* A pasted text may bring a no-break space, or its line's end. A pattern may mean a control character inside it. */
static uint32_t pasted_character(const char *text) {
    uint32_t point = 0;
    for (size_t length; *text; text += length) {
        length = utf8_decode(text, &point);
        if (length == 0)
            return 0;
        if (point >= 0x80 ? utf8_is_hidden(point) : !text[1] && is_one_of(*text, "\r\n"))
            return point;
    }
    return 0;
}

/* The training suites look for such characters where a value reaches a shell. */
static void check_pasted_text(const Reader *reader, const Value *value) {
    const uint32_t point = pasted_character(value->text);
    Arena *arena = reader->diag->arena;
    if (point)
        finding_help(finding_explained_by(
                         diag_warning(reader->diag, &RULE_BAD_VALUE, value_place(arena, value),
                                      "%s holds the invisible character U+%04X, which CVS takes as a part of it",
                                      value_name(arena, value), (unsigned)point),
                         value),
                     "type the value again");
}

/* Some values convert, and yet may not do what they say. */
static void check_spelling(const Reader *reader, Value *value) {
    Arena *arena = reader->diag->arena;
    if (has_harmless_space(value->field, value->node->text)) {
        Finding *finding =
            diag_warning(reader->diag, &RULE_TRAILING_SPACE, value_place(arena, value),
                         "%s ends with a space, which stays in the text that CVS passes on", value_name(arena, value));
        fix_trailing_space(finding_help(finding_explained_by(finding, value), "delete the space"), value->node);
    } else if (value->field->otherwise && !is_choice(value->field, value->text)) {
        report_taken_for_other(reader, value);
    } else if (value->field->type == FIELD_FLAG) {
        if (value->node->type == CVSCONF_STRING && !is_flag_word(arena, value, FLAG_ON_WORDS) &&
            !is_flag_word(arena, value, FLAG_OFF_WORDS))
            report_misread(reader, value, "write true or false, without quotes");
    } else if (value->field->type == FIELD_BOOL_STRING || value->field->type == FIELD_WORD_SWITCH) {
        value->integer |= str_equal_any_case(value->text, "true");
        if (!value->integer && !str_equal_any_case(value->text, "false"))
            report_misread(reader, value, "write \"True\" or \"False\"");
    } else if ((value->field->flags & FIELD_TRUTHY) && value->node->type == CVSCONF_STRING && !value->integer) {
        value->integer = 1;
        Finding *finding =
            diag_warning(reader->diag, &RULE_MISREAD_SWITCH, value_place(arena, value),
                         "%s stays on: CVS reads the string %s as true", value->key, quoted(arena, value->text));
        finding_help(finding, "write false or true, without quotes");
    } else if ((reader->root->flags & FIELD_BRING_UP) &&
               (value->field->type == FIELD_STRING || value->field->type == FIELD_STRING_OR_NUMBER)) {
        check_pasted_text(reader, value);
    }
}

/* Fills `value` from its node, or reports why it cannot. */
static bool convert_node(const Reader *reader, Value *value) {
    const JsonNode *node = value->node;
    /* CVS does not type the cluster file's container, so a number there serves as text, except in a list. */
    const bool as_text = node->source->role == SOURCE_CLUSTER && node->type == CVSCONF_NUMBER && node->key;
    const ConvertResult outcome =
        convert(reader->diag->arena, value, as_text ? CVSCONF_STRING : node->type, node->text);
    if (outcome == WRONG_TYPE && (value->field->flags & FIELD_SUITE_REPORTS_TYPE))
        return false;
    if (outcome == WRONG_TYPE)
        report_wrong_type(reader, value);
    else if (outcome == OUT_OF_RANGE)
        report_bad_value(reader, value);
    else
        check_spelling(reader, value);
    return outcome == CONVERTED;
}

/* Unknown keys, missing keys and comments */

typedef struct {
    const Field *field; /* the closest, where one that is not written beats one that is */
    size_t count;
    bool absent;
} NearMisses;

static NearMisses near_misses(const Block *block, const char *key, uint64_t written) {
    NearMisses found = {0};
    for (size_t i = 0; i < block->count; i++) {
        if (!is_near_miss(key, block->fields[i].key))
            continue;
        const bool absent = !(written >> i & 1);
        if (found.count++ == 0 || (absent && !found.absent) ||
            (absent == found.absent &&
             edit_distance(key, block->fields[i].key, 2) < edit_distance(key, found.field->key, 2)))
            found = (NearMisses){&block->fields[i], found.count, absent};
    }
    return found;
}

/* The dotted name of the block below `parent` that knows `key`, or NULL. */
static const char *home_of(Arena *arena, const Field *parent, const char *key) {
    for (size_t i = 0; parent->block && i < parent->block->count; i++) {
        const Field *field = &parent->block->fields[i];
        if (field_named(field, key))
            return field->key;
        const char *below = home_of(arena, field, key);
        if (below)
            return dotted_key(arena, field->key, below);
    }
    return NULL;
}

static void advise_on_stray_key(const Reader *reader, Finding *finding, const Field *object, const char *key) {
    const char *home = field_named(reader->root, key) ? "the root" : home_of(finding->arena, reader->root, key);
    if (home) {
        finding_help(finding, "move it to %s, where CVS reads it", home);
        return;
    }
    finding_suggest(finding, field_nearest(object, key),
                    "delete it, or keep it as a comment: a root key that starts with an underscore");
}

static Finding *suggest_rename(Finding *finding, const JsonNode *member, const Field *meant, bool sure) {
    if (sure && suits_field(finding->arena, meant, member))
        finding_edit(finding, finding->place, json_quoted(finding->arena, meant->key));
    return finding_suggest(finding, meant->key, "");
}

void report_cluster_typo(Diag *diag, const Field *object, const JsonNode *member) {
    const Field *meant = near_misses(object->block, member->key, 0).field;
    if (meant)
        finding_suggest(diag_warning(diag, &RULE_UNKNOWN_KEY, json_key_place(diag->arena, member),
                                     "unknown key %s; CVS would ignore it", quoted(diag->arena, member->key)),
                        meant->key, "");
}

/* Returns whether the key is one that needs no finding of the usual kind. */
static bool settle_special_key(Diag *diag, const Value *object, const JsonNode *member) {
    const Field *field = object->field;
    if (member->source->role == SOURCE_CLUSTER && !(field->flags & FIELD_DROPS_UNKNOWN)) {
        report_cluster_typo(diag, field, member);
        return true;
    }
    if (field->flags & FIELD_ROOT)
        return str_listed(member->key, OTHER_ROOT_KEYS);
    return field->report_unknown && field->report_unknown(diag, object, member);
}

/* The block of a bring-up config that knows a stray key. Of several, it is the first that lacks the key. */
typedef struct {
    const char *name;        /* dotted; NULL if no block knows the key */
    const JsonNode *written; /* the key in that block, or NULL */
    const Field *row;
} KeyHome;

static void find_home(Arena *arena, const Field *field, const JsonNode *node, const char *name, const JsonNode *member,
                      KeyHome *best) {
    const Field *own = field_named(field, member->key);
    if (own) {
        const JsonNode *written = json_get(node, member->key);
        if (!best->name || (best->written && !written))
            *best = (KeyHome){name, written, own};
    }
    for (size_t i = 0; field->block && i < field->block->count; i++) {
        const Field *row = &field->block->fields[i];
        if (row->block)
            find_home(arena, row, json_get(node, row->key), dotted_key(arena, name, row->key), member, best);
        else if (!best->name && row->type == FIELD_LIST && field_named(row->item, member->key))
            best->name = str_concat(arena, "an item of ", dotted_key(arena, name, row->key), "");
    }
}

/* Each root key is read by a suite of its own, so a key has a home only under the same one. */
static KeyHome home_in_bring_up(Arena *arena, const Value *object, const JsonNode *member) {
    while (object->owner && object->owner->owner)
        object = object->owner;
    KeyHome home = {0};
    find_home(arena, object->field, object->node, object->key ? object->key : "", member, &home);
    return home;
}

static void report_new_or_stray_key(Diag *diag, const Value *object, const JsonNode *member, const Field *near) {
    Arena *arena = diag->arena;
    const bool closed = object->field->flags & FIELD_CLOSED;
    const KeyHome home = diag_wants_advice(diag) ? home_in_bring_up(arena, object, member) : (KeyHome){0};
    const bool harmless = !closed && home.written && json_fingerprint(home.written) == json_fingerprint(member);
    const cvsconf_severity severity = (home.name && !harmless) || (closed && near) ? CVSCONF_ERROR
                                      : closed                                     ? CVSCONF_WARNING
                                                                                   : CVSCONF_NOTE;
    Finding *finding = diag_report(diag, &RULE_UNKNOWN_KEY, severity, json_key_place(arena, member),
                                   home.name ? "%s is in the wrong block; CVS would %s it"
                                             : "unknown key %s; CVS would %s it, unless it is newer than cvsconf",
                                   quoted(arena, member->key), closed ? "refuse" : "ignore");
    /* This explains what follows from the key's absence in its own block: see report_missing(). */
    if (home.row && !home.written)
        finding_about(finding, home.row, false);
    if (home.name)
        finding_help(finding, home.written ? "delete it; CVS reads the one in %s" : "move it to %s, where CVS reads it",
                     home.name);
    else
        finding_suggest(finding, near ? near->key : field_nearest(object->field, member->key),
                        "delete it, or start it with an underscore to keep it as a comment");
}

/* Reports `member` of `object`. `written` has a bit for each row that the object spells rightly. Returns the row that
 * the member surely stands for, so that it is not also missing, or NULL. */
static const Field *report_unknown_key(const Reader *reader, const Value *object, const JsonNode *member,
                                       uint64_t written) {
    Diag *diag = reader->diag;
    const unsigned flags = object->field->flags;
    const bool closed = flags & FIELD_CLOSED;
    const NearMisses near = near_misses(object->field->block, member->key, written);
    if (settle_special_key(diag, object, member))
        return NULL;
    const bool bring_up = reader->root->flags & FIELD_BRING_UP;
    if (bring_up && !near.absent) {
        report_new_or_stray_key(diag, object, member, near.field);
        return NULL;
    }
    const bool error = closed || (near.field && !(flags & FIELD_DROPS_UNKNOWN));
    const bool needed = error && near.absent && ((near.field->flags & FIELD_REQUIRED) || (bring_up && !object->owner));
    const bool refused = (closed && !bring_up) || (needed && checked_by_cvs_inside(object));
    Finding *finding = diag_report(diag, &RULE_UNKNOWN_KEY, error_if(error), json_key_place(diag->arena, member),
                                   "unknown key %s; CVS would %s", quoted(diag->arena, member->key),
                                   refused  ? "refuse the file"
                                   : closed ? "refuse it"
                                   : needed ? "ignore it, and then fail"
                                            : "ignore it");
    finding_refused(finding, refused);
    if (!near.field)
        advise_on_stray_key(reader, finding, object->field, member->key);
    else if (near.absent)
        suggest_rename(finding, member, near.field,
                       near.count == 1 && is_sole_misspelling(member, object->field, near.field->key));
    else
        finding_help(finding, "did you mean \"%s\"? That key is there too: keep one of the two", near.field->key);
    finding->assumed = near.absent;
    return error && near.absent && !diag->assume_nothing ? near.field : NULL;
}

/* In an object that takes any key, its misspelling_of() decides which keys are typos. */
static bool is_typo_for(const Field *object, const char *written, const char *key) {
    if (!is_near_miss(written, key) || field_named(object, written))
        return false;
    if (!object->misspelling_of)
        return true;
    const char *meant = object->misspelling_of(written);
    return meant && strcmp(meant, key) == 0;
}

const JsonNode *find_misspelling(const Value *object, const char *key) {
    JSON_EACH (member, object->node) {
        if (member->key && !json_is_comment(member) && is_typo_for(object->field, member->key, key))
            return member;
    }
    return NULL;
}

Finding *report_missing(Diag *diag, cvsconf_severity severity, const Value *object, const Field *field,
                        const char *effect) {
    Arena *arena = diag->arena;
    const JsonNode *member = diag->assume_nothing ? NULL : find_misspelling(object, field->key);
    if (member)
        return suggest_rename(
            finding_assumed(diag_report(diag, &RULE_UNKNOWN_KEY, severity, json_key_place(arena, member),
                                        "unknown key %s where %s is needed; %s", quoted(arena, member->key), field->key,
                                        effect)),
            member, field, is_sole_misspelling(member, object->field, field->key));
    const Value absent = {.owner = object, .key = field->key};
    Finding *finding = diag_report(diag, &RULE_MISSING_KEY, severity, value_place(arena, &absent), "%s is missing; %s",
                                   value_name(arena, &absent), effect);
    return finding_help(finding_explained_by(finding, field), "add \"%s\": %s", field->key, field_advice(arena, field));
}

Finding *report_comment(Diag *diag, const JsonNode *comment, const char *effect) {
    return finding_help(diag_warning(diag, &RULE_NESTED_COMMENT, json_key_place(diag->arena, comment),
                                     "%s is no comment to CVS here; it would %s", quoted(diag->arena, comment->key),
                                     effect),
                        "move it to the root of the file, or delete it");
}

/* Reports a comment of `object` if CVS would not take it for one. */
static void check_comment(const Reader *reader, const Value *object, const JsonNode *comment) {
    const Field *field = object->field;
    const bool passes = field->flags & FIELD_PASSES_COMMENTS;
    const bool takes_comments = reader->drops_nested_comments || (reader->root->flags & FIELD_BRING_UP);
    if (!passes && (takes_comments || !(field->flags & (FIELD_CLOSED | FIELD_NO_COMMENTS))))
        return;
    if (field->flags & FIELD_CLOSED)
        report_comment(reader->diag, comment, "refuse the file, unless your CVS has commit 19c33936");
    else if (checked_by_cvs_inside(object) && (field->item->type != FIELD_STRING || comment->type != CVSCONF_STRING))
        finding_refused(report_comment(reader->diag, comment, "refuse the file"), true);
    else
        report_comment(reader->diag, comment, passes ? "pass it on as a setting" : "pass it to Docker");
}

/* Walking the tables */

/* An object while its members are read. */
typedef struct {
    Value *value;
    char *target;
    Value **tail;
    uint64_t written; /* a bit for each row of its block */
    bool sparse;      /* what is not written stays NULL */
} ObjectReader;

static void read_value(const Reader *reader, Value *value, void *target, bool sparse);

static Value *new_value(Arena *arena, const Field *field, const Value *owner, const JsonNode *node) {
    Value *value = arena_alloc(arena, sizeof *value);
    value->field = field;
    value->owner = owner;
    value->node = node;
    value->key = field->key || !node ? field->key : node->key;
    value->text = "";
    return value;
}

static Value **append(Value **tail, Value *value) {
    *tail = value;
    return &value->next;
}

Value *schema_value(Arena *arena, const Field *field, const Value *owner, const char *text) {
    Value *value = new_value(arena, field, owner, NULL);
    const cvsconf_type type = field->type == FIELD_JSON_BOOL ? CVSCONF_BOOL : CVSCONF_STRING;
    value->state = convert_text(arena, value, type, text) ? VALUE_DEFAULT : VALUE_FAULTY;
    return value;
}

static void read_default(Arena *arena, Value *value) {
    const Field *field = value->field;
    if (!field->fallback)
        return;
    value->state = VALUE_DEFAULT;
    if (field->type != FIELD_LIST) {
        convert_text(arena, value, CVSCONF_STRING, field->fallback);
        return;
    }
    Value **tail = &value->first;
    for (char *rest = field->fallback[0] ? arena_string(arena, field->fallback) : NULL; rest;)
        tail = append(tail, schema_value(arena, field->item, value, str_split(&rest, ',')));
}

Value *schema_default(Arena *arena, const Field *field) {
    Value *value = new_value(arena, field, NULL, NULL);
    read_default(arena, value);
    return value;
}

static Value *read_item(const Reader *reader, const Field *field, const Value *owner, const JsonNode *node) {
    Value *value = new_value(reader->diag->arena, field, owner, node);
    if (field->block)
        value->members = arena_alloc(reader->diag->arena, field->block->size);
    read_value(reader, value, value->members, true);
    return value;
}

static void read_member(const Reader *reader, ObjectReader *object, const Field *field, const JsonNode *node,
                        ValueState state) {
    Value *value = new_value(reader->diag->arena, field, object->value, node);
    value->state = state;
    void *target = field->offset  ? object->target + field->offset
                   : field->block ? arena_alloc(reader->diag->arena, field->block->size)
                                  : NULL;
    if (target)
        *(Value **)target = value;
    object->written |= UINT64_C(1) << (field - object->value->field->block->fields);
    object->tail = append(object->tail, value);
    read_value(reader, value, target, object->sparse);
}

/* Returns whether some key is unknown. */
static bool read_known_members(const Reader *reader, ObjectReader *object) {
    const Field *field = object->value->field;
    bool unknown = false;
    JSON_EACH (member, object->value->node) {
        const Field *row = field_named(field, member->key);
        if (row)
            read_member(reader, object, row, member, VALUE_ABSENT);
        else if (json_is_comment(member))
            check_comment(reader, object->value, member);
        else if (field->item && !member->faulty_key)
            object->tail = append(object->tail, read_item(reader, field->item, object->value, member));
        else
            unknown = true;
    }
    return unknown;
}

/* Returns whether every key could be read: one that could not may be any that seems to be missing. */
static bool read_unknown_members(const Reader *reader, ObjectReader *object) {
    const Field *field = object->value->field;
    JSON_EACH (member, object->value->node) {
        if (member->faulty_key || field->item || json_is_comment(member) || field_named(field, member->key))
            continue;
        const Field *meant = report_unknown_key(reader, object->value, member, object->written);
        if (meant)
            read_member(reader, object, meant, member, VALUE_ABSENT);
    }
    return !json_has_faulty_key(object->value->node);
}

/* Whether the value is, or lies in, a root block or an alias that a bring-up config leaves out. No suite then reads
 * that block, so it needs no keys and has no defaults. */
static bool is_left_out(const Value *value) {
    return !value->node && value->owner &&
           ((value->owner->field->flags & FIELD_BRING_UP) || (value->field->flags & FIELD_ALIAS) ||
            is_left_out(value->owner));
}

static void read_absent_members(const Reader *reader, ObjectReader *object, bool legible) {
    const Block *block = object->value->field->block;
    for (size_t i = 0; i < block->count; i++) {
        const Field *field = &block->fields[i];
        if (object->written >> i & 1)
            continue;
        const bool required = (field->flags & FIELD_REQUIRED) && !is_left_out(object->value);
        if (required && legible) {
            const bool refused = checked_by_cvs_inside(object->value);
            finding_refused(report_missing(reader->diag, CVSCONF_ERROR, object->value, field,
                                           refused ? "CVS would refuse the file" : "the run would fail"),
                            refused);
        }
        read_member(reader, object, field, NULL, required || !legible ? VALUE_FAULTY : VALUE_ABSENT);
    }
}

static void read_object(const Reader *reader, Value *value, void *target, bool sparse) {
    ObjectReader object = {value, target, &value->first, 0, sparse};
    bool legible = value->state != VALUE_FAULTY;
    if (given(value) && read_known_members(reader, &object))
        legible = read_unknown_members(reader, &object);
    if (value->field->block) {
        *(Value **)target = value;
        if (!sparse)
            read_absent_members(reader, &object, legible);
    }
}

/* In a list of strings, all items of one other type get the same finding. Once that finding is dropped for lack of
 * room, such items are skipped, which saves the memory of their values. */
static void read_list(const Reader *reader, Value *value) {
    const Field *field = value->field->item;
    bool skips[CVSCONF_OBJECT + 1] = {0};
    Value **tail = &value->first;
    JSON_EACH (item, value->node) {
        const bool is_no_string = field->type == FIELD_STRING && item->type != CVSCONF_STRING && !item->faulty;
        if (is_no_string && skips[item->type])
            continue;
        const size_t dropped = reader->diag->dropped;
        Value *read = read_item(reader, field, value, item);
        tail = append(tail, read);
        skips[item->type] |= is_no_string && !usable(read) && reader->diag->dropped > dropped;
    }
}

/* Whether a container has very many entries that are too short to be valid. Reading them would take far more memory
 * than a file of that size may. */
static bool is_flooded(const Value *value) {
    const JsonNode *node = value->node;
    return node->count > LIMIT_SHORT_ENTRIES &&
           (node->end - node->start) / node->count < value->field->least_entry_bytes;
}

static bool check_container(const Reader *reader, const Value *value) {
    const Field *field = value->field;
    if (value->node->type != (field->type == FIELD_LIST ? CVSCONF_ARRAY : CVSCONF_OBJECT)) {
        report_wrong_type(reader, value);
        return false;
    }
    Arena *arena = reader->diag->arena;
    const bool too_many = field->most && value->node->count > field->most;
    if (!too_many && is_flooded(value)) {
        finding_help(diag_refusal(reader->diag, &RULE_LIMIT, value_place(arena, value),
                                  "%s has %u entries that are too short to be valid, past the limit of %d",
                                  value_name(arena, value), value->node->count, LIMIT_SHORT_ENTRIES),
                     "keep a few of them, and check again");
        return false;
    }
    if (!too_many)
        return true;
    finding_help(diag_refusal(reader->diag, &RULE_LIMIT, value_place(arena, value),
                              "%s has %u entries, past the limit of %lld", value_name(arena, value), value->node->count,
                              (long long)field->most),
                 "split it over several configs");
    return false;
}

static bool stands_for_absent(const Reader *reader, const Value *value) {
    return json_is(value->node, CVSCONF_NULL) && field_takes_null(value->field, reader->null_is_absent);
}

static void read_value(const Reader *reader, Value *value, void *target, bool sparse) {
    const FieldType type = value->field->type;
    if (value->node && !stands_for_absent(reader, value)) {
        const bool valid =
            !value->node->faulty && (type >= FIELD_LIST ? check_container(reader, value) : convert_node(reader, value));
        value->state = valid ? VALUE_GIVEN : VALUE_FAULTY;
    } else if (value->state != VALUE_FAULTY && !is_left_out(value)) {
        if (type == FIELD_OBJECT)
            value->state = VALUE_DEFAULT;
        else
            read_default(reader->diag->arena, value);
    }
    if (type == FIELD_OBJECT)
        read_object(reader, value, target, sparse);
    else if (type == FIELD_LIST && given(value))
        read_list(reader, value);
}

void schema_read(const Reader *reader, const JsonNode *root, void *target) {
    read_value(reader, new_value(reader->diag->arena, reader->root, NULL, root), target, false);
}

Value *schema_read_item(const Reader *reader, const Field *field, const JsonNode *node) {
    return read_item(reader, field, NULL, node);
}
