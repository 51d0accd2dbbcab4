#include "commands/edit/values.h"

#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "commands/edit/user_configs.h"
#include "config/cluster.h"
#include "config/document.h"
#include "document/json/writer.h"
#include "document/splice/tree.h"
#include "suites/registry.h"
#include "training/container/image.h"
#include "training/container/network.h"
#include "training/jobs/site_values.h"
#include "training/jobs/sweep_format.h"

enum { MAX_PATH_BYTES = 4096, MAX_NEW_KEYS = 16 };

/* The ranks of settings, from the weakest to the strongest, which is the order in which they are made. */
enum { RANK_FILE = 1, RANK_FILE_MODE, RANK_FILE_SUITE, RANK_FILE_SUITE_MODE, RANK_SET, RANK_UNSET };

/* The configs that a setting is for. A first key such as megatron, distributed or rccl narrows them. */
typedef struct {
    const Suite *suite; /* NULL for any */
    bool single, distributed;
} SettingScope;

/* One value to set or to remove. */
typedef struct {
    const char *path;     /* dotted; of a --set, with its =VALUE, since a key may hold "=" too */
    const char *typed;    /* `path` with the keys of its scope before it */
    const JsonNode *node; /* in the values file, or NULL */
    SettingScope scope;
    int rank;
    bool removes;
} Setting;

typedef struct {
    Setting *items;
    size_t count;
} Settings;

/* Where a setting leads in one config. */
typedef struct {
    NewValue *value;                    /* the last on the path that is there */
    const char *new_keys[MAX_NEW_KEYS]; /* the rest of the path; NULL for a new item */
    size_t new_count;
    const Field *field;        /* NULL if the suite does not know it */
    const char *dotted, *text; /* the path, and the value as text */
    bool by_index;

    /* If it leads nowhere: the key after `dotted` that is not known, or else the whole reason. */
    const char *unknown_key, *fault;
} Target;

/* A config while its values are changed. */
typedef struct {
    ConfigDraft *draft;
    const Config *before;
    NewValue *root;
    const char *image_declined; /* why it did not take the last image that it was offered, or NULL */
} EditedConfig;

/* From the values file, --set and --unset to one list of settings */

static unsigned line_of(Arena *arena, const JsonNode *node) {
    source_index(arena, node->source);
    return source_position(node->source, node->key ? node->key_start : node->start).line;
}

static const char *setting_origin(Arena *arena, const Setting *setting) {
    const char *path = quoted(arena, setting->typed);
    if (setting->node)
        return arena_format(arena, "%s:%u: %s", setting->node->source->path, line_of(arena, setting->node), path);
    return str_concat(arena, setting->removes ? "--unset" : "--set", " ", path);
}

/* Fails the work, saying where the setting was asked for. */
static _Noreturn void setting_refuse(Arena *arena, const Setting *setting, const char *reason) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s: %s", setting_origin(arena, setting), reason);
}

static bool take_key(Setting *setting, const char *key) {
    const bool found = str_starts(setting->path, key) && setting->path[strlen(key)] == '.';
    setting->path += found ? strlen(key) + 1 : 0;
    return found;
}

static bool starts_with_key(const char *path, const char *key) {
    return str_starts(path, key) && (!path[strlen(key)] || is_one_of(path[strlen(key)], ".="));
}

/* The key of the suite's root table that `path` starts with, or NULL. */
static const char *root_key_of(const Suite *suite, const char *path) {
    const Block *block = suite->root->block;
    for (const Field *field = block->fields; field < block->fields + block->count; field++) {
        if (starts_with_key(path, field->key))
            return field->key;
    }
    return NULL;
}

/* A bring-up suite is named by its name or by a root key. Below its name, its only root key may be left out. */
static bool take_bring_up_scope(Arena *arena, Setting *setting, const Suite *suite) {
    const Block *root = suite->root->block;
    Setting below = *setting;
    if (!take_key(&below, suite->name))
        return root_key_of(suite, setting->path);
    if (root_key_of(suite, below.path) || (root->count > 1 && !root_key_of(suite, setting->path)))
        setting->path = below.path;
    else if (root->count == 1)
        setting->path = str_concat(arena, root->fields[0].key, ".", below.path);
    return true;
}

static bool is_for_bring_up(const Setting *setting) {
    return setting->scope.suite && !setting->scope.suite->training;
}

static void take_scope(Arena *arena, Setting *setting) {
    SettingScope *scope = &setting->scope;
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++) {
        if (!suite->training && take_bring_up_scope(arena, setting, suite)) {
            scope->suite = suite;
            return;
        }
    }
    for (size_t i = 0; !scope->suite && (suite = training_suite_at(i)); i++) {
        scope->single = take_key(setting, suite->run_names[0]);
        scope->distributed = !scope->single && take_key(setting, suite->run_names[1]);
        if (scope->single || scope->distributed || take_key(setting, suite->name))
            scope->suite = suite;
    }
    if (!scope->single && !scope->distributed) {
        scope->single = take_key(setting, "single");
        scope->distributed = !scope->single && take_key(setting, "distributed");
    }
}

static void add_member(Arena *arena, Settings *settings, Map *seen, const JsonNode *member, const char *path) {
    Setting setting = {path, path, member, .removes = member->type == CVSCONF_NULL};
    take_scope(arena, &setting);
    const bool has_mode = setting.scope.single || setting.scope.distributed;
    if (setting.scope.suite)
        setting.rank = has_mode ? RANK_FILE_SUITE_MODE : RANK_FILE_SUITE;
    else
        setting.rank = has_mode ? RANK_FILE_MODE : RANK_FILE;
    void **earlier = map_slot(arena, seen, path);
    if (*earlier)
        setting_refuse(arena, &setting, arena_format(arena, "line %u sets it too; keep one", line_of(arena, *earlier)));
    *earlier = (void *)member;
    ARENA_PUSH(arena, settings->items, settings->count, setting);
}

/* An empty object merges nothing. */
static void add_members(Arena *arena, Settings *settings, Map *seen, const JsonNode *object, const char *above) {
    JSON_EACH (member, object) {
        if (json_is_comment(member) || str_equal(member->key, "$schema"))
            continue;
        const char *path = str_concat(arena, above, object->parent ? "." : "", member->key);
        if (strlen(path) > MAX_PATH_BYTES)
            setting_refuse(arena, &(Setting){path, path, member, .rank = RANK_FILE}, "this key is too long");
        if (member->type == CVSCONF_OBJECT)
            add_members(arena, settings, seen, member, path);
        else
            add_member(arena, settings, seen, member, path);
    }
}

/* CVS never reads a values file, so the part of the message that says what CVS would do is cut off. */
static _Noreturn void refuse_syntax(Arena *arena, const char *path, const Finding *fault) {
    const char *about_cvs = strstr(fault->message, "; CVS ");
    const int length = (int)(about_cvs ? (size_t)(about_cvs - fault->message) : strlen(fault->message));
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s:%u: %.*s%s%s", path, fault->from.line, length, fault->message,
               fault->help ? "; " : "", fault->help ? fault->help : "");
}

/* Whether the finding is of a byte order mark or UTF-16, which the parser has already read past. */
static bool is_decoded(const Finding *finding) {
    return finding->rule == &RULE_ENCODING && finding->edits;
}

static const JsonNode *read_object(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    if (file.fault)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot read the values file %s: %s", path, file.fault);
    Diag diag = {.arena = arena};
    const JsonNode *root = json_parse(&diag, source_new(arena, path, SOURCE_CONFIG, file));
    const Findings findings = findings_list(&diag, (RuleList){0});
    const bool is_blank = file.content.size == 0 || strspn(file.content.bytes, " \t\r\n") == file.content.size;
    for (size_t i = 0; i < findings.count && !is_blank; i++) {
        if (!is_decoded(findings.items[i]))
            refuse_syntax(arena, path, findings.items[i]);
    }
    if (!json_is(root, CVSCONF_OBJECT))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "%s:%u: a values file must be a JSON object, such as {\"container.image\": \"REPOSITORY:TAG\"}",
                   path, root ? line_of(arena, root) : 1);
    return root;
}

