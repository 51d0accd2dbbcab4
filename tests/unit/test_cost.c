/* Parameters, arithmetic and memory, as the plan gives them. */
#include <math.h>

#include "support/training.h"
#include "training/model/shapes.h"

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

/* The sizes that the models are published under. Norms and biases that the formulas leave out are below 0.1%. */
TEST(every_shape_has_its_published_size) {
    static const double billions[MODEL_SHAPE_COUNT] = {
        [MODEL_LLAMA2_7B] = 6.738,
        [MODEL_LLAMA2_13B] = 13.016,
        [MODEL_LLAMA2_70B] = 68.977,
        [MODEL_LLAMA3_8B] = 8.030,
        [MODEL_LLAMA3_70B] = 70.554,
        [MODEL_LLAMA3_405B] = 405.85,
        [MODEL_QWEN2_7B] = 7.616,
        [MODEL_QWEN2_72B] = 72.706,
        [MODEL_QWEN3_4B] = 4.022,
        [MODEL_QWEN3_8B] = 8.191,
        [MODEL_QWEN3_14B] = 14.768,
        [MODEL_QWEN3_32B] = 32.762,
        [MODEL_QWEN3_30B_A3B] = 30.532,
        [MODEL_QWEN3_235B_A22B] = 235.09,
        [MODEL_MIXTRAL_8X7B] = 46.703,
        [MODEL_MIXTRAL_8X22B] = 140.63,
        [MODEL_DEEPSEEK_V2_LITE] = 15.706,
        [MODEL_DEEPSEEK_V3] = 671.03,
        /* These are published with one matrix for the embedding and the head, and trained with two. */
        [MODEL_LLAMA3_1B] = 1.236 + 0.2627,
        [MODEL_LLAMA3_3B] = 3.213 + 0.394,
        [MODEL_QWEN2_0_5B] = 0.494 + 0.1361,
        [MODEL_QWEN2_1_5B] = 1.544 + 0.2334};
    for (size_t i = 0; i < MODEL_SHAPE_COUNT; i++) {
        const double size = (double)model_parameters(&MODEL_SHAPES[i]) / 1e9;
        if (billions[i] > 0 && fabs(size / billions[i] - 1) > 0.001)
            fail_test("%s has %.4f billion parameters", MODEL_SHAPES[i].title, size);
    }
}

TEST(memory_is_bounded_and_estimated) {
    static const struct {
        Training training;
        int bound, estimate;
    } rows[] = {
        {{MODEL_8B, 1, 1, 2, 128, .nodes = 1}, 96, 164},
        {{MODEL_8B, 1, 1, 4, 128, .nodes = 1}, 150, 253},
        {{MODEL_8B, 1, 1, 8, 128, .nodes = 1}, 259, 432},
        {{MODEL_70B, 8, 1, 3, 96, .nodes = 1, .fp8 = true}, 175, 263},
        {{MODEL_70B, 1, 1, 4, 256, .nodes = 8, .fp8 = true, .fsdp = true, .recompute = true}, 46, 177},
        {{MODEL_405B, 8, 4, 1, 64, .nodes = 4, .primus = true}, 261, 323},
        {{MODEL_405B, 8, 4, 1, 64, .nodes = 8, .primus = true}, 190, 244},
        {{MODEL_DEEPSEEK, 1, 1, 14, 896, .nodes = 1, .primus = true, .fp8 = true}, 165, 254},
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
    const struct CMUnitTest tests[] = {
        BENCH_TEST(parameters_and_flops_are_exact), BENCH_TEST(every_shape_has_its_published_size),
        BENCH_TEST(memory_is_bounded_and_estimated), BENCH_TEST(without_a_node_count_memory_is_for_the_fewest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
