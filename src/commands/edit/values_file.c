/* From the values file, --set and --unset to one list of settings. */
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/utf8.h"
#include "commands/edit/values.h"
#include "document/json/scanner.h"
#include "suites/registry.h"

enum { LONGEST_PATH = 4096 };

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

_Noreturn void setting_refuse(Arena *arena, const Setting *setting, const char *reason) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s: %s", setting_origin(arena, setting), reason);
}

static bool take_key(Setting *setting, const char *key) {
    const bool found = str_starts(setting->path, key) && setting->path[strlen(key)] == '.';
    setting->path += found ? strlen(key) + 1 : 0;
    return found;
}

static void take_section(Setting *setting) {
    Section *section = &setting->section;
    const Suite *suite;
    for (size_t i = 0; !section->suite && (suite = training_suite_at(i)); i++) {
        section->single = take_key(setting, suite->run_names[0]);
        section->distributed = !section->single && take_key(setting, suite->run_names[1]);
        if (section->single || section->distributed || take_key(setting, suite->name))
            section->suite = suite;
    }
    if (!section->single && !section->distributed) {
        section->single = take_key(setting, "single");
        section->distributed = !section->single && take_key(setting, "distributed");
    }
}

static void add_member(Arena *arena, Settings *settings, Map *seen, const JsonNode *member, const char *path) {
    Setting setting = {path, path, member, .removes = member->type == CVSCONF_NULL};
    take_section(&setting);
    const bool has_mode = setting.section.single || setting.section.distributed;
    if (setting.section.suite)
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
        if (strlen(path) > LONGEST_PATH)
            setting_refuse(arena, &(Setting){path, path, member, .rank = RANK_FILE}, "this key is too long");
        if (member->type == CVSCONF_OBJECT)
            add_members(arena, settings, seen, member, path);
        else
            add_member(arena, settings, seen, member, path);
    }
}

/* CVS never reads a values file, so what it would do with one is left out. */
static _Noreturn void refuse_syntax(Arena *arena, const char *path, const Finding *fault) {
    const char *about_cvs = strstr(fault->message, "; CVS ");
    const int length = (int)(about_cvs ? (size_t)(about_cvs - fault->message) : strlen(fault->message));
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s:%u: %.*s%s%s", path, fault->from.line, length, fault->message,
               fault->help ? "; " : "", fault->help ? fault->help : "");
}

/* A byte order mark or UTF-16, which the parser has already read past. */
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
        take_section(&setting);
        ARENA_PUSH(arena, settings->items, settings->count, setting);
    }
}

Settings settings_read(Arena *arena, const Options *options) {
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