static bool is_utf8(const char *text) {
    uint32_t point;
    size_t length = 1;
    while (*text && (length = utf8_decode(text, &point)))
        text += length;
    return length > 0;
}

static void add_flags(Arena *arena, Settings *settings, const char *const *texts, size_t count, int rank) {
    for (size_t i = 0; i < count; i++) {
        Setting setting = {texts[i], texts[i], .rank = rank, .removes = rank == RANK_UNSET};
        secrets_learn_assignment(arena, texts[i]);
        if (!is_utf8(texts[i]))
            setting_refuse(arena, &setting, "it is not UTF-8");
        take_scope(arena, &setting);
        ARENA_PUSH(arena, settings->items, settings->count, setting);
    }
}

/* All that the options ask for, by rank. */
static Settings settings_read(Arena *arena, const Options *options) {
    Settings in_file = {0}, all = {0};
    if (options->values_file)
        add_members(arena, &in_file, &(Map){0}, read_object(arena, options->values_file), "");
    for (int rank = RANK_FILE; rank < RANK_SET; rank++) {
        for (size_t i = 0; i < in_file.count; i++) {
            if (in_file.items[i].rank == rank)
                ARENA_PUSH(arena, all.items, all.count, in_file.items[i]);
        }
    }
    add_flags(arena, &all, options->assignments.items, options->assignments.count, RANK_SET);
    add_flags(arena, &all, options->unsets.items, options->unsets.count, RANK_UNSET);
    return all;
}

static bool names_suite(Arena *arena, const Options *options, const Suite *suite) {
    const Settings settings = settings_read(arena, options);
    for (size_t i = 0; i < settings.count; i++) {
        if (settings.items[i].scope.suite == suite && !settings.items[i].node)
            return true;
    }
    JSON_EACH (member, options->values_file ? read_object(arena, options->values_file) : NULL) {
        const bool names_it = starts_with_key(member->key, suite->name) || root_key_of(suite, member->key);
        if (names_it && (member->type != CVSCONF_NULL || strchr(member->key, '.')))
            return true;
    }
    return false;
}

bool values_name_suite(Arena *arena, const Options *options, const Suite *suite) {
    Arena *scratch = arena_child(arena);
    const bool named = names_suite(scratch, options, suite);
    arena_drop(scratch);
    return named;
}

/* A new value takes the type that its field needs */

/* Whether the field holds JSON of any shape. */
static bool field_is_free(const Field *field) {
    return field && (field->type == FIELD_ANY || field->type == FIELD_STRING_OR_OBJECT);
}

/* The field of the member `key`, or with NULL of an item; NULL if the suite does not know it. */
static const Field *field_inside(const Field *container, const char *key) {
    static const Field anything = {.type = FIELD_ANY};
    if (!container)
        return NULL;
    const Field *field = key ? field_named(container, key) : NULL;
    return field ? field : field_is_free(container) ? &anything : container->item;
}

static const Field *field_for(const NewValue *value, const Field *root) {
    return value->parent ? field_inside(field_for(value->parent, root), value->key) : root;
}

/* NULL unless `text` is one JSON value. */
static const JsonNode *as_json(Arena *arena, const char *text) {
    Diag diag = {.arena = arena};
    const JsonNode *node =
        json_parse(&diag, source_new(arena, "", SOURCE_CONFIG, (FileRead){.content = {text, strlen(text)}}));
    return !diag.reported ? node : NULL;
}

/* `old` and `given` are the types of the old value and the new one; CVSCONF_NULL where there is none. */
static cvsconf_type type_for(const Field *field, cvsconf_type old, cvsconf_type given) {
    switch (field ? field->type : FIELD_ANY) {
    case FIELD_BOOL:
    case FIELD_FLAG:
    case FIELD_JSON_BOOL:
        return CVSCONF_BOOL;
    case FIELD_INT:
    case FIELD_NUMBER:
        return CVSCONF_NUMBER;
    case FIELD_LIST:
        return CVSCONF_ARRAY;
    case FIELD_OBJECT:
        return CVSCONF_OBJECT;
    case FIELD_ANY:
        return old != CVSCONF_NULL ? old : given;
    case FIELD_STRING_OR_OBJECT:
        return given == CVSCONF_OBJECT ? given : CVSCONF_STRING;
    case FIELD_COUNT:
    case FIELD_SWITCH:
    case FIELD_SCALAR:
    case FIELD_STRING_OR_NUMBER:
        return old == CVSCONF_NUMBER && given == CVSCONF_NUMBER ? old : CVSCONF_STRING;
    default:
        return CVSCONF_STRING;
    }
}

/* Whether a field that takes several types is shown with a value that starts so. */
static bool has_example(const Field *field, const char *start) {
    return field && (field->type == FIELD_ANY || field->type == FIELD_SCALAR) && field->example &&
           str_starts(field->example, start);
}

/* type_for() in a bring-up config, where a placeholder may stand for a list, and some counts must be JSON numbers. */
static cvsconf_type bring_up_type_for(const Field *field, cvsconf_type old, cvsconf_type given) {
    const FieldType type = field ? field->type : FIELD_ANY;
    if (has_example(field, "true") || has_example(field, "false"))
        return CVSCONF_BOOL;
    if (type == FIELD_COUNT && old != CVSCONF_STRING &&
        (given == CVSCONF_NUMBER || (field->example && is_digit(field->example[0]))))
        return CVSCONF_NUMBER;
    if (type == FIELD_STRING_OR_NUMBER)
        return CVSCONF_STRING;
    if (type != FIELD_ANY)
        return type_for(field, old, given);
    if (given == CVSCONF_NULL || given >= CVSCONF_ARRAY)
        return given;
    if (has_example(field, "["))
        return CVSCONF_ARRAY;
    return old == CVSCONF_NULL || (old == CVSCONF_NUMBER && given == CVSCONF_STRING) ? given : old;
}

static cvsconf_type setting_type(const Setting *setting, const Field *field, cvsconf_type old, cvsconf_type given) {
    return (is_for_bring_up(setting) ? bring_up_type_for : type_for)(field, old, given);
}

/* `node` is the value if it was given as JSON, else NULL. */
static _Noreturn void refuse_type(Arena *arena, const Setting *setting, cvsconf_type type, const JsonNode *node) {
    const char *how = type == CVSCONF_BOOL ? ", true or false" : node ? "" : ", written as JSON";
    const char *what = node && node != setting->node && node->key ? quoted(arena, node->key) : "this value";
    setting_refuse(arena, setting,
                   arena_format(arena, "%s must be %s%s", what, json_type_name(&(JsonNode){.type = type}), how));
}

static const char *from_text(Arena *arena, const Setting *setting, cvsconf_type type, const char *text,
                             const JsonNode *given) {
    if (type == CVSCONF_STRING)
        return json_quoted(arena, text);
    const char *json = type == CVSCONF_BOOL ? str_lower(arena, text) : text;
    const JsonNode *node = as_json(arena, json);
    if (!node || node->type != type)
        refuse_type(arena, setting, type, given);
    return str_trimmed(arena, json);
}

static const char *bool_as_text(const Field *field, const JsonNode *node) {
    const bool on = str_equal(node->text, "true");
    if (field && field->type == FIELD_BOOL_STRING)
        return on ? "True" : "False";
    if (field && field->type == FIELD_SWITCH)
        return on ? "1" : "0";
    return node->text;
}

static bool is_switch(const Field *field) {
    return field && (field->type == FIELD_WORD_SWITCH || field->type == FIELD_FLAG);
}

