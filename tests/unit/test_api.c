/* The public functions, as a C program calls them. */
#include "support/support.h"

#define TEXT CVSCONF_FORMAT_TEXT

static cvsconf_config *load_with(Bench *bench, const char *pointer, const char *json) {
    Fixture fixture = fixture_read(bench->arena, "megatron-single");
    fixture.config.content = with_value(bench->arena, fixture.config.content, pointer, json);
    return load_fixture(bench, &fixture);
}

static void assert_all(cvsconf_status expected, const cvsconf_status *statuses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (statuses[i] != expected)
            fail_test("call %zu gave status %d, not %d", i, statuses[i], expected);
    }
}

TEST(null_is_a_bad_argument) {
    cvsconf_context *context = bench->context;
    cvsconf_config *config = NULL;
    const cvsconf_value *plan = NULL;
    const cvsconf_status statuses[] = {
        cvsconf_set_option(NULL, CVSCONF_OPTION_USER, "a"),
        cvsconf_load(NULL, "a.json", &config),
        cvsconf_load(context, NULL, &config),
        cvsconf_load(context, "a.json", NULL),
        cvsconf_load_memory(context, "a.json", NULL, 0, NULL, 0, &config),
        cvsconf_config_plan(context, NULL, &plan),
        cvsconf_write_findings(context, NULL, TEXT, NULL),
        cvsconf_write_plan(context, NULL, TEXT, NULL),
        cvsconf_validate(context, NULL, 1, TEXT, NULL, NULL),
        cvsconf_validate(context, (const char *const[]){NULL}, 1, TEXT, NULL, NULL),
        cvsconf_list(NULL, NULL, TEXT, NULL),
        cvsconf_list_models(NULL, NULL, TEXT, NULL),
        cvsconf_list_dirs(NULL, NULL, NULL),
        cvsconf_copy(context, NULL, NULL, NULL),
        cvsconf_copy_all(context, NULL, NULL),
        cvsconf_explain(NULL, NULL, TEXT, NULL),
    };
    assert_all(CVSCONF_BAD_ARGUMENT, statuses, COUNT_OF(statuses));
}

TEST(accessors_take_null) {
    cvsconf_config_free(NULL);
    cvsconf_context_free(NULL);
    cvsconf_set_notices(NULL, NULL);
    assert_false(cvsconf_config_valid(NULL) || cvsconf_config_suite(NULL) || cvsconf_suggest(NULL, NULL));
    assert_false(cvsconf_finding_count(NULL) || cvsconf_finding_at(NULL, 0));
    assert_false(cvsconf_value_at(NULL, "/a") || cvsconf_value_first(NULL) || cvsconf_value_next(NULL));
    assert_false(cvsconf_value_count(NULL) || cvsconf_value_key(NULL) || cvsconf_value_text(NULL));
    assert_int_equal(cvsconf_value_type(NULL), CVSCONF_NULL);
}

TEST(a_failure_is_explained_until_the_next_call) {
    cvsconf_config *config = load_with(bench, "/_note", "1");
    assert_int_equal(cvsconf_load(bench->context, "absent\x1b.json", &config), CVSCONF_READ_FAILED);
    assert_null(config);
    assert_contains(cvsconf_error(bench->context), "absent");
    assert_null(strchr(cvsconf_error(bench->context), '\x1b'));
    assert_int_equal(cvsconf_list_dirs(bench->context, NULL, NULL), CVSCONF_OK);
    assert_string_equal(cvsconf_error(bench->context), "");
}

TEST(options_are_checked) {
    cvsconf_context *context = bench->context;
    const cvsconf_status statuses[] = {
        cvsconf_set_option(context, CVSCONF_OPTION_NODES, "0"),
        cvsconf_set_option(context, CVSCONF_OPTION_NODES, "100001"),
        cvsconf_set_option(context, CVSCONF_OPTION_USER, ""),
        cvsconf_set_option(context, CVSCONF_OPTION_SUITE, "other"),
        cvsconf_set_option(context, CVSCONF_OPTION_GPU, "other"),
        cvsconf_set_option(context, CVSCONF_OPTION_IGNORE, "other"),
        cvsconf_set_option(context, (cvsconf_option)99, "1"),
    };
    assert_all(CVSCONF_BAD_ARGUMENT, statuses, COUNT_OF(statuses));
    assert_int_equal(cvsconf_set_option(context, CVSCONF_OPTION_NODES, "100000"), CVSCONF_OK);
}

