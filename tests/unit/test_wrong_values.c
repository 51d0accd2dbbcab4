/* Each value of a file is replaced in turn by one of another type, or removed. A command must then do its work, or
 * refuse with a reason and write nothing. */
#include "base/path.h"
#include "document/json/json.h"
#include "support/support.h"

static const char *const WRONG[] = {"null", "\"\"", "0", "[]", "{}", "true", "\"a b\"", "[{}]", "{\"a\": 1}"};

typedef struct {
    Bench *bench;
    const char *path;
    Bytes text;
    void (*try)(Bench *bench, Arena *arena);
    size_t turn;
} Trial;

static const char *const OLDER[] = {
    "megatron_lab_distributed.json", "lab_limits.json",        "nested.json",      "torchtitan_lab.json",
    "torchtitan_limits.json",        "torchtitan_nested.json", "maxtext_lab.json", "maxtext_limits.json"};
static const char *config_path;
static size_t done, refused;

static void try_text(Trial *trial, uint32_t start, uint32_t end, const char *replacement) {
    Arena *arena = arena_new();
    const char *text = trial->text.bytes;
    write_file(arena, trial->path,
               bytes_of(arena_format(arena, "%.*s%s%s", (int)start, text, replacement, text + end)));
    trial->try(trial->bench, arena);
    arena_free(arena);
}

/* One wrong value for each place, taken in turn, keeps the test short. Renaming a key to a comment removes it. */
static void try_each(Trial *trial, const JsonNode *parent) {
    const size_t stride = is_exhaustive() ? 1 : COUNT_OF(WRONG);
    JSON_EACH (node, parent) {
        for (size_t i = trial->turn++ % stride; i < COUNT_OF(WRONG); i += stride)
            try_text(trial, node->start, node->end, WRONG[i]);
        if (node->key)
            try_text(trial, node->key_start, node->key_end, "\"_removed\"");
        try_each(trial, node);
    }
}

static void try_file(Bench *bench, const char *path, void (*try)(Bench *, Arena *)) {
    Trial trial = {bench, path, read_file(bench->arena, path), try, 0};
    try_each(&trial, json_parse_trusted(bench->arena, path, trial.text));
    write_file(bench->arena, path, trial.text);
}

static bool was_done(Bench *bench, cvsconf_status status) {
    if (status != CVSCONF_OK && (status == CVSCONF_NO_MEMORY || !cvsconf_error(bench->context)[0]))
        fail_test("status %d: %s", status, cvsconf_error(bench->context));
    ++*(status == CVSCONF_OK ? &done : &refused);
    return status == CVSCONF_OK;
}

static void assert_all_json(Arena *arena, const char *path) {
    const Folder folder = folder_read(arena, path);
    assert_true(folder.count > 0);
    for (size_t i = 0; i < folder.count; i++) {
        const char *file = path_join(arena, path, folder.entries[i].name);
        assert_true(json_is(json_parse_trusted(arena, file, read_file(arena, file)), CVSCONF_OBJECT));
    }
}

static void try_migrate(Bench *bench, Arena *arena) {
    if (!was_done(bench, cvsconf_migrate(bench->context, &config_path, 1, "new", &capture_new(arena)->sink))) {
        assert_false(file_exists("new"));
        return;
    }
    assert_all_json(arena, "new");
    remove_tree(arena, "new");
}

TEST(migrate_writes_json_or_nothing) {
    done = refused = 0;
    for (size_t i = 0; i < COUNT_OF(OLDER); i++) {
        const char *folder =
            str_starts(OLDER[i], "maxtext") ? TESTS_DIR "/data/older_maxtext" : TESTS_DIR "/data/older";
        write_file(arena, OLDER[i], read_file(arena, path_join(arena, folder, OLDER[i])));
    }
    for (size_t i = 0; i < COUNT_OF(OLDER); i++) {
        config_path = strstr(OLDER[i], "limits") ? OLDER[i - 1] : OLDER[i];
        try_file(bench, OLDER[i], try_migrate);
    }
    assert_true(done > refused && refused > 0);
}

/* The patch is empty or names a file, and the files stay as they are. */
static void try_edit(Bench *bench, Arena *arena) {
    const char *before = read_file(arena, config_path).bytes;
    Capture *patch = capture_new(arena);
    const bool edited = was_done(bench, cvsconf_edit(bench->context, &config_path, 1, &patch->sink));
    assert_true(!captured(patch)[0] || (edited && strstr(captured(patch), "\n+++ ")));
    assert_string_equal(read_file(arena, config_path).bytes, before);
}

