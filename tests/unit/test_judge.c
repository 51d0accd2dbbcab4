/* Thresholds applied to metrics that the caller supplies. */
#include <math.h>

#include "support/verdicts.h"

#define JUDGED "training.step_time_p95_ms"
#define REFERENCE "training.step_time_p50_ms"
#define SPEC(kind, rest) "{\"kind\": \"" kind "\", " rest "}"
#define RATIO SPEC("min_ratio", "\"value\": 1.1, \"reference\": \"" REFERENCE "\"")
#define OPTIONAL_MAX SPEC("max", "\"value\": 100, \"optional\": true")
#define INFO "{\"kind\": \"info\"}"
#define MISSING NAN

static cvsconf_config *config_with(Bench *bench, const char *spec, bool enforced) {
    Arena *arena = bench->arena;
    Fixture fixture = fixture_read(arena, "megatron-single");
    fixture.config.content =
        with_value(arena, fixture.config.content, "/enforce_thresholds", enforced ? "true" : "false");
    fixture.thresholds.content = bytes_of(arena_format(arena, "{\"" FIXTURE_CELL "\": {\"" JUDGED "\": %s}}", spec));
    return load_fixture(bench, &fixture);
}

static void expect_verdict(Bench *bench, const cvsconf_config *config, double value, double reference,
                           const char *expected) {
    const char *const names[] = {JUDGED, REFERENCE};
    const double values[] = {value, reference};
    const size_t first = isnan(value) ? 1U : 0U, end = isnan(reference) ? 1U : 2U;
    cvsconf_results *results = NULL;
    assert_int_equal(
        cvsconf_judge(bench->context, config, FIXTURE_CELL, names + first, values + first, end - first, &results),
        CVSCONF_OK);
    const char *status = verdict_at(verdicts_of(bench, results), "/cells/0/metrics/" JUDGED "/status");
    if (!str_equal(status, expected))
        fail_test("%.12g is judged \"%s\", not \"%s\"", value, status, expected);
    assert_int_equal(cvsconf_results_passed(results), !str_equal(expected, "fail"));
}

TEST(each_kind_passes_inside_and_on_its_limit_and_fails_outside) {
    static const struct {
        const char *spec;
        double limit, outwards;
    } cases[] = {
        {SPEC("min", "\"value\": 100"), 100, -1},
        {SPEC("min_tok_s", "\"value\": 0.3"), 0.3, -1},
        {SPEC("min", "\"value\": 0"), 0, -1},
        {SPEC("max", "\"value\": 100"), 100, 1},
        {SPEC("max_ms", "\"value\": 0.3"), 0.3, 1},
        {SPEC("within", "\"value\": 1.1, \"tolerance_pct\": 10"), 1.21, 1},
        {SPEC("within", "\"value\": 1.1, \"tolerance_pct\": 10"), 0.99, -1},
        {RATIO, 3.3, -1},
        {SPEC("min_ratio", "\"value\": 0.9, \"reference\": 200"), 180, -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cvsconf_config *config = config_with(bench, cases[i].spec, true);
        const double nudge = cases[i].outwards * 1e-7;
        expect_verdict(bench, config, cases[i].limit - nudge, 3, "pass");
        expect_verdict(bench, config, cases[i].limit, 3, "pass");
        expect_verdict(bench, config, cases[i].limit + nudge, 3, "fail");
    }
}

TEST(only_an_enforced_gating_spec_can_fail) {
    static const struct {
        const char *spec;
        bool enforced;
        const char *when_too_high, *when_missing;
    } cases[] = {
        {SPEC("max", "\"value\": 100"), true, "fail", "fail"},
        {OPTIONAL_MAX, true, "fail", "skipped"},
        {INFO, true, "recorded", "skipped"},
        {SPEC("max", "\"value\": 100"), false, "recorded", "skipped"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cvsconf_config *config = config_with(bench, cases[i].spec, cases[i].enforced);
        expect_verdict(bench, config, 101, MISSING, cases[i].when_too_high);
        expect_verdict(bench, config, MISSING, MISSING, cases[i].when_missing);
    }
}

TEST(a_ratio_needs_its_reference) {
    const cvsconf_config *config = config_with(bench, RATIO, true);
    expect_verdict(bench, config, 5, MISSING, "fail");
    expect_verdict(bench, config, 5, 0, "fail");
}

static cvsconf_status judge_one(Bench *bench, const char *cell, const char *name, double value,
                                cvsconf_results **results) {
    return cvsconf_judge(bench->context, config_with(bench, INFO, true), cell, &name, &value, 1, results);
}

TEST(a_value_that_is_not_finite_fails_the_run) {
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        cvsconf_results *results = NULL;
        assert_int_equal(judge_one(bench, FIXTURE_CELL, JUDGED, values[i], &results), CVSCONF_OK);
        assert_string_equal(verdict_at(verdicts_of(bench, results), "/cells/0/failure/reason"), "not-finite");
        assert_false(cvsconf_results_passed(results));
    }
}

TEST(unknown_names_are_refused) {
    cvsconf_results *results = NULL;
    assert_int_equal(judge_one(bench, "elsewhere", JUDGED, 1, &results), CVSCONF_BAD_ARGUMENT);
    assert_contains(cvsconf_error(bench->context), "elsewhere");
    assert_int_equal(judge_one(bench, FIXTURE_CELL, "training.speed", 1, &results), CVSCONF_BAD_ARGUMENT);
    assert_contains(cvsconf_error(bench->context), "training.speed");
    assert_int_equal(judge_one(bench, NULL, JUDGED, 1, &results), CVSCONF_BAD_ARGUMENT);
    assert_int_equal(judge_one(bench, FIXTURE_CELL, NULL, 1, &results), CVSCONF_BAD_ARGUMENT);
    assert_null(results);
    assert_false(cvsconf_results_passed(results));
}

TEST(a_config_must_be_well_formed) {
    cvsconf_results *results = NULL;
    assert_int_equal(cvsconf_gate(bench->context, config_with(bench, "{}", true), &results), CVSCONF_BAD_INPUT);
    assert_null(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(each_kind_passes_inside_and_on_its_limit_and_fails_outside),
        BENCH_TEST(only_an_enforced_gating_spec_can_fail),
        BENCH_TEST(a_ratio_needs_its_reference),
        BENCH_TEST(a_value_that_is_not_finite_fails_the_run),
        BENCH_TEST(unknown_names_are_refused),
        BENCH_TEST(a_config_must_be_well_formed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