TEST(null_restores_an_option) {
    cvsconf_set_option(bench->context, CVSCONF_OPTION_STRICT, "");
    cvsconf_set_option(bench->context, CVSCONF_OPTION_IGNORE, "unknown-key");
    assert_true(cvsconf_config_valid(load_with(bench, "/owner", "1")));
    cvsconf_set_option(bench->context, CVSCONF_OPTION_IGNORE, NULL);
    assert_false(cvsconf_config_valid(load_with(bench, "/owner", "1")));
    cvsconf_set_option(bench->context, CVSCONF_OPTION_STRICT, NULL);
    assert_true(cvsconf_config_valid(load_with(bench, "/owner", "1")));
}

TEST(a_finding_and_no_plan) {
    cvsconf_config *config = load_with(bench, "/gpu_name", "\"MI352X\"");
    const cvsconf_finding *finding = cvsconf_finding_at(config, 0);
    assert_null(cvsconf_finding_at(config, 1));
    assert_string_equal(cvsconf_finding_file(finding), "llama_single.json");
    assert_int_equal(cvsconf_finding_end_line(finding), 2);
    assert_int_equal(cvsconf_finding_end_column(finding), 23);
    assert_contains(cvsconf_finding_help(finding), "MI325X");
    const cvsconf_value *plan = NULL;
    assert_int_equal(cvsconf_config_plan(bench->context, config, &plan), CVSCONF_BAD_INPUT);
    assert_int_equal(cvsconf_write_plan(bench->context, config, TEXT, NULL), CVSCONF_BAD_INPUT);
    Capture *capture = capture_new(arena);
    assert_int_equal(cvsconf_write_findings(bench->context, config, TEXT, &capture->sink), CVSCONF_OK);
    assert_contains(captured(capture), "llama_single.json:2:15: error: ");
}

TEST(the_plan_is_a_tree_of_values) {
    const cvsconf_value *plan = NULL;
    cvsconf_config *config =
        load_with(bench, "/loss_curve", "{\"sample_every\": 5, \"milestone_steps\": [], \"max_slope\": \"0.25\"}");
    assert_int_equal(cvsconf_config_plan(bench->context, config, &plan), CVSCONF_OK);
    const cvsconf_value *curve = cvsconf_value_at(plan, "/config/loss_curve"), *first = cvsconf_value_first(curve);
    assert_int_equal(cvsconf_value_count(curve), 4);
    assert_null(cvsconf_value_text(curve));
    assert_string_equal(cvsconf_value_key(first), "sample_every");
    assert_int_equal(cvsconf_value_type(cvsconf_value_next(first)), CVSCONF_ARRAY);
    assert_true(cvsconf_value_number(cvsconf_value_at(curve, "/max_slope")) == 0.25);
    assert_string_equal(cvsconf_value_text(cvsconf_value_at(curve, "/enforce")), "true");
    assert_ptr_equal(cvsconf_value_at(plan, ""), plan);
    const char *const nowhere[] = {"cells", "/cells/1", "/cells/-1", "/cells/", "/Cells", "/suite/0", NULL};
    for (size_t i = 0; i < COUNT_OF(nowhere); i++)
        assert_null(cvsconf_value_at(plan, nowhere[i]));
}

TEST(a_config_outlives_its_bytes_and_its_context) {
    const Fixture fixture = fixture_read(arena, "megatron-single");
    write_file(arena, "site/mi325x_threshold.json", fixture.thresholds.content);
    char *bytes = str_concat(arena, fixture.config.content.bytes, "past the size", "");
    cvsconf_context *context = cvsconf_context_new();
    cvsconf_config *config = NULL;
    cvsconf_set_option(context, CVSCONF_OPTION_USER, "gone");
    cvsconf_load_memory(context, "site/a.json", bytes, fixture.config.content.size, NULL, 0, &config);
    cvsconf_context_free(context);
    memset(bytes, 0, fixture.config.content.size);
    Capture *capture = capture_new(arena);
    assert_int_equal(cvsconf_write_plan(bench->context, config, TEXT, &capture->sink), CVSCONF_OK);
    assert_contains(captured(capture), "/home/gone/logs");
    assert_string_equal(cvsconf_config_suite(config), "megatron_single");
    cvsconf_config_free(config);
}