TEST(edit_gives_a_patch_or_a_reason) {
    static const struct {
        const char *base, *cell, *setting;
    } SUITES[] = {{"megatron-distributed", "MBS=1,GBS=64,PRECISION=FP8", "train_params.training_iterations=30"},
                  {"torchtitan-distributed", "MBS=1,GBS=64,PRECISION=BF16", "train_params.training_iterations=30"},
                  {"maxtext", "BS=4,PRECISION=FP8", "train_params.maxtext_config.steps=30"}};
    done = refused = 0;
    set_option(bench, CVSCONF_OPTION_DIFF, "");
    for (size_t i = 0; i < 2 * COUNT_OF(SUITES); i++) {
        const bool resizes = i % 2;
        set_option(bench, CVSCONF_OPTION_SET, NULL);
        set_option(bench, CVSCONF_OPTION_ADD_CELL, NULL);
        set_option(bench, CVSCONF_OPTION_SET, resizes ? NULL : SUITES[i / 2].setting);
        set_option(bench, CVSCONF_OPTION_ADD_CELL, resizes ? NULL : SUITES[i / 2].cell);
        set_option(bench, CVSCONF_OPTION_NODES, resizes ? "3" : NULL);
        set_option(bench, CVSCONF_OPTION_GPU, resizes ? "MI300X" : NULL);
        const Fixture fixture = fixture_read(arena, SUITES[i / 2].base);
        fixture_write(arena, &fixture);
        config_path = fixture.config.name;
        try_file(bench, fixture.config.name, try_edit);
        try_file(bench, fixture.thresholds.name, try_edit);
        remove_tree(arena, fixture.config.name);
        remove_tree(arena, fixture.thresholds.name);
    }
    assert_true(done > refused && refused > 0);
}

/* A valid config has a plan, and no config passes the gate without a log. */
static void try_plan_and_gate(Bench *bench, Arena *arena) {
    static const cvsconf_format FORMATS[] = {CVSCONF_FORMAT_HTML, CVSCONF_FORMAT_MARKDOWN, CVSCONF_FORMAT_TEXT};
    cvsconf_context *context = bench->context;
    cvsconf_config *config;
    cvsconf_results *results = NULL;
    const cvsconf_sink *sink = &capture_new(arena)->sink;
    assert_int_equal(cvsconf_load(context, config_path, &config), CVSCONF_OK);
    const cvsconf_format format = done % 2 ? CVSCONF_FORMAT_JSON : CVSCONF_FORMAT_TEXT;
    assert_true(was_done(bench, cvsconf_write_plan(context, config, format, sink)) || !cvsconf_config_valid(config));
    if (cvsconf_gate(context, config, &results) == CVSCONF_OK) {
        assert_false(cvsconf_results_passed(results));
        assert_int_equal(cvsconf_write_results(context, results, FORMATS[done % 3], sink), CVSCONF_OK);
    }
    cvsconf_results_free(results);
    cvsconf_config_free(config);
}

TEST(a_changed_template_has_a_plan_or_an_error) {
    static const char *const NAMES[] = {"mi3xx_megatron_llama-3.1-405b_distributed",
                                        "mi3xx_jaxmaxtext_llama-3.3-70b_distributed"};
    static const char *const FIXTURES[] = {"megatron-single", "megatron-distributed", "torchtitan-single",
                                           "torchtitan-distributed", "maxtext"};
    done = refused = 0;
    write_file(arena, "logs/nothing", bytes_of(""));
    set_option(bench, CVSCONF_OPTION_LOGS, "logs");
    for (size_t i = 0; i < COUNT_OF(FIXTURES); i++) {
        const Fixture fixture = fixture_read(arena, FIXTURES[i]);
        fixture_write(arena, &fixture);
        config_path = fixture.config.name;
        try_file(bench, fixture.config.name, try_plan_and_gate);
        try_file(bench, fixture.thresholds.name, try_plan_and_gate);
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_int_equal(cvsconf_copy(bench->context, NAMES[i], "site", NULL), CVSCONF_OK);
        config_path = arena_format(arena, "site/%s.json", NAMES[i]);
        try_file(bench, config_path, try_plan_and_gate);
    }
    assert_true(done > 0 && refused > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(migrate_writes_json_or_nothing),
                                       BENCH_TEST(edit_gives_a_patch_or_a_reason),
                                       BENCH_TEST(a_changed_template_has_a_plan_or_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
