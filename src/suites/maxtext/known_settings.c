#include "suites/maxtext/known_settings.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/field.h"

/* The names are arrays, as relocating pointers at start-up adds 2% to the instructions for one config. */
static const struct KnownKey {
    char name[55];
    unsigned char type;
} KEYS[] = {
#define KEY(name, type) {#name, SETTING_##type},
#include "suites/maxtext/known_settings.def"
};

static int compare_key(const void *key, const void *row) {
    return strcmp(key, ((const struct KnownKey *)row)->name);
}

static const struct KnownKey *find_key(const char *key) {
    return bsearch(key, KEYS, COUNT_OF(KEYS), sizeof KEYS[0], compare_key);
}

const char *maxtext_key_at(size_t index) {
    return index < COUNT_OF(KEYS) ? KEYS[index].name : NULL;
}

bool maxtext_knows(const char *key) {
    return find_key(key);
}

SettingType maxtext_key_type(const char *key) {
    const struct KnownKey *known = find_key(key);
    return known ? (SettingType)known->type : SETTING_ANY;
}

const char *maxtext_choices(SettingType type) {
    switch (type) {
#define CHOICES(name, words)                                                                                           \
    case SETTING_##name:                                                                                               \
        return words;
#include "suites/maxtext/known_choices.def"
    default:
        return NULL;
    }
}

const char *maxtext_key_meant(const char *key) {
    if (maxtext_knows(key))
        return NULL;
    Suggestion suggestion = {.word = key};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        suggestion_offer(&suggestion, KEYS[i].name);
    return suggestion.best;
}

bool maxtext_key_surely_means(const char *key, const char *meant) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (is_near_miss(key, KEYS[i].name) != (KEYS[i].name == meant))
            return false;
    }
    return true;
}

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

bool maxtext_key_takes(const char *key, Yaml yaml) {
    const SettingType type = maxtext_key_type(key);
    return yaml.type != YAML_BROKEN && (type == SETTING_ANY || yaml.type == YAML_UNKNOWN ||
                                        (yaml.type == YAML_NULL ? may_be_null(key, type) : has_type(yaml, type)));
}

/* Reading a value as YAML. */

#define BAD_REFERENCE "a ${...} that names no setting"

static Yaml yaml_of(YamlType type, const char *text) {
    return (Yaml){type, text, 0};
}

/* OmegaConf reads ${name} as another setting, and ${oc.env:NAME} as a variable. */
static bool has_bad_reference(Arena *arena, const char *text) {
    for (const char *at = text; (at = strstr(at, "${")); at += 2) {
        const size_t size = alphanumeric_length(at + 2, "_");
        const bool escaped = at > text && at[-1] == '\\';
        if (!escaped && !str_starts(at, "${oc.") &&
            !(is_one_of(at[2 + size], ".[}") && maxtext_knows(arena_format(arena, "%.*s", (int)size, at + 2))))
            return true;
    }
    return false;
}

static bool holds_bad_reference(Arena *arena, const JsonNode *node) {
    JSON_EACH (item, node) {
        if (!item->faulty && holds_bad_reference(arena, item))
            return true;
    }
    return has_bad_reference(arena, node->text);
}

static const char *without_comment(Arena *arena, const char *text) {
    const char *comment = text[0] == '#' ? text : strstr(text, " #");
    return comment ? str_trimmed(arena, arena_format(arena, "%.*s", (int)(comment - text), text)) : text;
}

static const char *why_broken(const char *text) {
    if (is_one_of(text[0], "*@%`,]}") || (is_one_of(text[0], "-?") && (!text[1] || text[1] == ' ')))
        return "a first character that YAML reserves";
    for (const char *c = text; *c; c++) {
        if (*c == ':' && (!c[1] || is_space(c[1])))
            return c[1] ? "a colon before a space" : "a colon at its end";
        if (*c == '\n' && !is_space(c[1]) && c[1] != '#')
            return "a line break";
    }
    return NULL;
}

/* YAML allows underscores between digits, and hexadecimal. */
static bool read_number(Arena *arena, const char *text, double *number) {
    if (!is_one_of(text[0], DIGITS "+-."))
        return false;
    if (parse_number(text, number))
        return true;
    char *plain = arena_string(arena, text), *end = plain;
    for (const char *c = text; *c; c++) {
        if (*c != '_')
            *end++ = *c;
    }
    *end = '\0';
    if (!str_starts(plain, "0x") || !str_consists_of(plain + 2, DIGITS "abcdefABCDEF"))
        return parse_number(plain, number);
    *number = strtod(plain, NULL);
    return true;
}

/* MaxText itself takes "none", in any letter case, for null. */
static Yaml read_plain(Arena *arena, const char *text) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const trues[] = {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON", NULL};
    static const char *const falses[] = {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", NULL};
    Yaml yaml = {YAML_STRING, text, str_listed(text, trues)};
    const char *fault = why_broken(text);
    if (fault)
        return yaml_of(YAML_BROKEN, fault);
    if (str_listed(text, nulls) || str_equal_any_case(text, "none"))
        yaml.type = YAML_NULL;
    else if (yaml.number != 0 || str_listed(text, falses))
        yaml.type = YAML_BOOL;
    else if (read_number(arena, text, &yaml.number))
        yaml.type = YAML_NUMBER;
    return yaml;
}

static Yaml read_quoted(Arena *arena, const char *text) {
    const char *close = strchr(text + 1, text[0]);
    if (!close)
        return yaml_of(YAML_BROKEN, "a quote that is never closed");
    if (close[1] || strchr(text, '\\') || strstr(text, "${"))
        return yaml_of(YAML_UNKNOWN, text);
    return yaml_of(YAML_STRING, arena_format(arena, "%.*s", (int)(close - text - 1), text + 1));
}

static Yaml read_text(Arena *arena, const char *text) {
    if (is_space(text[0]) || is_space(text[strlen(text) - 1]))
        text = str_trimmed(arena, text);
    const bool in_quotes = is_one_of(text[0], "\"'");
    text = in_quotes ? text : without_comment(arena, text);
    if (has_bad_reference(arena, text))
        return yaml_of(YAML_BROKEN, BAD_REFERENCE);
    if (in_quotes)
        return read_quoted(arena, text);
    if (is_one_of(text[0], "[{"))
        return strchr(text, text[0] == '[' ? ']' : '}') ? yaml_of(YAML_COLLECTION, text)
                                                        : yaml_of(YAML_BROKEN, "a bracket that is never closed");
    /* Anchors, tags and blocks of text. */
    if (is_one_of(text[0], "&!|>"))
        return yaml_of(YAML_UNKNOWN, text);
    const Yaml yaml = read_plain(arena, text);
    return yaml.type != YAML_BROKEN && strstr(text, "${") ? yaml_of(YAML_UNKNOWN, text) : yaml;
}

Yaml yaml_read(Arena *arena, const JsonNode *node) {
    switch (node->type) {
    case CVSCONF_NULL:
        return yaml_of(YAML_NULL, node->text);
    case CVSCONF_BOOL:
        return (Yaml){YAML_BOOL, node->text, node->number};
    case CVSCONF_NUMBER:
        return (Yaml){YAML_NUMBER, node->text, node->number};
    case CVSCONF_STRING:
        return node->text[0] ? read_text(arena, node->text) : yaml_of(YAML_STRING, "");
    default:
        return holds_bad_reference(arena, node) ? yaml_of(YAML_BROKEN, BAD_REFERENCE) : yaml_of(YAML_COLLECTION, "");
    }
}
