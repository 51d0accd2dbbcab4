#include "base/path.h"
#include "document/json/writer.h"
#include "document/splice/splice.h"
#include "support/support.h"

Fixture fixture_read(Arena *arena, const char *base) {
    const char *path = path_join(arena, TESTS_DIR "/fixtures", base);
    const Folder folder = folder_read(arena, path);
    Fixture fixture = {0};
    for (size_t i = 0; i < folder.count; i++) {
        const char *name = folder.entries[i].name;
        NamedFile *file = str_ends(name, "threshold.json") ? &fixture.thresholds : &fixture.config;
        if (str_ends(name, ".json"))
            *file = (NamedFile){name, read_file(arena, path_join(arena, path, name))};
    }
    if (!fixture.config.name)
        fail_test("%s must hold a config", path);
    return fixture;
}

void fixture_write(Arena *arena, const Fixture *fixture) {
    write_file(arena, fixture->config.name, fixture->config.content);
    if (fixture->thresholds.name)
        write_file(arena, fixture->thresholds.name, fixture->thresholds.content);
}

static const char *unescaped_token(Arena *arena, const char *token) {
    Text key = text_new(arena);
    for (; *token; token++) {
        if (token[0] == '~' && token[1])
            text_add(&key, *++token == '1' ? "/" : "~");
        else
            text_add_char(&key, *token);
    }
    return text_string(&key);
}

/* The value is spliced in as it is given, since a test may want its layout or its faults. */
Bytes with_value(Arena *arena, Bytes text, const char *pointer, const char *json) {
    Draft draft = draft_new(arena, "the fixture", text);
    const JsonNode *node = json_at(draft.root, pointer);
    if (!node) {
        const char *slash = strrchr(pointer, '/');
        if (!slash)
            fail_test("\"%s\" is no JSON pointer", pointer);
        const char *above = arena_copy(arena, pointer, (size_t)(slash - pointer));
        const char *key = str_equal(slash, "/-") ? NULL : unescaped_token(arena, slash + 1);
        const JsonNode *container = json_at(draft.root, above);
        if (!json_first(container))
            return with_value(arena, text, above,
                              key ? arena_format(arena, "{%s: %s}", json_quoted(arena, key), json)
                                  : str_concat(arena, "[", json, "]"));
        draft_append(&draft, container, key, "null");
        draft_apply(&draft);
        for (node = json_first(json_at(draft.root, above)); node->next;)
            node = node->next;
    }
    draft_splice(&draft, node->start, node->end, json);
    return draft_text(&draft);
}

static void free_config(void *config) {
    cvsconf_config_free(config);
}

static cvsconf_config *kept(Bench *bench, cvsconf_status status, cvsconf_config *config) {
    if (status != CVSCONF_OK)
        fail_test("cannot load the config: %s", cvsconf_error(bench->context));
    *arena_defer(bench->arena, free_config) = config;
    return config;
}

cvsconf_config *load_fixture(Bench *bench, const Fixture *fixture) {
    const Bytes text = fixture->config.content, thresholds = fixture->thresholds.content;
    cvsconf_config *config = NULL;
    const cvsconf_status status = cvsconf_load_memory(bench->context, fixture->config.name, text.bytes, text.size,
                                                      thresholds.bytes, thresholds.size, &config);
    return kept(bench, status, config);
}

cvsconf_config *load_path(Bench *bench, const char *path) {
    cvsconf_config *config = NULL;
    const cvsconf_status status = cvsconf_load(bench->context, path, &config);
    return kept(bench, status, config);
}
