/* Parameters, arithmetic and memory, as the plan gives them. */
#include <math.h>

#include "support/training.h"

static const cvsconf_value *cell_of(Bench *bench, const Training *training) {
    return cvsconf_value_at(plan_of(bench, load_training(bench, training)), "/cells/0");
}

TEST(parameters_and_flops_are_exact) {
    static const int64_t expected[][2] = {[MODEL_8B] = {8030261248, 51470401536},
                                          [MODEL_70B] = {70553706496, 449222541312},
                                          [MODEL_405B] = {405853388800, 2523955986432},
                                          [MODEL_DEEPSEEK] = {15706484224, 16386180096}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const cvsconf_value *cell = cell_of(bench, &(Training){(TrainedModel)i, 1, 1, 1, 64, .primus = true});
        assert_int_equal((int64_t)number_at(cell, "/parameters"), expected[i][0]);
        assert_int_equal((int64_t)number_at(cell, "/flops_per_token"), expected[i][1]);
    }
}

TEST(memory_is_bounded_and_estimated) {
    static const struct {
        Training training;
        int bound, estimate;
    } rows[] = {
        {{MODEL_8B, 1, 1, 4, 128, .nodes = 1}, 41, 185},
        {{MODEL_8B, 1, 1, 4, 128, .nodes = 1, .primus = true}, 56, 200},
        {{MODEL_70B, 8, 1, 3, 96, .nodes = 1}, 131, 195},
        {{MODEL_70B, 8, 1, 3, 96, .nodes = 2}, 82, 146},
        {{MODEL_70B, 8, 1, 3, 96, .nodes = 1, .fp8 = true}, 131, 202},
        {{MODEL_405B, 8, 4, 1, 64, .nodes = 4, .primus = true}, 214, 273},
        {{MODEL_405B, 8, 4, 1, 64, .nodes = 8, .primus = true}, 143, 202},
        /* The rest were worked out from the formulas, apart from the library. */
        {{MODEL_8B, 1, 1, 4, 128, .nodes = 1, .recompute = true}, 41, 61},
        {{MODEL_8B, 1, 1, 4, 128, .nodes = 2, .fsdp = true, .fp8 = true}, 7, 134},
        {{MODEL_8B, 1, 4, 4, 128, .nodes = 1}, 21, 157},
        {{MODEL_8B, 1, 4, 4, 16, .nodes = 1}, 21, 89},
        {{MODEL_70B, 8, 1, 3, 96, .nodes = 2, .primus = true}, 66, 71},
        {{MODEL_DEEPSEEK, 1, 1, 4, 128, .nodes = 1}, 34, 88},
        {{MODEL_DEEPSEEK, 1, 1, 4, 128, .nodes = 2, .fp8 = true}, 23, 71},
        {{MODEL_DEEPSEEK, 2, 3, 4, 128, .nodes = 6, .primus = true}, 7, 32},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const cvsconf_value *cell = cell_of(bench, &rows[i].training);
        const double bound = number_at(cell, "/memory/bound_gib"), estimate = number_at(cell, "/memory/estimate_gib");
        if (fabs(bound - rows[i].bound) > 0.5 || fabs(estimate - rows[i].estimate) > 0.5)
            fail_test("row %zu takes %.2f and %.2f GiB, not %d and %d", i, bound, estimate, rows[i].bound,
                      rows[i].estimate);
    }
}

TEST(without_a_node_count_memory_is_for_the_fewest) {
    const cvsconf_value *cell = cell_of(bench, &(Training){MODEL_405B, 8, 4, 1, 64, .primus = true, .small_gpu = true});
    assert_int_equal((int)number_at(cell, "/memory/nodes"), 8);
    assert_int_equal((int)number_at(cell, "/memory/capacity_gib"), 192);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(parameters_and_flops_are_exact),
                                       BENCH_TEST(memory_is_bounded_and_estimated),
                                       BENCH_TEST(without_a_node_count_memory_is_for_the_fewest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
