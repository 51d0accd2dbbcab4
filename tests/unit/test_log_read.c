/* A log can be read and measured with no config. */
#include <math.h>

#include "suites/megatron/log_grammar.h"
#include "suites/megatron/metrics.h"
#include "support/verdicts.h"

#define FIRST_STEPS                                                                                                    \
    " iteration 1/3 | elapsed time per iteration (ms): 900.0 | lm loss: 9.0 |\n iteration 2/3 | elapsed time per "     \
    "iteration (ms): 100.0 | lm loss: 8.0 |\n"
#define LAST_STEP " iteration 3/3 | elapsed time per iteration (ms): 200.0 | lm loss: 7.0 |\n"

static Measurement measure_alone(Arena *arena, const char *text) {
    static const RunSettings unknown;
    write_file(arena, "training.log", bytes_of(text));
    const Log log = log_read(arena, "training.log", &MEGATRON_LM_GRAMMAR, &unknown, NULL);
    return measure_log(arena, &log);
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
    assert_string_equal(measured.failure.message, "the run ends at step 2/3, and was to reach 3/3");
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

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(what_needs_a_setting_is_missing),
        BENCH_TEST(the_log_itself_says_where_the_run_was_to_end),
        BENCH_TEST(a_failed_rerun_has_its_own_curve),
        BENCH_TEST(cvs_counts_every_line_of_every_run),
        BENCH_TEST(cvs_sees_a_summary_in_the_last_15_lines_alone),
        BENCH_TEST(in_a_log_of_all_nodes_the_summary_of_the_one_with_the_steps_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