/* A switch is written in the one spelling that CVS cannot misread. */
static const char *from_switch(Arena *arena, const Setting *setting, const Field *field, const char *text,
                               const JsonNode *given) {
    const bool on = str_find_any_case(text, FLAG_ON_WORDS);
    if (!on && !str_find_any_case(text, FLAG_OFF_WORDS))
        refuse_type(arena, setting, CVSCONF_BOOL, given);
    if (field->type == FIELD_FLAG)
        return on ? "true" : "false";
    return on ? "\"True\"" : "\"False\"";
}

/* A list from text with commas, whose items are typed like the first of `written`. A pattern may hold commas, so it is
 * one item. */
static const char *from_commas(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                               const char *text) {
    const Field *item = field_inside(field, NULL);
    const bool is_pattern = item && (item->flags & FIELD_FREE_BRACES);
    if (text[0] == '[' && (!is_pattern || text[1] == '"'))
        refuse_type(arena, setting, CVSCONF_ARRAY, NULL);
    const cvsconf_type old = json_first(written) ? json_first(written)->type : CVSCONF_NULL;
    Text list = text_new(arena);
    for (char *rest = arena_string(arena, text), *part; text[0] && rest;) {
        part = is_pattern ? rest : str_trimmed(arena, str_split(&rest, ','));
        rest = is_pattern ? NULL : rest;
        const cvsconf_type given = json_is(as_json(arena, part), CVSCONF_NUMBER) ? CVSCONF_NUMBER : CVSCONF_STRING;
        if (part[0])
            text_printf(&list, "%s%s", list.size ? ", " : "",
                        from_text(arena, setting, bring_up_type_for(item, old, given), part, NULL));
    }
    return str_concat(arena, "[", text_string(&list), "]");
}

static const char *from_node(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                             const JsonNode *node);

/* Each member takes its field's type, as it would if it were set alone. */
static const char *from_object(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                               const JsonNode *object) {
    Text members = text_new(arena);
    Map seen = {0};
    JSON_EACH (member, object) {
        const Field *inner = json_is_comment(member) ? NULL : field_inside(field, member->key);
        void **slot = map_slot(arena, &seen, member->key);
        if (*slot)
            setting_refuse(arena, setting, arena_format(arena, "it has the key %s twice", quoted(arena, member->key)));
        *slot = member;
        if (!inner && !json_is_comment(member) && field && (field->flags & FIELD_CLOSED))
            setting_refuse(arena, setting,
                           arena_format(arena, "CVS would refuse the key %s%s", quoted(arena, member->key),
                                        did_you_mean(arena, field_nearest(field, member->key))));
        const bool as_given = !inner || (member->type == CVSCONF_NULL && field_takes_null(inner, false)) ||
                              (member->type == CVSCONF_NULL && inner->type >= FIELD_LIST);
        text_printf(&members, "%s%s: %s", member->index ? ", " : "", json_quoted(arena, member->key),
                    as_given ? json_written(arena, member)
                             : from_node(arena, setting, inner, json_get(written, member->key), member));
    }
    return str_concat(arena, "{", text_string(&members), "}");
}

/* `written` is the value that it replaces, or NULL. */
static const char *from_node(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                             const JsonNode *node) {
    if (is_switch(field))
        return from_switch(arena, setting, field, node->text, node);
    const cvsconf_type old = written ? written->type : CVSCONF_NULL;
    /* Where any type will do, only a quoted number or bool follows the old value's. */
    const bool follows_old = !field_is_free(field) || (node->type == CVSCONF_STRING && old < CVSCONF_STRING);
    const cvsconf_type type = setting_type(setting, field, follows_old ? old : CVSCONF_NULL, node->type);
    if (is_for_bring_up(setting) && type == CVSCONF_ARRAY && node->type != CVSCONF_NULL && node->type < CVSCONF_ARRAY)
        return from_commas(arena, setting, field, written, node->text);
    if (type == CVSCONF_ARRAY && node->type == type && field && field->item) {
        Text list = text_new(arena);
        JSON_EACH (item, node)
            text_printf(&list, "%s%s", item->index ? ", " : "", from_node(arena, setting, field->item, NULL, item));
        return str_concat(arena, "[", text_string(&list), "]");
    }
    if (type == CVSCONF_OBJECT && node->type == type && !field_is_free(field))
        return from_object(arena, setting, field, written, node);
    if (node->type == type)
        return json_written(arena, node);
    if (node->type >= CVSCONF_ARRAY || node->type == CVSCONF_NULL || type >= CVSCONF_ARRAY)
        refuse_type(arena, setting, type, node);
    return from_text(arena, setting, type, node->type == CVSCONF_BOOL ? bool_as_text(field, node) : node->text, node);
}

/* The setting's value as JSON of the type that the target needs. One that cannot take that type is refused. */
static const char *typed_value(Arena *arena, const Target *target, const Setting *setting) {
    const JsonNode *written = target->new_count ? NULL : target->value->node;
    if (setting->node)
        return from_node(arena, setting, target->field, written, setting->node);
    if (is_switch(target->field))
        return from_switch(arena, setting, target->field, target->text, NULL);
    const JsonNode *given = as_json(arena, target->text);
    const cvsconf_type type = setting_type(setting, target->field, written ? written->type : CVSCONF_NULL,
                                           given ? given->type : CVSCONF_STRING);
    if (given && given->type == type && type >= CVSCONF_ARRAY)
        return from_node(arena, setting, target->field, written, given);
    if (is_for_bring_up(setting) && type == CVSCONF_ARRAY && !json_is(given, CVSCONF_OBJECT))
        return from_commas(arena, setting, target->field, written, target->text);
    return from_text(arena, setting, type, target->text, NULL);
}

/* Reading a dotted path. A sweep key may hold "=" and ".", so the path is matched against the keys that are there. */

/* Comparing each new key with each written one is quadratic, so an object larger than any real one is not searched. */
enum { MAX_KEYS_COMPARED = 1000 };

typedef struct {
    Arena *arena;
    const Setting *setting;
    const char *rest; /* what the path has not yet used */
    char end;         /* what follows the path */
    Target target;
} PathReader;

static bool target_is_known(const Target *target) {
    return !target->unknown_key && !target->fault;
}

static bool ends_step(const PathReader *reader, char c) {
    return c == reader->end || c == '.' || c == '[';
}

static void advance(PathReader *reader, size_t length) {
    reader->rest += length + (reader->rest[length] == '.');
}

/* The length of an index such as 2 or [2] that comes next, or 0. */
static size_t index_length(const PathReader *reader, int64_t *index) {
    const bool bracket = reader->rest[0] == '[';
    const char *digits = reader->rest + bracket;
    const size_t count = strspn(digits, DIGITS);
    if ((bracket && digits[count] != ']') || !ends_step(reader, digits[count + bracket]) ||
        !parse_digits(arena_copy(reader->arena, digits, count), index))
        return 0;
    return count + (bracket ? 2 : 0);
}

/* Steps to the child that comes next: an item by its index, else the one with the longest name that fits. */
static NewValue *take_written(PathReader *reader, NewValue *container) {
    int64_t index;
    size_t length = container->node->type == CVSCONF_ARRAY ? index_length(reader, &index) : 0;
    NewValue *child = length && (size_t)index < container->count ? container->children[index] : NULL;
    reader->target.by_index |= length > 0;
    if (!length) {
        length = strnlen(reader->rest, container->longest_name);
        for (char *name = arena_copy(reader->arena, reader->rest, length); length > 0; name[--length] = '\0') {
            if (ends_step(reader, reader->rest[length]) && (child = new_child(container, name)))
                break;
        }
    }
    if (!child || (child->removed && child->key && !reader->setting->removes))
        return NULL;
    advance(reader, length);
    return child;
}

static const char *nearest_written(const JsonNode *container, const char *key, bool near_misses_only) {
    Suggestion suggestion = {.word = key};
    JSON_EACH (child, container && container->count <= MAX_KEYS_COMPARED ? container : NULL) {
        const char *name = child->key ? child->key : json_string(child);
        if (name && !json_is_comment(child) && (!near_misses_only || edit_distance(key, name, 1) <= 1))
            suggestion_offer(&suggestion, name);
    }
    return suggestion.best;
}