TEST(a_failing_sink_fails_the_call) {
    cvsconf_context *context = bench->context;
    const Fixture fixture = fixture_read(arena, "megatron-single");
    fixture_write(arena, &fixture);
    const cvsconf_config *config = load_path(bench, fixture.config.name);
    const cvsconf_status statuses[] = {
        cvsconf_write_findings(context, config, CVSCONF_FORMAT_JSON, &FAILING_SINK),
        cvsconf_write_plan(context, config, TEXT, &FAILING_SINK),
        cvsconf_validate(context, &fixture.config.name, 1, TEXT, &FAILING_SINK, NULL),
        cvsconf_list(context, NULL, TEXT, &FAILING_SINK),
        cvsconf_list_models(context, NULL, TEXT, &FAILING_SINK),
        cvsconf_list_dirs(context, NULL, &FAILING_SINK),
        cvsconf_explain(context, NULL, TEXT, &FAILING_SINK),
    };
    assert_all(CVSCONF_WRITE_FAILED, statuses, COUNT_OF(statuses));
}

TEST(an_unreadable_path_is_a_notice) {
    Capture *notices = capture_new(arena);
    bool valid = true;
    cvsconf_set_notices(bench->context, &notices->sink);
    assert_int_equal(cvsconf_validate(bench->context, (const char *const[]){"absent.json"}, 1, TEXT, NULL, &valid),
                     CVSCONF_READ_FAILED);
    assert_false(valid);
    assert_contains(captured(notices), "absent.json");
}

TEST(copy_tells_a_conflict_from_other_failures) {
    write_file(arena, "mine.json", bytes_of("{}"));
    assert_int_equal(cvsconf_copy(bench->context, cvsconf_template_path(0), "mine.json", NULL), CVSCONF_FILE_EXISTS);
    assert_int_equal(cvsconf_copy_all(bench->context, "mine.json/below", NULL), CVSCONF_WRITE_FAILED);
    assert_null(cvsconf_template_path(SIZE_MAX));
}

TEST(every_rule_is_explained) {
    for (size_t i = 0; cvsconf_rule_name(i); i++) {
        Capture *capture = capture_new(arena);
        assert_true(str_consists_of(cvsconf_rule_name(i), LOWER_CASE DIGITS "-"));
        assert_int_equal(cvsconf_explain(bench->context, cvsconf_rule_name(i), TEXT, &capture->sink), CVSCONF_OK);
        assert_contains(captured(capture), cvsconf_rule_name(i));
    }
}

TEST(the_finding_past_the_last_can_be_asked) {
    const cvsconf_finding *none = cvsconf_finding_at(load_with(bench, "/_note", "1"), 0);
    assert_false(cvsconf_finding_line(none) || cvsconf_finding_end_column(none) || cvsconf_finding_refused(none));
}

TEST(every_choice_is_accepted) {
    const char *name;
    for (size_t i = 0; (name = cvsconf_choice(CVSCONF_CHOICES_SUITE, i)); i++)
        set_option(bench, CVSCONF_OPTION_SUITE, name);
    for (size_t i = 0; (name = cvsconf_choice(CVSCONF_CHOICES_SCHEMA, i)); i++)
        assert_int_equal(cvsconf_write_schema(bench->context, name, NULL), CVSCONF_OK);
    assert_string_equal(cvsconf_choice(CVSCONF_CHOICES_GPU, 0), "MI300X");
    for (int list = CVSCONF_CHOICES_SUITE; list <= CVSCONF_CHOICES_SCHEMA; list++)
        assert_true(cvsconf_choice((cvsconf_choices)list, 0) && !cvsconf_choice((cvsconf_choices)list, SIZE_MAX));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(null_is_a_bad_argument),
        BENCH_TEST(accessors_take_null),
        BENCH_TEST(a_failure_is_explained_until_the_next_call),
        BENCH_TEST(options_are_checked),
        BENCH_TEST(null_restores_an_option),
        BENCH_TEST(a_finding_and_no_plan),
        BENCH_TEST(the_plan_is_a_tree_of_values),
        BENCH_TEST(a_config_outlives_its_bytes_and_its_context),
        BENCH_TEST(a_failing_sink_fails_the_call),
        BENCH_TEST(an_unreadable_path_is_a_notice),
        BENCH_TEST(copy_tells_a_conflict_from_other_failures),
        BENCH_TEST(every_rule_is_explained),
        BENCH_TEST(every_choice_is_accepted),
        BENCH_TEST(the_finding_past_the_last_can_be_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
