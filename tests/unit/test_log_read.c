/* A log can be read and measured with no config. */
#include <math.h>

#include "runs/judge/run.h"
#include "suites/megatron/logs.h"
#include "support/verdicts.h"

#define FIRST_STEPS                                                                                                    \
    " iteration 1/3 | elapsed time per iteration (ms): 900.0 | lm loss: 9.0 |\n iteration 2/3 | elapsed time per "     \
    "iteration (ms): 100.0 | lm loss: 8.0 |\n"
#define LAST_STEP " iteration 3/3 | elapsed time per iteration (ms): 200.0 | lm loss: 7.0 |\n"

static Measurement measure_alone(Arena *arena, const char *text) {
    write_file(arena, "training.log", bytes_of(text));
    Run run = {arena_child(arena), log_reader_new(arena, (ReaderSetup){.trainer = MEGATRON_LOGS.trainers}),
               log_file_new(arena, NULL), &(NodeLog){"training.log", .node = NO_NODE}, .count = 1};
    return run_judge(arena, &run);
}

TEST(what_needs_a_setting_is_missing) {
    const Measurement measured = measure_alone(arena, FIRST_STEPS LAST_STEP);
    assert_int_equal(measured.failure.kind, FAILURE_NONE);
    assert_true(measured.metrics[ELAPSED_TIME_PER_ITERATION] == 150 && measured.slope == -1);
    assert_true(isnan(measured.metrics[TOKENS_PER_GPU]) && isnan(measured.metrics[STEPS_TO_TARGET]));
}

TEST(the_log_itself_says_where_the_run_was_to_end) {
    const Measurement measured = measure_alone(arena, FIRST_STEPS);
    assert_int_equal(measured.failure.kind, FAILURE_ENDED_EARLY);
    assert_string_equal(measured.failure.message, "the run ends at step 2, and was to reach step 3");
}

TEST(a_failed_rerun_has_its_own_curve) {
    const Measurement measured = measure_alone(arena, FIRST_STEPS LAST_STEP FIRST_STEPS);
    assert_int_equal(measured.runs_in_log, 2);
    assert_int_equal(measured.curve_count, 2);
    assert_true(measured.curve[1].step == 2 && measured.curve[1].loss == 8 && measured.curve[1].time_ms == 100);
    assert_contains(measured.cvs->verdict_differs, "CVS would accept");
}

TEST(cvs_counts_every_line_of_every_run) {
    const Measurement measured = measure_alone(arena, FIRST_STEPS "GPU Hang\n" FIRST_STEPS LAST_STEP);
    assert_true(measured.metrics[ELAPSED_TIME_PER_ITERATION] == 150 && measured.metrics[STEP_TIME_P50_MS] == 200);
    assert_true(measured.cvs->metrics[ELAPSED_TIME_PER_ITERATION] == 325);
    assert_contains(measured.cvs->verdict_differs, "CVS would fail");
}

TEST(cvs_sees_a_summary_in_the_last_15_lines_alone) {
    const char *text = FIRST_STEPS LAST_STEP "tokens/GPU/s: 7\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n";
    assert_true(measure_alone(arena, text).cvs->metrics[TOKENS_PER_GPU] == 7);
    const Measurement measured = measure_alone(arena, arena_format(arena, "%s\n", text));
    assert_true(measured.metrics[TOKENS_PER_GPU] == 7 && isnan(measured.cvs->metrics[TOKENS_PER_GPU]));
}

#define NODE_WITHOUT_STEPS "RuntimeWarning: Mean of empty slice.\ntokens/GPU/s: nan\n"

TEST(in_a_log_of_all_nodes_the_summary_of_the_one_with_the_steps_counts) {
    const Measurement measured = measure_alone(arena, FIRST_STEPS LAST_STEP "tokens/GPU/s: 7\n" NODE_WITHOUT_STEPS);
    assert_true(measured.metrics[TOKENS_PER_GPU] == 7);
    assert_int_equal(measure_alone(arena, FIRST_STEPS LAST_STEP NODE_WITHOUT_STEPS).failure.kind, FAILURE_NOT_FINITE);
}

TEST(a_line_is_dated_by_its_prefix) {
    static const struct {
        const char *line;
        LogDate date;
    } cases[] = {
        {" [2026-05-11 03:09:43] iteration 1/3 |", {2026, 5, 11, 11383}},
        {"[20260511 03:09:43][rank-7/8][DEBUG] :", {2026, 5, 11, 11383}},
        {"2026-05-11T03:09:43.123Z started", {2026, 5, 11, 11383}},
        {"[rank3]:[titan] 2026-05-11 03:09:43,087 - root - INFO", {2026, 5, 11, 11383}},
        {"[after training is done] datetime: 2026-05-11 03:09:43", {2026, 5, 11, 11383}},
        {"I1231 23:59:59.976943 7 metric_logger.py:196]", {0, 12, 31, 86399}},
        {"[rank4]:W0101 00:00:00.487000 316 run.py:1]", {0, 1, 1, 0}},
        {"it was built on 2025-01-07 10:00:00", {0}},
        {"2026-13-11 03:09:43 no month", {0}},
        {"2026-05-11 24:09:43 no hour", {0}},
        {"2026-05-11 03:09", {0}},
        {"", {0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const LogDate date = date_of_line(cases[i].line), right = cases[i].date;
        if (date.year != right.year || date.month != right.month || date.day != right.day ||
            date.seconds != right.seconds)
            fail_test("\"%s\" is dated %d-%d-%d, %d s", cases[i].line, date.year, date.month, date.day, date.seconds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(what_needs_a_setting_is_missing),
        BENCH_TEST(the_log_itself_says_where_the_run_was_to_end),
        BENCH_TEST(a_failed_rerun_has_its_own_curve),
        BENCH_TEST(cvs_counts_every_line_of_every_run),
        BENCH_TEST(cvs_sees_a_summary_in_the_last_15_lines_alone),
        BENCH_TEST(in_a_log_of_all_nodes_the_summary_of_the_one_with_the_steps_counts),
        BENCH_TEST(a_line_is_dated_by_its_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
