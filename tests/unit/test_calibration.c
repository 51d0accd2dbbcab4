/* A calibration as data. */
#include "support/verdicts.h"

#define THROUGHPUT "/cells/0/metrics/training.throughput_per_gpu"

static void write_run(Bench *bench, const char *folder, int tflops) {
    Text log = text_new(bench->arena);
    for (int step = 1; step <= 20; step++)
        text_printf(&log,
                    " iteration %d/20 | elapsed time per iteration (ms): 9000 | "
                    "throughput per GPU (TFLOP/s/GPU): %d | lm loss: %d |\n",
                    step, tflops, 30 - step);
    write_file(
        bench->arena,
        str_concat(bench->arena, folder, "/megatron-logs/MBS_2_GBS_128_PRECISION_BF16/out-node0/training.log", ""),
        text_bytes(&log));
}

static cvsconf_calibration *calibrate(Bench *bench) {
    const Fixture fixture = fixture_read(bench->arena, "megatron-single");
    cvsconf_calibration *calibration = NULL;
    assert_int_equal(cvsconf_calibrate_runs(bench->context, load_fixture(bench, &fixture), NULL, NULL, &calibration),
                     CVSCONF_OK);
    return calibration;
}

TEST(the_figures_and_the_outliers_are_data) {
    static const char *const folders[] = {"a", "b", "c"};
    static const int tflops[] = {400, 300, 410};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        write_run(bench, folders[i], tflops[i]);
        set_option(bench, CVSCONF_OPTION_RUN_LOGS, folders[i]);
    }
    static const char *const expected[][2] = {
        {"/runs/0/kept", "true"},           {"/runs/1/logs", "b"},
        {"/runs/1/kept", "false"},          {"/runs/1/outliers/0/worse_pct", "25"},
        {THROUGHPUT "/values/2", "410"},    {THROUGHPUT "/median", "400"},
        {THROUGHPUT "/spread_pct", "27.5"}, {THROUGHPUT "/spec/value", "380"},
    };
    cvsconf_calibration *calibration = calibrate(bench);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(verdict_at(cvsconf_calibration_tree(calibration), expected[i][0]), expected[i][1]);
    cvsconf_calibration_free(calibration);
}

TEST(the_option_logs_keeps_only_its_last_value_and_serves_once_the_list_is_emptied) {
    write_run(bench, "b", 300);
    set_option(bench, CVSCONF_OPTION_RUN_LOGS, "absent");
    set_option(bench, CVSCONF_OPTION_RUN_LOGS, NULL);
    set_option(bench, CVSCONF_OPTION_LOGS, "absent");
    set_option(bench, CVSCONF_OPTION_LOGS, "b");
    cvsconf_calibration *calibration = calibrate(bench);
    assert_string_equal(verdict_at(cvsconf_calibration_tree(calibration), "/runs/0/logs"), "b");
    cvsconf_calibration_free(calibration);
}

static void expect_of_gate(Bench *bench, const cvsconf_config *config, const char *pointer, const char *expected) {
    cvsconf_results *results = NULL;
    const cvsconf_value *tree;
    assert_int_equal(cvsconf_gate(bench->context, config, &results), CVSCONF_OK);
    assert_int_equal(cvsconf_results_tree(bench->context, results, &tree), CVSCONF_OK);
    assert_string_equal(verdict_at(tree, pointer), expected);
    cvsconf_results_free(results);
}

TEST(the_gate_compares_the_same_runs_unless_logs_names_one) {
    const Fixture fixture = fixture_read(bench->arena, "megatron-single");
    const cvsconf_config *config = load_fixture(bench, &fixture);
    cvsconf_results *results = NULL;
    write_run(bench, "a", 500);
    write_run(bench, "b", 300);
    set_option(bench, CVSCONF_OPTION_RUN_LOGS, "a");
    set_option(bench, CVSCONF_OPTION_RUN_LOGS, "b");
    expect_of_gate(bench, config, "/runs/1/speed/from_median_pct", "-25");
    set_option(bench, CVSCONF_OPTION_MAX_REGRESSION, "10");
    assert_int_equal(cvsconf_gate(bench->context, config, &results), CVSCONF_BAD_ARGUMENT);
    set_option(bench, CVSCONF_OPTION_BASELINE, "a");
    expect_of_gate(bench, config, "/runs/1/cells/0/regression/status", "fail");
    set_option(bench, CVSCONF_OPTION_LOGS, "a");
    expect_of_gate(bench, config, "/passed", "true");
}

TEST(a_failed_call_gives_no_calibration) {
    cvsconf_calibration *calibration = NULL;
    assert_int_equal(cvsconf_calibrate_runs(bench->context, NULL, NULL, NULL, &calibration), CVSCONF_BAD_ARGUMENT);
    assert_null(cvsconf_calibration_tree(calibration));
    assert_int_equal(cvsconf_calibrate_runs(bench->context, NULL, NULL, NULL, NULL), CVSCONF_BAD_ARGUMENT);
    cvsconf_calibration_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(the_figures_and_the_outliers_are_data),
        BENCH_TEST(the_option_logs_keeps_only_its_last_value_and_serves_once_the_list_is_emptied),
        BENCH_TEST(the_gate_compares_the_same_runs_unless_logs_names_one),
        BENCH_TEST(a_failed_call_gives_no_calibration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
