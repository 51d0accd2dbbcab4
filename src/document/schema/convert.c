#include "document/schema/convert.h"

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
           "them to the trainer as they are. A number of a test that is switched off is only a warning.",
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

/* CVS's loader wants a digit on both sides of a dot. YAML, which reads the values that it passes on, does not. */
static bool is_spelt_as_int(const Value *value) {
    const char *text = value->text, *dot = strchr(text, '.');
    const bool has_bare_dot = dot && (dot == text || !is_digit(dot[-1]) || !is_digit(dot[1]));
    if (has_bare_dot && ((value->field->flags & FIELD_CHECKED) || checked_by_cvs_inside(value->owner)))
        return false;
    return !strpbrk(text, "eE");
}

static Outcome to_int(Arena *arena, Value *value, cvsconf_type type) {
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

static Outcome to_count(Value *value) {
    if (value->text[0] == '\0' && (value->field->flags & FIELD_MAY_BE_EMPTY))
        return CONVERTED;
    return parse_count(value->text, &value->integer) ? CONVERTED : OUT_OF_RANGE;
}

static bool is_choice(const Field *field, const char *text) {
    return str_listed(text, field->choices) || (field->later_choices && str_listed(text, field->later_choices));
}

static Outcome to_string(Arena *arena, Value *value) {
    const Field *field = value->field;
    if (field->most && strlen(value->text) > (size_t)field->most)
        return OUT_OF_RANGE;
    if (field->flags & FIELD_ANY_CASE)
        value->text = str_upper(arena, str_trimmed(arena, value->text));
    if (field->flags & FIELD_LOWERED)
        value->text = str_lower(arena, value->text);
    if (field->choices)
        return is_choice(field, value->text) ? CONVERTED : OUT_OF_RANGE;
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

static Outcome convert(Arena *arena, Value *value, cvsconf_type type, const char *text) {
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
    const Value *owner = value->owner;
    const bool picked = owner && (value->field->flags & owner->field->flags & FIELD_CHECKED);
    return checked_by_cvs_inside(picked ? owner->owner : owner);
}

static bool is_number(const Field *field) {
    return field->type == FIELD_INT || field->type == FIELD_NUMBER;
}

/* What the loader converts, though cvsconf takes it for a mistake. */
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
    if (!key || magnitude(value->number) >= (double)INT64_MAX) /* the loader refuses such an int */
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

static const char *effect_of(Arena *arena, const Value *value, bool refused, bool unused) {
    const Field *field = value->field;
    if (unused)
        return arena_format(arena, "it is unused while %s is false", field->used_if);
    if (refused)
        return field->since ? arena_format(arena, "CVS %s would refuse the file", field->since)
                            : "CVS would refuse the file";
    if (is_number(field) && value->node->type == CVSCONF_BOOL)
        return json_is_truthy(value->node) ? "it would be read as 1" : "it would be read as 0";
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
    Finding *finding = report(reader, &RULE_WRONG_TYPE, value, loader_refuses_type(reader->diag->arena, value));
    if (needs_only_quotes(value))
        finding_edit(finding, finding->place, json_quoted(reader->diag->arena, node->text));
    if (finding->edits || (node->type == CVSCONF_BOOL && value->field->type == FIELD_STRING))
        finding_help(finding, "quote it: \"%.40s\"", node->text);
    else if (node->type == CVSCONF_NULL && (value->field->fallback || value->field->type >= FIELD_LIST) &&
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
    if (has_harmless_space(value->field, value->node->text)) {
        Finding *finding =
            diag_warning(reader->diag, &RULE_TRAILING_SPACE, value_place(arena, value),
                         "%s ends with a space, which stays in the text that CVS passes on", value_name(arena, value));
        fix_trailing_space(finding_help(finding_explained_by(finding, value), "delete the space"), value->node);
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
