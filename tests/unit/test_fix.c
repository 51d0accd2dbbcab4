/* Fixes and schemas through the C API. tests/cli has the property tests, which need patch and a validator. */
#include "support/support.h"

static Fixture write_with_log_dir(Arena *arena, const char *json) {
    Fixture fixture = fixture_read(arena, "megatron-single");
    fixture.config.content = with_value(arena, fixture.config.content, "/paths/log_dir", json);
    fixture_write(arena, &fixture);
    return fixture;
}

static bool validate_with(Bench *bench, cvsconf_option option, const char *path, Capture *out) {
    bool valid = false;
    set_option(bench, CVSCONF_OPTION_STRICT, "1");
    set_option(bench, option, "1");
    assert_int_equal(cvsconf_validate(bench->context, &path, 1, CVSCONF_FORMAT_TEXT, &out->sink, &valid), CVSCONF_OK);
    return valid;
}

TEST(only_a_finding_with_one_answer_is_fixable) {
    const char *path = write_with_log_dir(arena, "\"/home/<user-id>/logs\"").config.name;
    assert_true(cvsconf_finding_fixable(cvsconf_finding_at(load_path(bench, path), 0)));
    write_with_log_dir(arena, "\"<changeme>\"");
    const cvsconf_finding *finding = cvsconf_finding_at(load_path(bench, path), 0);
    assert_string_equal(cvsconf_finding_rule(finding), "unfilled-placeholder");
    assert_false(cvsconf_finding_fixable(finding));
    assert_false(cvsconf_finding_fixable(NULL));
}

TEST(a_finding_gives_its_edits) {
    const char *path = write_with_log_dir(arena, "\"/home/<user-id>/<user-id>\"").config.name;
    const char *text = read_file(arena, path).bytes;
    const cvsconf_fix_edit *edit = cvsconf_finding_first_edit(cvsconf_finding_at(load_path(bench, path), 0));
    size_t count = 0;
    for (; edit; edit = cvsconf_fix_edit_next(edit), count++) {
        const size_t start = cvsconf_fix_edit_start(edit);
        assert_string_equal(arena_copy(arena, text + start, cvsconf_fix_edit_end(edit) - start), "<user-id>");
        assert_string_equal(cvsconf_fix_edit_text(edit), "{user-id}");
        assert_string_equal(cvsconf_fix_edit_file(edit), path);
    }
    assert_int_equal(count, 2);
    assert_true(!cvsconf_finding_first_edit(NULL) && !cvsconf_fix_edit_next(NULL) && !cvsconf_fix_edit_text(NULL));
    assert_true(!cvsconf_fix_edit_file(NULL) && !cvsconf_fix_edit_start(NULL) && !cvsconf_fix_edit_end(NULL));
}

TEST(validating_fixes_but_loading_does_not) {
    const char *path = write_with_log_dir(arena, "\"/home/<user-id>/logs\"").config.name;
    set_option(bench, CVSCONF_OPTION_FIX, "1");
    assert_int_equal(cvsconf_finding_count(load_path(bench, path)), 1);
    assert_contains(read_file(arena, path).bytes, "<user-id>");
    assert_true(validate_with(bench, CVSCONF_OPTION_FIX, path, capture_new(arena)));
    assert_string_equal(read_file(arena, path).bytes, fixture_read(arena, "megatron-single").config.content.bytes);
}

TEST(a_patch_goes_to_the_sink_and_findings_to_the_notices) {
    const char *path = write_with_log_dir(arena, "\"/home/<user-id>/logs\"").config.name;
    Capture *patch = capture_new(arena), *notices = capture_new(arena);
    cvsconf_set_notices(bench->context, &notices->sink);
    assert_false(validate_with(bench, CVSCONF_OPTION_DIFF, path, patch));
    assert_contains(captured(patch), "\n+    \"log_dir\": \"/home/{user-id}/logs\",\n");
    assert_contains(captured(notices), "[angle-user-id]");
}

TEST(a_schema_needs_a_known_name_and_a_sink_that_works) {
    Capture *out = capture_new(arena);
    assert_int_equal(cvsconf_write_schema(bench->context, NULL, &out->sink), CVSCONF_BAD_ARGUMENT);
    assert_int_not_equal(cvsconf_write_schema(bench->context, "nonesuch", &out->sink), CVSCONF_OK);
    assert_string_equal(captured(out), "");
    assert_int_equal(cvsconf_write_schema(bench->context, "megatron", &FAILING_SINK), CVSCONF_WRITE_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(only_a_finding_with_one_answer_is_fixable),
        BENCH_TEST(a_finding_gives_its_edits),
        BENCH_TEST(validating_fixes_but_loading_does_not),
        BENCH_TEST(a_patch_goes_to_the_sink_and_findings_to_the_notices),
        BENCH_TEST(a_schema_needs_a_known_name_and_a_sink_that_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