static const JsonNode *written_container(const Target *target) {
    return target->new_count ? NULL : target->value->node;
}

/* Where an object takes any key: the one that `key` seems to misspell. */
static const char *misspelt_key(const Target *target, const char *key) {
    const Field *object = target->field;
    if (object && object->misspelling_of)
        return object->misspelling_of(key);
    return field_is_free(object) ? NULL : nearest_written(written_container(target), key, true);
}

/* A bring-up config's tables are keyed by sizes, counts and short names, which differ from each other by one letter. */
static bool takes_key(const Target *target, const Setting *setting, const char *key) {
    const Field *object = target->field;
    if (!object || !key[0] || field_named(object, key))
        return object && key[0];
    if (is_for_bring_up(setting) && object->item && !object->block && !object->misspelling_of)
        return true;
    return (field_is_free(object) || (object->item && !object->item->block)) && !misspelt_key(target, key);
}

/* In a values file, the last key is taken whole where it can have no keys below it. */
static size_t new_key_length(const PathReader *reader) {
    const JsonNode *node = reader->setting->node;
    const Field *object = reader->target.field;
    const bool holds_leaves = field_is_free(object) || (object && object->item && object->item->type < FIELD_ANY);
    if (node && holds_leaves && str_equal(reader->rest, node->key))
        return strlen(reader->rest);
    return strcspn(reader->rest, reader->end ? ".=[" : ".[");
}

static bool is_list(const Target *target) {
    const JsonNode *written = written_container(target);
    return (written && written->type == CVSCONF_ARRAY) || (target->field && target->field->type == FIELD_LIST);
}

static bool can_hold_keys(const PathReader *reader) {
    const Target *target = &reader->target;
    const JsonNode *written = written_container(target);
    if (written && written->type >= CVSCONF_ARRAY)
        return true;
    if (field_is_free(target->field))
        return reader->setting->node || is_for_bring_up(reader->setting);
    const bool is_unfilled = written && is_for_bring_up(reader->setting) && holds_changeme(written->text);
    return target->field && target->field->type >= FIELD_LIST &&
           (!written || written->type == CVSCONF_NULL || is_unfilled);
}

/* Takes a step to a key or an item that the config does not have yet. */
static void take_new(PathReader *reader) {
    Target *target = &reader->target;
    const bool list = is_list(target);
    int64_t index;
    const size_t digits = list ? index_length(reader, &index) : 0;
    const size_t length = digits ? digits
                          : list ? strcspn(reader->rest, reader->end ? "=" : "")
                                 : new_key_length(reader);
    const char *key = arena_copy(reader->arena, reader->rest, length);
    if (!can_hold_keys(reader) || target->new_count == MAX_NEW_KEYS) {
        target->fault = arena_format(reader->arena, "%s has no keys of its own", quoted(reader->arena, target->dotted));
    } else if (list ? !digits || (size_t)index != (target->new_count ? 0 : target->value->count)
                    : !takes_key(target, reader->setting, key)) {
        target->unknown_key = key;
    } else if (list && !target->new_count && target->value->bracket == '{') {
        target->fault =
            arena_format(reader->arena, "%s must be a list, not an object", quoted(reader->arena, target->dotted));
    } else {
        target->new_keys[target->new_count++] = list ? NULL : key;
        target->field = field_inside(target->field, list ? NULL : key);
        target->dotted = dotted_key(reader->arena, target->dotted, key);
        advance(reader, length);
    }
}

static Target target_find(Arena *arena, NewValue *root, const Field *root_field, const Setting *setting) {
    PathReader reader = {.arena = arena,
                         .setting = setting,
                         .rest = setting->path,
                         .end = setting->node || setting->removes ? '\0' : '=',
                         .target = {.value = root}};
    Target *target = &reader.target;
    for (NewValue *child; reader.rest[0] != reader.end && (child = take_written(&reader, new_open(target->value)));)
        target->value = child;
    if (!strchr(reader.rest, reader.end))
        setting_refuse(arena, setting, "write DOTTED.KEY=VALUE");
    target->field = field_for(target->value, root_field);
    target->dotted = new_dotted(target->value);
    while (target_is_known(target) && (reader.rest[0] != reader.end || !target->dotted[0]))
        take_new(&reader);
    target->text = setting->node ? setting->node->text : reader.rest + (reader.rest[0] == '=');
    return *target;
}

/* The full path of a member named `key` anywhere below `node`, or NULL. */
static const char *path_of_key(Arena *arena, const JsonNode *node, const char *key) {
    const JsonNode *member = json_get(node, key);
    const char *path = member ? json_dotted(arena, member) : NULL;
    JSON_EACH (child, node)
        path = path ? path : path_of_key(arena, child, key);
    return path;
}

static const char *key_meant(const Target *target, const char *key) {
    const Field *object = target->field;
    const char *meant = object && object->misspelling_of ? object->misspelling_of(key) : NULL;
    meant = meant || !object ? meant : field_nearest(object, key);
    return meant ? meant : nearest_written(written_container(target), key, false);
}

/* Why the setting leads nowhere, or to nothing that could be removed, with a suggestion. */
static const char *target_fault(Arena *arena, const NewValue *root, const Target *target) {
    if (target->fault)
        return target->fault;
    const bool known = target_is_known(target);
    const char *key = known ? target->new_keys[0] : target->unknown_key;
    const char *path = known ? new_dotted(target->value) : target->dotted;
    if (!key)
        return arena_format(arena, "%s has no such item", path);
    const char *meant = known ? nearest_written(target->value->node, key, false) : key_meant(target, key);
    meant = meant ? dotted_key(arena, path, meant) : path_of_key(arena, root->node, key);
    return arena_format(arena, "%s has no %s %s%s", path[0] ? path : "the config",
                        !known && is_list(target) ? "item" : "key", quoted(arena, key), did_you_mean(arena, meant));
}

/* Sets the member `key`, or with NULL adds an item. */
static NewValue *put_value(NewValue *container, const char *key, const char *json, int rank) {
    NewValue *value = key ? new_member(container, key) : new_item(container);
    new_set_parsed(value, json, rank);
    return value;
}

static void target_put(const Target *target, const char *json, int rank) {
    NewValue *value = target->value;
    for (size_t i = 0; i < target->new_count; i++) {
        if (!value->bracket)
            new_set_parsed(value, target->new_keys[i] ? "{}" : "[]", rank);
        value = put_value(value, target->new_keys[i], "null", rank);
    }
    new_set_parsed(value, json, rank);
}

static void target_change(Arena *arena, const Target *target, const Setting *setting) {
    NewValue *value = target->value;
    if (setting->removes) {
        /* A key that is not there is noted as removed all the same, since the cells' bodies may have it. */
        if (target->new_count == 1 && target->new_keys[0] && value->bracket == '{')
            new_remove(put_value(value, target->new_keys[0], "null", setting->rank), setting->rank);
        else if (!target->new_count)
            new_remove(value, setting->rank);
        return;
    }
    target_put(target, typed_value(arena, target, setting), setting->rank);
}

void draft_assign(Draft *draft, const Field *root, const char *text) {
    draft_apply(draft);
    const Setting setting = {text, text, .rank = RANK_SET};
    NewValue *tree = new_root(draft->arena, draft->root);
    const Target target = target_find(draft->arena, tree, root, &setting);
    if (!target_is_known(&target))
        setting_refuse(draft->arena, &setting, target_fault(draft->arena, tree, &target));
    target_change(draft->arena, &target, &setting);
    new_apply(tree, draft);
}

/* Whether a config has a use for one of a site's values */

#define ENV "container.env."

/* A single config gets these keys only if it has them already: an HCA list or a baseline could make it distributed. */
static const char *const NETWORK_KEYS[] = {ENV "NCCL_IB_HCA",       ENV "NCCL_SOCKET_IFNAME", ENV "GLOO_SOCKET_IFNAME",
                                           ENV "NCCL_IB_GID_INDEX", "scaling_baseline",       NULL};

