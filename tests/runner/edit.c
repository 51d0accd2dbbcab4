/* The steps that prepare a case: edits to its files, and options. */
#include <stdlib.h>

#include "document/splice/splice.h"
#include "runner/runner.h"

void fail_step(const Trial *trial, const char *why) {
    fail_test("%s: %s %.200s: %s", trial->step->where, trial->step->verb, trial->step->rest, why);
}

static Bytes unescaped(Arena *arena, const char *text) {
    Text out = text_new(arena);
    for (size_t plain; *text; text += plain) {
        plain = 2;
        if (str_starts(text, "\\x") && text[2] && text[3]) {
            text_add_char(&out, (char)strtol(arena_copy(arena, text + 2, 2), NULL, 16));
            plain = 4;
        } else if (text[0] == '\\' && is_one_of(text[1], "ntr")) {
            text_add(&out, text[1] == 'n' ? "\n" : text[1] == 't' ? "\t" : "\r");
        } else {
            plain = 1 + strcspn(text + 1, "\\");
            text_add_bytes(&out, text, plain);
        }
    }
    return text_bytes(&out);
}

static const char *cut_pointer(Arena *arena, const char **rest) {
    return replace_all(arena, cut_at(arena, rest, " "), "%20", " ");
}

static const JsonNode *cut_node(const Trial *trial, const Draft *draft, const char **rest) {
    const JsonNode *node = json_at(draft->root, cut_pointer(draft->arena, rest));
    if (!node)
        fail_step(trial, "nothing is at this pointer");
    return node;
}

static void edit_set(Trial *trial, NamedFile *file, const char *rest) {
    const char *pointer = cut_pointer(trial->bench->arena, &rest);
    file->content = with_value(trial->bench->arena, file->content, pointer, rest);
}

static void edit_remove(Trial *trial, NamedFile *file, const char *rest) {
    Draft draft = draft_new(trial->bench->arena, file->name, file->content);
    while (rest[0])
        draft_remove(&draft, cut_node(trial, &draft, &rest));
    file->content = draft_text(&draft);
}

static void edit_rename(Trial *trial, NamedFile *file, const char *rest) {
    Draft draft = draft_new(trial->bench->arena, file->name, file->content);
    const JsonNode *member = cut_node(trial, &draft, &rest);
    draft_rename(&draft, member, rest);
    file->content = draft_text(&draft);
}

static void edit_replace(Trial *trial, NamedFile *file, const char *rest) {
    Arena *arena = trial->bench->arena;
    const Bytes old = unescaped(arena, cut_at(arena, &rest, " =>")), new = unescaped(arena, rest + (rest[0] == ' '));
    const char *text = file->content.bytes, *found = strstr(text, old.bytes);
    if (!found)
        fail_step(trial, "the file does not hold this text");
    const size_t before = (size_t)(found - text);
    Text out = text_new(arena);
    text_add_bytes(&out, text, before);
    text_add_bytes(&out, new.bytes, new.size);
    text_add_bytes(&out, found + old.size, file->content.size - before - old.size);
    file->content = text_bytes(&out);
}

static void edit_text(Trial *trial, NamedFile *file, const char *rest) {
    file->content = unescaped(trial->bench->arena, rest);
}

static void edit_name(Trial *trial, NamedFile *file, const char *rest) {
    (void)trial;
    file->name = rest;
}

static void edit_also(Trial *trial, NamedFile *file, const char *rest) {
    write_file(trial->bench->arena, rest, file->content);
}

static const struct {
    const char *verb;
    void (*apply)(Trial *trial, NamedFile *file, const char *rest);
} EDITS[] = {{"set", edit_set},   {"remove", edit_remove}, {"rename", edit_rename}, {"replace", edit_replace},
             {"text", edit_text}, {"file", edit_name},     {"also", edit_also}};

static void apply_edit(Arena *arena, void *data) {
    Trial *trial = data;
    const Step *step = trial->step;
    for (size_t i = 0; i < COUNT_OF(EDITS); i++) {
        if (str_equal(step->verb, EDITS[i].verb))
            EDITS[i].apply(trial, &trial->files[step->role], expand_repeats(arena, step->rest));
    }
}

static bool is_edit(const Step *step) {
    for (size_t i = 0; i < COUNT_OF(EDITS); i++) {
        if (str_equal(step->verb, EDITS[i].verb))
            return true;
    }
    return step->role == CLUSTER && !step->verb[0];
}

bool take_edit(Trial *trial) {
    Arena *arena = trial->bench->arena;
    const Step *step = trial->step;
    if (str_equal(step->verb, "base")) {
        const Fixture fixture = fixture_read(arena, step->rest);
        trial->files[CONFIG] = fixture.config;
        trial->files[THRESHOLDS] = fixture.thresholds;
        return true;
    }
    if (!is_edit(step))
        return false;
    if (step->role == CLUSTER && !trial->files[CLUSTER].name)
        trial->files[CLUSTER] = (NamedFile){"cluster.json", read_file(arena, TESTS_DIR "/fixtures/cluster.json")};
    if (!trial->files[step->role].name)
        fail_step(trial, "the case has no base yet");
    if (arena_try(arena, apply_edit, trial) != CVSCONF_OK)
        fail_step(trial, arena_failure(arena));
    return true;
}

static void set_step_option(const Trial *trial, cvsconf_option option, const char *value) {
    if (cvsconf_set_option(trial->bench->context, option, value) != CVSCONF_OK)
        fail_step(trial, cvsconf_error(trial->bench->context));
}

bool take_option(Trial *trial) {
    static const struct {
        const char *verb;
        cvsconf_option option;
        const char *bare; /* the value when the step gives none */
    } OPTIONS[] = {{"nodes", CVSCONF_OPTION_NODES, NULL}, {"suite", CVSCONF_OPTION_SUITE, NULL},
                   {"user", CVSCONF_OPTION_USER, NULL},   {"ignore", CVSCONF_OPTION_IGNORE, NULL},
                   {"host", CVSCONF_OPTION_HOST, "on"},   {"strict", CVSCONF_OPTION_STRICT, "on"}};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        if (str_equal(trial->step->verb, OPTIONS[i].verb)) {
            set_step_option(trial, OPTIONS[i].option, trial->step->rest[0] ? trial->step->rest : OPTIONS[i].bare);
            return true;
        }
    }
    return false;
}

cvsconf_config *load_trial(Trial *trial) {
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        if (trial->files[i].name)
            write_file(trial->bench->arena, trial->files[i].name, trial->files[i].content);
    }
    if (trial->files[CLUSTER].name)
        set_step_option(trial, CVSCONF_OPTION_CLUSTER_FILE, trial->files[CLUSTER].name);
    return load_path(trial->bench, trial->files[CONFIG].name);
}
