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

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(what_needs_a_setting_is_missing),
        BENCH_TEST(the_log_itself_says_where_the_run_was_to_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