static bool starts_with_any(const char *text, const char *const *starts) {
    while (starts && *starts && !str_starts(text, *starts))
        starts++;
    return starts && *starts;
}

static bool owns_variable(const Suite *suite, const char *name) {
    return suite->training->site_values && starts_with_any(name, suite->training->site_values->own_variables);
}

static bool is_of_another_suite(const Suite *own, const char *name) {
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        if (owns_variable(suite, name))
            return !owns_variable(own, name);
    }
    return false;
}

/* Whether the config is a distributed one of a suite that names its first host. */
static bool takes_master_address(const EditedConfig *edited) {
    return edited->before->training->distributed && owns_variable(edited->draft->suite, "MASTER_ADDR");
}

/* `key` is NULL for an item, which no finding can miss. */
static Place place_below(Arena *arena, Place place, const char *key) {
    return json_place_below(arena, place, key ? key : "-");
}

static Place place_of(const NewValue *value) {
    return value->parent ? place_below(value->arena, place_of(value->parent), value->key) : (Place){.pointer = ""};
}

/* Whether `validate` reports that the target is missing. */
static bool is_asked_for(const Config *config, Arena *arena, const Target *target) {
    Place place = place_of(target->value);
    for (size_t i = 0; i < target->new_count; i++)
        place = place_below(arena, place, target->new_keys[i]);
    for (size_t i = 0; i < config->findings.count; i++) {
        if (str_equal(config->findings.items[i]->place.pointer, place.pointer))
            return true;
    }
    return false;
}

static const char *why_not_on_one_node(const EditedConfig *edited, const Target *target) {
    const SiteValues *site = edited->draft->suite->training->site_values;
    if (str_equal(target->dotted, ENV "MASTER_ADDR") && !target->new_count)
        return holds_changeme(target->value->node->text) ? NULL : "a single config keeps its own address";
    const bool for_several = str_equal(target->dotted, ENV "MASTER_ADDR") ||
                             starts_with_any(target->dotted, NETWORK_KEYS) ||
                             (site && starts_with_any(target->dotted, site->distributed_keys));
    if (!for_several || !target->new_count || is_asked_for(edited->before, edited->draft->arena, target))
        return NULL;
    return "only a distributed config needs it";
}

static const Config *with_image(const ConfigDraft *draft, const JsonNode *image, const char *text) {
    ConfigDraft trial = *draft;
    trial.config = draft_of_source(draft->arena, draft->config.source);
    draft_splice(&trial.config, image->start, image->end, json_quoted(draft->arena, text));
    return config_draft_load(&trial, 0);
}

/* A template lists its backends. Any other config shows by its errors that it cannot run on one. */
static const char *why_not_this_backend(const EditedConfig *edited, const JsonNode *image, const char *text) {
    const ConfigDraft *draft = edited->draft;
    const Config *before = edited->before, *after = with_image(draft, image, text);
    if (!is_training(before) || !is_training(after) || str_equal(config_backend(before), config_backend(after)))
        return NULL;
    const char *backend = config_backend(after);
    if (draft->backends)
        return str_listed(backend, draft->backends)
                   ? NULL
                   : arena_format(draft->arena, "it needs an image for %s, and CVS would run %s in this one",
                                  word_list(draft->arena, draft->backends, "or"), backend);
    const size_t errors_before = before->findings.errors - !usable(before->training->common->container.image);
    return after->findings.errors <= errors_before
               ? NULL
               : arena_format(draft->arena, "CVS would run %s in this image, on which the config has errors", backend);
}

static bool image_serves(Arena *arena, const char *image, const Suite *suite) {
    const SiteValues *site = suite->training->site_values;
    return !is_image_of_other_suite(arena, image, suite) &&
           !(site && site->lacks_trainer && site->lacks_trainer(arena, image));
}

static const char *why_not_this_image(const EditedConfig *edited, const Target *target, const Setting *setting) {
    const ConfigDraft *draft = edited->draft;
    if (!setting->scope.suite && !image_serves(draft->arena, target->text, draft->suite))
        return arena_format(draft->arena, "the image is not for %s, whose own goes under %s.container.image",
                            draft->suite->name, draft->suite->name);
    const JsonNode *image = target->new_count ? NULL : target->value->written;
    return image && draft->suite->training->backend && !holds_changeme(target->text)
               ? why_not_this_backend(edited, image, target->text)
               : NULL;
}

/* Why the config has no use for a value that its suite knows, or NULL if it has one. */
static const char *why_no_use(const EditedConfig *edited, const Target *target, const Setting *setting) {
    const Suite *suite = edited->draft->suite;
    if (!suite->training || (setting->removes && target->new_count))
        return NULL;
    if (!setting->removes && str_equal(target->dotted, "container.image"))
        return why_not_this_image(edited, target, setting);
    if (target->new_count && !setting->scope.suite && str_starts(target->dotted, ENV) &&
        is_of_another_suite(suite, target->dotted + strlen(ENV)))
        return arena_format(edited->draft->arena, "%s does not read this variable", suite->name);
    return edited->before->training->distributed || setting->scope.single ? NULL : why_not_on_one_node(edited, target);
}

/* A value that is set takes effect in the cells too, or the user is told why not */

/* The block that the bodies override, and the object of cells. Both are NULL unless both are there. */
typedef struct {
    NewValue *defaults, *cells;
} CellLayers;

static CellLayers layers_of(const EditedConfig *edited) {
    const Suite *suite = edited->draft->suite;
    if (!suite->training || !suite->training->site_values || !suite->training->sweep_format)
        return (CellLayers){0};
    NewValue *defaults = new_find(edited->root, suite->training->sweep_format->settings);
    NewValue *cells = new_find(edited->root, suite->training->sweep_format->cells);
    if (!defaults || !cells || defaults->node->type != CVSCONF_OBJECT)
        return (CellLayers){0};
    return (CellLayers){new_open(defaults), new_open(cells)};
}

/* Whether the target is a key that some cell's body overrides. */
static bool is_in_some_body(const EditedConfig *edited, const Target *target) {
    const CellLayers layers = layers_of(edited);
    if (!layers.cells || target->value != layers.defaults || target->new_count != 1 || !target->new_keys[0])
        return false;
    for (size_t i = 0; i < layers.cells->count; i++) {
        if (new_child(layers.cells->children[i], target->new_keys[0]))
            return true;
    }
    return false;
}

/* Repeats in `own`, a value in a body, what has changed in `general`. Returns whether that changes it. What was asked
 * for this very cell stays, unless a stronger change overrides it. */
static bool follow(NewValue *own, const NewValue *general) {
    if (general->rank > own->rank && general->removed) {
        const bool was_there = !own->removed;
        new_remove(own, general->rank);
        return was_there;
    }
    if (general->rank > own->rank) {
        const char *json = new_text(general);
        const bool merges = !general->written && general->count && own->bracket == '{';
        if (own->removed || str_equal(json, new_text(own)))
            return false;
        if (!merges) {
            new_set_parsed(own, json, general->rank);
            return true;
        }
    }
    bool changed = false;
    for (size_t i = 0; own->node->type == CVSCONF_OBJECT && i < general->count; i++) {
        const NewValue *member = general->children[i];
        NewValue *counterpart = member->key ? new_child(own, member->key) : NULL;
        if (counterpart)
            changed |= follow(counterpart, member);
        else if (member->key && member->rank && !member->removed)
            changed |= put_value(own, member->key, new_text(member), member->rank) != NULL;
    }
    return changed;
}

static void change_body(const EditedConfig *edited, NewValue *defaults, NewValue *body, Map *counts) {
    Arena *arena = edited->draft->arena;
    for (size_t i = 0; !body->removed && i < new_open(body)->count; i++) {
        NewValue *own = body->children[i];
        const NewValue *general = own->key && own->key[0] != '_' ? new_child(defaults, own->key) : NULL;
        if (!general || str_listed(own->key, edited->draft->suite->training->site_values->decided_by_key) ||
            !follow(own, general))
            continue;
        void **count = map_slot(arena, counts, own->key);
        *count = *count ? *count : arena_alloc(arena, sizeof(size_t));
        ++*(size_t *)*count;
    }
}

