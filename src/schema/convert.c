#include "schema/convert.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"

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
           "them to the trainer as they are.",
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
           "enforce_thresholds. It takes any word but True for off in verify_network_errors.",
    .wrong = "\"verify_network_errors\": \"yes\"",
    .right = "\"verify_network_errors\": \"True\"",
    .evidence = {{"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

typedef enum { CONVERTED, WRONG_TYPE, OUT_OF_RANGE } Outcome;

static int64_t greatest(const Field *field) {
    return field->most ? field->most : LIMIT_COUNT;
}

static Outcome to_bool(Value *value, cvsconf_type type) {

    if (type == CVSCONF_NUMBER && parse_number(value->text, &value->number)) {
        value->integer = value->number == 1;
        return value->number == 0 || value->number == 1 ? CONVERTED : WRONG_TYPE;
    }
    value->integer = str_find_any_case(value->text, TRUE_WORDS) != NULL;
    return value->integer || str_find_any_case(value->text, FALSE_WORDS) ? CONVERTED : WRONG_TYPE;
}

/* CVS's loader trims a quoted number. */
static bool read_number(Arena *arena, Value *value) {
    return parse_number(value->text, &value->number) || parse_number(str_trimmed(arena, value->text), &value->number);
}

static Outcome to_int(Arena *arena, Value *value, cvsconf_type type) {
    if (!read_number(arena, value) || (type == CVSCONF_STRING && strpbrk(value->text, "eE")))
        return WRONG_TYPE;
    if (magnitude(value->number) > LIMIT_COUNT)
        return OUT_OF_RANGE;
    value->integer = (int64_t)value->number;
    if ((double)value->integer != value->number)
        return WRONG_TYPE;
    const bool too_small = value->integer < 1 && !(value->field->flags & FIELD_SIGNED);
    return too_small || value->integer > greatest(value->field) ? OUT_OF_RANGE : CONVERTED;
}

static Outcome to_count(Value *value) {
    if (value->text[0] == '\0' && (value->field->flags & FIELD_MAY_BE_EMPTY))
        return CONVERTED;
    return parse_count(value->text, &value->integer) ? CONVERTED : OUT_OF_RANGE;
}

static bool is_later_choice(const Value *value) {
    return value->field->later_choice && str_equal(value->text, value->field->later_choice);
}

static Outcome to_string(Arena *arena, Value *value) {
    const Field *field = value->field;
    if (field->most && strlen(value->text) > (size_t)field->most)
        return OUT_OF_RANGE;
    if (field->flags & FIELD_ANY_CASE)
        value->text = str_upper(arena, str_trimmed(arena, value->text));
    if (field->choices)
        return str_listed(value->text, field->choices) || is_later_choice(value) ? CONVERTED : OUT_OF_RANGE;
    return (field->flags & FIELD_NOT_EMPTY) && value->text[strspn(value->text, " ")] == '\0' ? OUT_OF_RANGE : CONVERTED;
}

static bool takes(FieldType field, cvsconf_type type) {
    enum { BOOL = 1 << CVSCONF_BOOL, NUMBER = 1 << CVSCONF_NUMBER, STRING = 1 << CVSCONF_STRING };
    static const int taken[FIELD_OBJECT + 1] = {
        [FIELD_STRING] = STRING,
        [FIELD_BOOL] = BOOL | NUMBER | STRING,
        [FIELD_JSON_BOOL] = BOOL,
        [FIELD_BOOL_STRING] = STRING,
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

static Outcome convert(Arena *arena, Value *value, cvsconf_type type, const char *text) {
    if (value->field->type == FIELD_SWITCH && type == CVSCONF_BOOL && str_equal(text, "false"))
        return convert(arena, value, CVSCONF_STRING, "0");
    if ((value->field->flags & FIELD_EMPTY_IS_DEFAULT) && type == CVSCONF_STRING && !text[0])
        text = value->field->fallback;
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

bool convert_text(Arena *arena, Value *value, cvsconf_type type, const char *text) {
    return convert(arena, value, type, text) == CONVERTED;
}

bool checked_by_cvs_inside(const Value *object) {
    while (object && !(object->field->flags & FIELD_UNCHECKED))
        object = object->owner;
    return !object;
}

static bool checked_by_cvs(const Value *value) {
    if (value->node && value->node->source->role != SOURCE_CONFIG)
        return false;
    if (value->field->type != FIELD_OBJECT && (value->field->flags & FIELD_UNCHECKED))
        return false;
    return checked_by_cvs_inside(value->owner);
}

static const char *expectation(Arena *arena, const Field *field) {
    static const char *const phrases[] = {
        [FIELD_STRING] = "a string",
        [FIELD_BOOL] = "true or false",
        [FIELD_JSON_BOOL] = "true or false, without quotes",
        [FIELD_BOOL_STRING] = "the string \"True\" or \"False\"",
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
    return field->flags & FIELD_NOT_NEGATIVE ? "a number of 0 or more" : phrases[field->type];
}

const char *node_in_message(Arena *arena, const JsonNode *node) {
    if (node->type == CVSCONF_STRING)
        return quoted(arena, node->text);
    return node->type < CVSCONF_ARRAY ? arena_format(arena, "%.40s", node->text) : json_type_name(node);
}

static Finding *report(const Reader *reader, const Rule *rule, const Value *value, bool refused) {
    Arena *arena = reader->diag->arena;
    const Field *field = value->field;
    const char *effect = refused ? "CVS would refuse the file" : "CVS would load it, and then fail or misread it";
    if (field->type == FIELD_SWITCH)
        effect = "anything but 1 silently leaves it off";
    const bool of_length = field->type == FIELD_STRING && !field->choices && rule == &RULE_BAD_VALUE;
    const char *fault = of_length ? (value->text[strspn(value->text, " ")] ? "is too long" : "is empty")
                                  : arena_format(arena, "must be %s, not %s", expectation(arena, field),
                                                 node_in_message(arena, value->node));
    Finding *finding = diag_report(reader->diag, rule, reader->severity, value_place(arena, value), "%s %s; %s",
                                   value_name(arena, value), fault, effect);
    if (field->example)
        finding_help(finding, "write %s", field_advice(arena, field));
    else if (field->fallback && field->fallback[0] && field->type != FIELD_LIST)
        finding_help(finding, "write %s; the default is %s", expectation(arena, field), field->fallback);
    else
        finding_help(finding, "write %s", expectation(arena, field));
    return finding_refused(finding_makes_unusable(finding), refused);
}

static bool needs_only_quotes(const Value *value) {
    const FieldType type = value->field->type;
    if (value->node->type == CVSCONF_BOOL)
        return type == FIELD_BOOL_STRING;
    return value->node->type == CVSCONF_NUMBER && !value->field->choices &&
           (type == FIELD_STRING || type == FIELD_COUNT_STRING);
}

bool suits_field(Arena *arena, const Field *field, const JsonNode *node) {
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

void report_wrong_type(const Reader *reader, const Value *value) {
    const JsonNode *node = value->node;
    /* Python's spelling of a literal has a finding already. */
    if (node->type <= CVSCONF_BOOL && !str_starts(node->source->text.bytes + node->start, node->text))
        return;
    Finding *finding = report(reader, &RULE_WRONG_TYPE, value, checked_by_cvs(value));
    if (needs_only_quotes(value))
        finding_edit(finding, finding->place, json_quoted(reader->diag->arena, node->text));
    if (finding->edits || (node->type == CVSCONF_BOOL && value->field->type == FIELD_STRING))
        finding_help(finding, "quote it: \"%.40s\"", node->text);
    else if (node->type == CVSCONF_NULL && (value->field->fallback || value->field->type == FIELD_OBJECT) &&
             value->owner && !(value->field->flags & FIELD_REQUIRED))
        finding_help(finding, "delete it, or write %s", expectation(reader->diag->arena, value->field));
    fix_if_only_space(finding, value);
}

static void report_bad_value(const Reader *reader, const Value *value) {
    const char *const *choices = value->field->choices;
    Finding *finding = report(reader, &RULE_BAD_VALUE, value, choices && checked_by_cvs(value));
    if (choices)
        finding_suggest(finding, suggest(value->text, choices), finding->help);
    fix_if_only_space(finding, value);
}

/* Some values convert, and yet may not do what they say. */
static void check_spelling(const Reader *reader, Value *value) {
    Arena *arena = reader->diag->arena;
    if (is_later_choice(value)) {
        finding_help(
            diag_warning(reader->diag, &RULE_BAD_VALUE, value_place(arena, value),
                         "%s needs CVS %s or later, and is refused before that; nothing that depends on it is checked",
                         value->text, value->field->later_cvs),
            "make sure that your CVS has a template for it, or write %s", expectation(arena, value->field));
    } else if (value->field->type == FIELD_BOOL_STRING) {
        value->integer = str_equal_any_case(value->text, "true");
        if (!value->integer && !str_equal_any_case(value->text, "false"))
            finding_help(diag_warning(reader->diag, &RULE_MISREAD_SWITCH, value_place(arena, value),
                                      "CVS reads %s as off", quoted(arena, value->text)),
                         "write \"True\" or \"False\"");
    } else if ((value->field->flags & FIELD_TRUTHY) && value->node->type == CVSCONF_STRING && !value->integer) {
        value->integer = 1;
        Finding *finding =
            diag_warning(reader->diag, &RULE_MISREAD_SWITCH, value_place(arena, value),
                         "%s stays on: CVS reads the string %s as true", value->key, quoted(arena, value->text));
        finding_help(finding, "write false or true, without quotes");
    }
}

bool convert_node(const Reader *reader, Value *value) {
    const JsonNode *node = value->node;
    /* CVS does not type the cluster file's container, so a number there serves as text, except in a list. */
    const bool as_text = node->source->role == SOURCE_CLUSTER && node->type == CVSCONF_NUMBER && node->key;
    const Outcome outcome = convert(reader->diag->arena, value, as_text ? CVSCONF_STRING : node->type, node->text);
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