/* Repeats in the cells' bodies what was set or removed in the block that they override. */
static void change_bodies(const EditedConfig *edited) {
    const ConfigDraft *draft = edited->draft;
    const CellLayers layers = layers_of(edited);
    if (!layers.cells)
        return;
    Map counts = {0};
    for (size_t i = 0; i < layers.cells->count; i++)
        change_body(edited, layers.defaults, layers.cells->children[i], &counts);
    for (size_t i = 0; i < layers.defaults->count; i++) {
        const NewValue *general = layers.defaults->children[i];
        const size_t *count = map_get(&counts, general->key);
        if (count)
            text_line(draft->changes, "also %s %s in the %s of %zu cell%s", general->removed ? "removed" : "set",
                      general->key, *count == 1 ? "body" : "bodies", *count, plural(*count));
    }
}

/* Whether the value is `key` itself, in the block or in a body, which has followed it. */
static bool is_the_key(const Value *source, const Job *job, const JsonNode *defaults, const char *key, bool by_key) {
    const JsonNode *node = source->node;
    const JsonNode *body = !by_key && job->cell->body ? job->cell->body->node : NULL;
    return !source->in_key && node->key && str_equal(node->key, key) &&
           (node->parent == defaults || node->parent == body);
}

static void tell_of_key(const EditedConfig *edited, const Config *config, const NewValue *general) {
    const ConfigDraft *draft = edited->draft;
    const SiteValues *site = draft->suite->training->site_values;
    const JsonNode *defaults = json_at(config->root, draft->suite->training->sweep_format->settings);
    const bool by_key = str_listed(general->key, site->decided_by_key);
    for (size_t i = 0; i < config->training->job_count; i++) {
        const Job *job = &config->training->jobs[i];
        const Value *source = job->cell ? site->source_of(job, general->key) : NULL;
        if (!source || !source->node || is_the_key(source, job, defaults, general->key, by_key))
            continue;
        const char *name = new_dotted(general);
        if (source->in_key)
            text_line(draft->changes,
                      "%s does not change the cells: a key such as %s decides it; add a cell with --add-cell KEY", name,
                      job->cell->key);
        else
            text_line(draft->changes, "%s is still overruled by %s; change or --unset that too", name,
                      json_dotted(draft->arena, source->node));
        return;
    }
}

/* Says what still overrules a value that was set in the block that the bodies override. Call it after new_apply(). */
static void tell_overruled(const EditedConfig *edited) {
    const ConfigDraft *draft = edited->draft;
    const SiteValues *site = draft->suite->training->site_values;
    const SweepFormat *format = draft->suite->training->sweep_format;
    const NewValue *defaults = site && format ? new_find(edited->root, format->settings) : NULL;
    const Config *config = NULL;
    for (size_t i = 0; defaults && i < defaults->count; i++) {
        const NewValue *general = defaults->children[i];
        const bool may_be_overruled =
            general->key && (field_named(field_for(defaults, draft->suite->root), general->key) ||
                             str_listed(general->key, site->decided_by_key));
        if (!general->rank || general->removed || !may_be_overruled)
            continue;
        config = config ? config : config_draft_load(draft, 0);
        tell_of_key(edited, config, general);
    }
}

/* A site's values go from a training config's names to a bring-up config's own keys */

/* Whether RCCL's name for devices can be taken for one device's. It cannot be known, so this goes by the usual names:
 * mlx5, bnxt_re and enp1 are the starts of mlx5_0, bnxt_re0 and enp1s0. */
static bool is_whole_name(const char *name, bool exact) {
    const bool is_plain = str_consists_of(name, ALPHANUMERIC "_-.");
    if (!is_plain || exact)
        return is_plain;
    const char *bus =
        str_starts(name, "enp") || str_starts(name, "ibp") || str_starts(name, "rocep") ? strchr(name, 'p') : NULL;
    return is_digit(name[strlen(name) - 1]) && !str_listed(name, STRINGS("mlx4", "mlx5")) && (!bus || strchr(bus, 's'));
}

/* The devices of an RCCL list as JSON of that form; or NULL, with the reason in `why_not`. */
static const char *devices_in_form(Arena *arena, SiteForm form, const char *text, const char **why_not) {
    const DeviceList list = device_list(arena, text);
    *why_not = list.excludes ? "only says which to leave out" : "names nothing";
    if (list.excludes || !list.count)
        return NULL;
    Text names = text_new(arena);
    Map seen = {0};
    const size_t count = form == SITE_ONE_NAME ? 1 : list.count;
    for (size_t i = 0; i < count; i++) {
        const char *comma = !i ? "" : form == SITE_PORT_LIST ? "," : ", ";
        char *rest = str_trimmed(arena, list.names[i]);
        const char *name = str_split(&rest, form == SITE_ONE_NAME ? ',' : ':'), *port = str_split(&rest, ':');
        if (!is_whole_name(name, list.exact)) {
            *why_not = arena_format(arena, "has %s, which may not be a whole name", quoted(arena, name));
            return NULL;
        }
        if (form == SITE_PORT_LIST)
            text_printf(&names, "%s%s:%s", comma, name, port && port[0] ? port : "1");
        else if (!map_get(&seen, name))
            text_printf(&names, "%s\"%s\"", comma, name);
        *map_slot(arena, &seen, name) = &seen;
    }
    if (form == SITE_NAME_LIST)
        return str_concat(arena, "[", text_string(&names), "]");
    return form == SITE_PORT_LIST ? json_quoted(arena, text_string(&names)) : text_string(&names);
}

static const char *site_value_in_form(Arena *arena, const SiteKey *row, const Target *target, const char *text,
                                      const char **why_not) {
    if (row->form == SITE_AS_GIVEN)
        return json_quoted(arena, text);
    if (row->form != SITE_NUMBER)
        return devices_in_form(arena, row->form, text, why_not);
    int64_t number;
    *why_not = "is no number from 0 up";
    if (!parse_digits(str_trimmed(arena, text), &number))
        return NULL;
    const bool is_bare =
        json_is(written_container(target), CVSCONF_NUMBER) || (target->field && target->field->type == FIELD_INT);
    return arena_format(arena, is_bare ? "%lld" : "\"%lld\"", (long long)number);
}

/* Whether the config has a place for the site's value that the user has not set or removed by its own name. */
static bool takes_site_value(const SiteKey *row, const Target *target) {
    if (!target_is_known(target) || !target->value->parent)
        return false;
    for (const NewValue *value = target->value; value; value = value->parent) {
        if (value->removed || (value->rank && !target->new_count))
            return false;
    }
    const JsonNode *old = written_container(target);
    if (row->form == SITE_PORT_LIST && old && !holds_changeme(old->text) && !is_rdma_device_name(old->text))
        return false;
    if (row->when == SITE_IF_KEY_IS_SET)
        return json_is_truthy(old) || json_is(old, CVSCONF_NUMBER);
    return row->when == SITE_ALWAYS || !target->new_count || (target->new_count == 1 && target->value->bracket);
}

/* The key is sought as for a removal, whose path also leads to a key that has been removed. */
static Target site_target(const EditedConfig *edited, const SiteKey *row) {
    return target_find(edited->draft->arena, edited->root, edited->draft->suite->root,
                       &(Setting){row->key, row->key, .removes = true});
}

static void set_site_key(const EditedConfig *edited, const SiteKey *row, const char *text) {
    Arena *arena = edited->draft->arena;
    Text *changes = edited->draft->changes;
    if (row->form == SITE_IN_SCRIPT) {
        text_line(changes, "note: set %s in the script that %s names; this file has no key for it", row->variable,
                  row->key);
        return;
    }
    const Target target = site_target(edited, row);
    if (!takes_site_value(row, &target))
        return;
    const char *why_not = NULL, *json = site_value_in_form(arena, row, &target, text, &why_not);
    const JsonNode *old = written_container(&target);
    if (!json) {
        text_line(changes, "did not set %s: %s=%s %s; set that key itself", row->key, row->variable, text, why_not);
    } else if (!old || json_fingerprint(old) != json_fingerprint(as_json(arena, json))) {
        target_put(&target, json, RANK_FILE);
        text_line(changes, "set %s to %s", row->key, json);
    }
}

/* The text that a setting for all configs gives to a variable of container.env; NULL if it gives it none. */
static const char *site_text(const Setting *setting, const char *variable) {
    if (setting->path != setting->typed || !str_starts(setting->path, ENV) ||
        !starts_with_key(setting->path + strlen(ENV), variable))
        return NULL;
    const char *rest = setting->path + strlen(ENV) + strlen(variable);
    if (setting->node)
        return rest[0] ? NULL : setting->node->text;
    return setting->removes ? rest : rest[0] == '=' ? rest + 1 : NULL;
}

static bool has_site_key_for(const EditedConfig *edited, const Setting *setting) {
    const Suite *part;
    for (size_t i = 0; (part = suite_part(edited->draft->suite, i)); i++) {
        for (const SiteKey *row = part->site_keys; row && row->variable; row++) {
            if (!setting->removes && site_text(setting, row->variable))
                return true;
        }
    }
    return false;
}

/* What the strongest of the settings gives to the variable, or NULL. */
static const char *site_value(const Settings *settings, const char *variable) {
    for (size_t i = settings->count; i-- > 0;) {
        const char *text = site_text(&settings->items[i], variable);
        if (text)
            return settings->items[i].removes ? NULL : text;
    }
    return NULL;
}

/* A site may keep a config for one node beside the others, as it does for training. */
static void set_node_count(const EditedConfig *edited, const SiteKey *row, int64_t nodes, bool among_others) {
    const ConfigDraft *draft = edited->draft;
    const Target target = site_target(edited, row);
    const JsonNode *old = takes_site_value(row, &target) ? written_container(&target) : NULL;
    if (among_others && !draft->is_template && nodes > 1 && old && str_equal(old->text, "1"))
        text_line(draft->changes, "note: it runs on one node, so %s is left alone; edit it by itself to change that",
                  row->key);
    else if (nodes)
        set_site_key(edited, row, arena_format(draft->arena, "%lld", (long long)nodes));
}

static void finish_bring_up(const EditedConfig *edited, const Settings *settings, int64_t nodes, bool among_others) {
    ConfigDraft *draft = edited->draft;
    const Suite *part;
    for (size_t i = 0; (part = suite_part(draft->suite, i)); i++) {
        for (const SiteKey *row = part->site_keys; row && row->variable; row++) {
            const char *text = site_value(settings, row->variable);
            if (str_equal(row->variable, SITE_NODES))
                set_node_count(edited, row, nodes, among_others);
            else if (text)
                set_site_key(edited, row, text);
        }
    }
    new_apply(edited->root, &draft->config);
    for (size_t i = 0; (part = suite_part(draft->suite, i)); i++) {
        if (part->tell_outdated)
            part->tell_outdated(edited->before, config_draft_load(draft, 0), draft->changes);
    }
}

/* Offering each setting to each config */

/* What the configs have done with one setting so far. */
typedef struct {
    bool offered, used;
    const char *no_use;
    const char *miss;   /* why it led nowhere, in the config where its path led furthest */
    size_t miss_length; /* of that path */
    bool meets_placeholder;
} SettingOutcome;

/* The configs take the settings one config at a time, so that only one is loaded. */
typedef struct {
    Arena *arena;
    Settings settings;
    SettingOutcome *outcomes; /* for each setting */
    bool *only_placeholders;  /* for each setting; see find_placeholder_settings() */
    size_t count, training_count;
    Map suites;                 /* of the configs, by name */
    size_t used;                /* how many settings some config has taken */
    const Setting *passed_over; /* the first of a values file that was skipped, and why */
    const char *reason;
} ValuesPass;

static bool has_root_key(const EditedConfig *edited, const Setting *setting) {
    const char *key = root_key_of(setting->scope.suite, setting->path);
    return !key || json_get(edited->draft->config.root, key);
}

/* A site's values file holds the training configs' keys too, which are not a bring-up config's to refuse. */
static bool is_training_key(const Setting *setting) {
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        if (root_key_of(suite, setting->path))
            return true;
    }
    return false;
}

/* A site may keep a suite's blocks in separate files, so a block is added only to a template, or by a flag to a config
 * that is changed alone. */
static bool is_in_bring_up_scope(const ValuesPass *pass, const EditedConfig *edited, const Setting *setting) {
    if (is_for_bring_up(setting))
        return suite_has_name(edited->draft->suite, setting->scope.suite->name) &&
               (has_root_key(edited, setting) || edited->draft->is_template || (pass->count == 1 && !setting->node));
    return !pass->training_count && setting->path == setting->typed && !(setting->node && is_training_key(setting));
}

static bool is_in_scope(const ValuesPass *pass, const EditedConfig *edited, const Setting *setting) {
    const SettingScope *scope = &setting->scope;
    if (!edited->draft->suite->training)
        return is_in_bring_up_scope(pass, edited, setting);
    return (!scope->suite || scope->suite == edited->draft->suite) &&
           !(edited->before->training->distributed ? scope->single : scope->distributed);
}

static bool is_placeholder(const Target *target) {
    return target_is_known(target) && !target->new_count && holds_changeme(target->value->node->text);
}

/* A values file can be applied twice, though the item that it names has then been replaced or removed. */
static bool is_done_already(const Target *target, const Setting *setting) {
    if (!setting->node || !target->unknown_key || target->new_count || target->value->node->type != CVSCONF_ARRAY)
        return false;
    return setting->removes || holds_changeme(target->unknown_key) || new_child(target->value, target->text);
}

static bool suite_knows(Arena *arena, const Suite *suite, const Setting *setting) {
    const Target target = target_find(arena, new_root(arena, as_json(arena, "{}")), suite->root, setting);
    return target_is_known(&target);
}

/* Why a values file's key is not for this config, if it belongs to suites of which the call has no config; else NULL.
 */
static const char *why_for_absent_suites(const ValuesPass *pass, const ConfigDraft *draft, const Setting *setting) {
    if (!setting->node || setting->scope.suite || !draft->suite->training)
        return NULL;
    StringList owners = {0};
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        if (!suite_knows(draft->arena, suite, setting))
            continue;
        if (map_get(&pass->suites, suite->name))
            return NULL;
        ARENA_PUSH(draft->arena, owners.items, owners.count, suite->name);
    }
    if (!owners.count)
        return NULL;
    ARENA_PUSH(draft->arena, owners.items, owners.count, NULL);
    return str_concat(draft->arena, "it is a key of ", word_list(draft->arena, owners.items, "and"), " only");
}

static void tell_skipped(const EditedConfig *edited, const Setting *setting, const char *key, const char *reason) {
    text_line(edited->draft->changes, "did not %s %s: %s", setting->removes ? "remove" : "set", key, reason);
}

static void offer(const ValuesPass *pass, EditedConfig *edited, const Setting *setting, const Target *target,
                  SettingOutcome *outcome) {
    const char *foreign = target_is_known(target) ? NULL : why_for_absent_suites(pass, edited->draft, setting);
    if (foreign) {
        if (pass->training_count == 1)
            tell_skipped(edited, setting, setting->path, foreign);
        outcome->no_use = arena_string(pass->arena, foreign);
        return;
    }
    const bool nothing_to_unset = setting->rank == RANK_UNSET && target->new_count && !is_in_some_body(edited, target);
    if (!target_is_known(target) || nothing_to_unset) {
        outcome->used |= is_done_already(target, setting);
        if (!outcome->used && (!outcome->miss || strlen(target->dotted) > outcome->miss_length)) {
            outcome->miss = arena_string(pass->arena, target_fault(edited->draft->arena, edited->root, target));
            outcome->miss_length = strlen(target->dotted);
        }
        return;
    }
    const bool insists = pass->training_count == 1 && !setting->node;
    const char *no_use = insists ? NULL : why_no_use(edited, target, setting);
    if (!no_use)
        target_change(edited->draft->arena, target, setting);
    if (str_equal(target->dotted, "container.image"))
        edited->image_declined = no_use;
    else if (no_use && pass->training_count == 1)
        tell_skipped(edited, setting, target->dotted, no_use);
    outcome->used |= !no_use;
    if (!outcome->used && !outcome->no_use)
        outcome->no_use = arena_string(pass->arena, no_use);
}

/* Refuses a setting that no config took, unless a values file may well hold it for other configs. */
static void check_outcome(ValuesPass *pass, const Setting *setting, const SettingOutcome *outcome, Text *changes) {
    Arena *arena = pass->arena;
    pass->used += outcome->used;
    /* A site's file may have sections for other configs than these. */
    if (outcome->used || (!outcome->offered && setting->node))
        return;
    if (!outcome->offered)
        setting_refuse(arena, setting,
                       is_for_bring_up(setting) ? "no config has that suite's block"
                                                : "no config is of that suite and mode");
    if (!outcome->no_use)
        setting_refuse(arena, setting, outcome->miss);
    if (pass->training_count > 1 && (!setting->node || str_equal(setting->path, "container.image")))
        setting_refuse(arena, setting, str_concat(arena, "no config has a use for it: ", outcome->no_use, ""));
    if (pass->training_count > 1)
        text_line(changes, "no config took %s: %s", setting->typed, outcome->no_use);
    if (!pass->passed_over) {
        pass->passed_over = setting;
        pass->reason = outcome->no_use;
    }
}

static void make_setting(const ValuesPass *pass, EditedConfig *edited, size_t index) {
    const Setting *setting = &pass->settings.items[index];
    SettingOutcome *outcome = &pass->outcomes[index];
    outcome->used |= has_site_key_for(edited, setting);
    if (!is_in_scope(pass, edited, setting))
        return;
    outcome->offered = true;
    const Target target = target_find(edited->draft->arena, edited->root, edited->draft->suite->root, setting);
    outcome->meets_placeholder |= target.by_index && is_placeholder(&target);
    if (!pass->only_placeholders[index] || is_placeholder(&target))
        offer(pass, edited, setting, &target, outcome);
}

static EditedConfig start_editing(ConfigDraft *draft) {
    config_draft_wake(draft);
    return (EditedConfig){draft, config_draft_load(draft, 0), .root = new_root(draft->arena, draft->config.root)};
}

static bool may_have_index(const Setting *setting) {
    for (const char *at = setting->path; (at = strpbrk(at, ".[")); at++) {
        const size_t digits = strspn(at + 1, DIGITS);
        if (digits > 0 && (!at[1 + digits] || is_one_of(at[1 + digits], ".=[]")))
            return true;
    }
    return false;
}

typedef struct {
    const ValuesPass *pass;
    EditedConfig edited;
} SettingsTrial;

static void try_settings(Arena *arena, void *data) {
    SettingsTrial *trial = data;
    Text untold = text_new(arena);
    trial->edited.draft->changes = &untold;
    for (size_t i = 0; i < trial->pass->settings.count; i++)
        make_setting(trial->pass, &trial->edited, i);
}

/* Lists differ from config to config, so an index at which some have a placeholder means that placeholder. What a
 * setting meets depends on those before it, so trials are made until they agree. Each settles at least one more. */
static void find_placeholder_settings(ValuesPass pass, ConfigDraft *drafts) {
    while (pass.settings.count > 0 && !may_have_index(&pass.settings.items[pass.settings.count - 1]))
        pass.settings.count--;
    for (bool settled = pass.count == 1 || pass.settings.count == 0; !settled;) {
        pass.outcomes = arena_array(pass.arena, pass.settings.count, sizeof *pass.outcomes);
        for (ConfigDraft *draft = drafts; draft < drafts + pass.count; draft++) {
            SettingsTrial trial = {&pass, start_editing(draft)};
            (void)refusal_of(draft->arena, try_settings, &trial);
            config_draft_revert(draft);
        }
        settled = true;
        for (size_t i = 0; i < pass.settings.count; i++) {
            settled &= pass.only_placeholders[i] == pass.outcomes[i].meets_placeholder;
            pass.only_placeholders[i] = pass.outcomes[i].meets_placeholder;
        }
    }
}

static void set_master_address(const EditedConfig *edited, const JsonNode *host) {
    Arena *arena = edited->draft->arena;
    const char *inner = json_string(json_get(host, "vpc_ip"));
    const char *address = inner && is_host_address(inner) ? inner : host->key;
    const char *text = str_concat(arena, "container.env.MASTER_ADDR=", address, "");
    const Setting setting = {text, text, .rank = RANK_FILE};
    const Target target = target_find(arena, edited->root, edited->draft->suite->root, &setting);
    const NewValue *old = new_child(new_find(edited->root, "/container/env"), "MASTER_ADDR");
    if (!target_is_known(&target) || !is_host_address(address) ||
        !(old ? edited->before->training->distributed : takes_master_address(edited)))
        return;
    if (old &&
        (old->rank || str_equal_any_case(old->node->text, address) || str_equal_any_case(old->node->text, host->key)))
        return;
    target_change(arena, &target, &setting);
    text_line(edited->draft->changes, "set MASTER_ADDR to %s, the cluster file's first host", address);
}

static void finish_training(const EditedConfig *edited, const JsonNode *first_host) {
    if (edited->image_declined)
        text_line(edited->draft->changes, "did not set container.image: %s", edited->image_declined);
    if (first_host)
        set_master_address(edited, first_host);
    change_bodies(edited);
    new_apply(edited->root, &edited->draft->config);
    tell_overruled(edited);
}

/* A setting's outcome is known once the last config has been offered it. */
static void change_values_of(ValuesPass *pass, ConfigDraft *draft, const Cluster *cluster, bool is_last) {
    EditedConfig edited = start_editing(draft);
    for (size_t i = 0; i < pass->settings.count; i++) {
        make_setting(pass, &edited, i);
        if (is_last)
            check_outcome(pass, &pass->settings.items[i], &pass->outcomes[i], draft->changes);
    }
    if (pass->passed_over && !pass->used)
        setting_refuse(pass->arena, pass->passed_over,
                       str_concat(pass->arena, pass->count > 1 ? "no config has a" : "the config has no",
                                  " use for it: ", pass->reason));
    if (draft->suite->training)
        finish_training(&edited, json_first(cluster->hosts));
    else
        finish_bring_up(&edited, &pass->settings, cluster->nodes, pass->count > 1);
    if (!draft->is_template)
        open_user_thresholds(draft); /* threshold_json may be among the values */
    config_draft_rest(draft);
}

void change_values(ConfigDraft *drafts, size_t count, const Options *options, const Cluster *cluster) {
    Arena *arena = drafts->arena;
    const Settings settings = settings_read(arena, options);
    ValuesPass pass = {arena, settings, arena_array(arena, settings.count, sizeof(SettingOutcome)),
                       arena_array(arena, settings.count, sizeof(bool)), .count = count};
    for (size_t i = 0; i < count; i++) {
        pass.training_count += drafts[i].suite->training != NULL;
        *map_slot(arena, &pass.suites, drafts[i].suite->name) = &drafts[i];
    }
    find_placeholder_settings(pass, drafts);
    for (size_t i = 0; i < count; i++) {
        if (settings.count || json_first(cluster->hosts) || !drafts[i].suite->training)
            change_values_of(&pass, &drafts[i], cluster, i + 1 == count);
    }
}
