/* The memory formulas against public runs. docs/memory.md quotes the figures that are asserted here. */
#include <math.h>

#include "document/json/json.h"
#include "support/support.h"
#include "training/model/memory.h"

static const ModelShape DEEPSEEK_V2 = {"DeepSeek V2",
                                       .layers = 60,
                                       .hidden = 5120,
                                       .ffn = 12288,
                                       .heads = 128,
                                       .kv_heads = 128,
                                       .head_size = 128,
                                       .vocabulary = 102400,
                                       .experts = {160, 6, 1536, 3072, 1},
                                       .query_rank = 1536,
                                       .latent_attention = true};

static const struct {
    const char *name;
    const ModelShape *shape;
} MODELS[] = {
    {"llama2-7b", &MODEL_SHAPES[MODEL_LLAMA2_7B]},
    {"llama2-70b", &MODEL_SHAPES[MODEL_LLAMA2_70B]},
    {"llama3.2-1b", &MODEL_SHAPES[MODEL_LLAMA3_1B]},
    {"llama3-8b", &MODEL_SHAPES[MODEL_LLAMA3_8B]},
    {"llama3-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B]},
    {"llama3-405b", &MODEL_SHAPES[MODEL_LLAMA3_405B]},
    {"qwen2-7b", &MODEL_SHAPES[MODEL_QWEN2_7B]},
    {"qwen2-72b", &MODEL_SHAPES[MODEL_QWEN2_72B]},
    {"qwen3-14b", &MODEL_SHAPES[MODEL_QWEN3_14B]},
    {"qwen3-32b", &MODEL_SHAPES[MODEL_QWEN3_32B]},
    {"qwen3-30b-a3b", &MODEL_SHAPES[MODEL_QWEN3_30B_A3B]},
    {"mixtral-8x7b", &MODEL_SHAPES[MODEL_MIXTRAL_8X7B]},
    {"mixtral-8x22b", &MODEL_SHAPES[MODEL_MIXTRAL_8X22B]},
    {"deepseek-v2-lite", &MODEL_SHAPES[MODEL_DEEPSEEK_V2_LITE]},
    {"deepseek-v2", &DEEPSEEK_V2},
    {"deepseek-v3", &MODEL_SHAPES[MODEL_DEEPSEEK_V3]},
};

static double number(const JsonNode *row, const char *key) {
    return json_get(row, key) ? json_get(row, key)->number : 0;
}

static int64_t count(const JsonNode *row, const char *key, int64_t fallback) {
    return json_get(row, key) ? (int64_t)number(row, key) : fallback;
}

static bool is(const JsonNode *row, const char *key, const char *text) {
    return json_get(row, key) && str_equal(json_get(row, key)->text, text);
}

static ModelShape shape_of(const JsonNode *row) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(MODELS) && !is(row, "model", MODELS[i].name))
        i++;
    assert_true(is(row, "model", MODELS[i].name));
    ModelShape shape = *MODELS[i].shape;
    const JsonNode *changes = json_get(row, "shape_changes");
    shape.layers = count(changes, "layers", shape.layers);
    shape.kv_heads = count(changes, "kv_heads", shape.kv_heads);
    shape.experts.dense_layers = count(changes, "dense_layers", shape.experts.dense_layers);
    shape.latent_attention &= !is(changes, "latent", "false");
    return shape;
}

typedef struct {
    Memory memory;
    double allocated_gib;
    bool has_experts;
} Figures;

static Memory maxtext_figures(const JsonNode *row, const ModelShape *shape) {
    const unsigned minimal = KEEPS_QKV | KEEPS_OUTPUT | KEEPS_FEED_FORWARD;
    const unsigned keeps = is(row, "remat_policy", "full")            ? 0
                           : is(row, "remat_policy", "minimal")       ? minimal
                           : is(row, "remat_policy", "minimal_flash") ? minimal | KEEPS_CONTEXT
                                                                      : KEEPS_QKV | KEEPS_OUTPUT | KEEPS_CONTEXT;
    return maxtext_memory(&(MaxTextWorkload){
        shape, number(row, "micro_batch") * number(row, "sequence"), number(row, "fsdp_shards") * number(row, "ep"),
        number(row, "capacity_factor"), count(row, "ep", 1), is(row, "weight_dtype", "bfloat16") ? 2 : 4, keeps});
}

static Figures figures_of(const JsonNode *row) {
    const ModelShape shape = shape_of(row);
    Figures figures = {.has_experts = shape.experts.routed > 0};
    MegatronWorkload work = {&shape,
                             count(row, "micro_batch", 0),
                             count(row, "global_batch", 0),
                             count(row, "sequence", 0),
                             count(row, "tp", 1),
                             count(row, "pp", 1),
                             count(row, "cp", 1),
                             count(row, "ep", 1),
                             .recomputed_layers = count(row, "recompute_layers", 0),
                             .gradient_bytes = (int)count(row, "gradient_bytes", 0),
                             .quantised = !is(row, "precision", "BF16"),
                             .fsdp = is(row, "fsdp", "true"),
                             .fused_loss = is(row, "fused_loss", "true")};
    work.dp = count(row, "gpus", 0) / (work.tp * work.pp * work.cp);
    figures.memory =
        is(row, "trainer", "maxtext") ? maxtext_figures(row, &shape) : megatron_memory(&work, &figures.allocated_gib);
    return figures;
}

static const JsonNode *runs(Arena *arena) {
    const Bytes data = read_file(arena, TESTS_DIR "/data/memory_runs.json");
    return json_get(json_parse_trusted(arena, "the data", data), "cases");
}

TEST(the_formulas_agree_with_a_separate_implementation) {
    assert_int_equal(cvsconf_value_count(runs(arena)), 169);
    const JsonNode *rows = runs(arena);
    JSON_EACH (row, rows) {
        const Memory memory = figures_of(row).memory;
        const JsonNode *expected = json_get(row, "formulas");
        if (fabs(memory.bound_gib - number(expected, "bound_gib")) > 0.06 ||
            fabs(memory.estimate_gib - number(expected, "estimate_gib")) > 0.06)
            fail_test("%s has %.2f and %.2f GiB", json_get(row, "id")->text, memory.bound_gib, memory.estimate_gib);
    }
}

/* In percent of the measurement. */
typedef struct {
    int rows;
    double sum, lowest, highest;
} Errors;

static void add_error(Errors *errors, double figure, double measured) {
    if (measured <= 0)
        return;
    const double error = 100 * (figure / measured - 1);
    *errors = (Errors){errors->rows + 1, errors->sum + fabs(error), fmin(errors->lowest, error),
                       fmax(errors->highest, error)};
}

TEST(the_errors_are_as_documented) {
    enum { ALLOCATED, FITTED, HELD_OUT, DENSE, EXPERTS, GROUPS };
    Errors errors[GROUPS] = {{0}};
    double highest_bound = 0;
    const JsonNode *rows = runs(arena);
    JSON_EACH (row, rows) {
        const Figures figures = figures_of(row);
        const double device = number(row, "device_gib"), pool = number(row, "pool_peak_gib");
        const double allocated = number(row, "allocated_gib"), measured = allocated > 0 ? allocated : device + pool;
        add_error(&errors[ALLOCATED], figures.allocated_gib, allocated);
        add_error(&errors[is(row, "half", "fit") ? FITTED : HELD_OUT], figures.memory.estimate_gib, device);
        add_error(&errors[figures.has_experts ? EXPERTS : DENSE], figures.memory.estimate_gib, pool);
        if (measured > 0)
            highest_bound = fmax(highest_bound, figures.memory.bound_gib / measured);
    }
    Text text = text_new(arena);
    for (const Errors *group = errors; group < errors + GROUPS; group++)
        text_printf(&text, "%d: %.1f, %+.0f to %+.0f; ", group->rows, group->sum / group->rows, group->lowest,
                    group->highest);
    text_printf(&text, "bound %.2f", highest_bound);
    assert_string_equal(text_string(&text), "21: 1.5, -4 to +0; 9: 3.0, -5 to +6; 9: 4.0, -9 to +5; "
                                            "9: 2.0, -0 to +5; 15: 6.5, -16 to +11; bound 0.96");
}

/* 0 to 3 for nothing, a note, a warning and an error. */
static int verdict_of(const JsonNode *row) {
    const bool maxtext = is(row, "trainer", "maxtext");
    const double capacity = number(row, "gpu_gib") * (maxtext ? number(row, "mem_fraction") : 1);
    const Memory memory = figures_of(row).memory;
    if (memory.bound_gib > 1.05 * capacity)
        return 3;
    return (memory.estimate_gib > (maxtext ? 1.06 : 1.08) * capacity) +
           (memory.estimate_gib > (maxtext ? 0.90 : 1) * capacity);
}

TEST(no_setting_that_ran_gets_a_warning) {
    int counts[4][4] = {{0}}; /* Megatron's that ran and that ran out, then MaxText's */
    const JsonNode *rows = runs(arena);
    JSON_EACH (row, rows) {
        if (!is(row, "outcome", "disputed"))
            counts[2 * is(row, "trainer", "maxtext") + is(row, "outcome", "oom")][verdict_of(row)]++;
    }
    Text text = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        text_printf(&text, "%d %d %d %d; ", counts[i][0], counts[i][1], counts[i][2], counts[i][3]);
    assert_string_equal(text_string(&text), "76 11 0 0; 0 0 2 0; 39 21 0 0; 0 8 11 0; ");
}

/* CVS can ask neither for checkpointing by operation nor for the chunked loss. They count as what needs least. */
static Memory titan_figures(const JsonNode *row) {
    const ModelShape shape = shape_of(row);
    return titan_memory(&(TitanWorkload){
        .model = &shape,
        .gpus = count(row, "gpus", 1),
        .tokens = number(row, "micro_batch") * number(row, "sequence") / number(row, "tp") / number(row, "cp"),
        .kept_share = is(row, "checkpointing", "none"),
        .weight_bytes = is(row, "dtype", "float32") ? 4 : 2,
        .logit_bytes = 6 * is(row, "loss", "plain") + 2 * is(row, "loss", "compiled")});
}

TEST(torchtitan_runs_lie_between_the_bound_and_the_figure_for_advice) {
    const Bytes data = read_file(arena, TESTS_DIR "/data/memory_runs.json");
    const JsonNode *rows = json_get(json_parse_trusted(arena, "the data", data), "torchtitan");
    Errors bound = {.highest = -100}, advice = {.lowest = 100};
    int failures_foreseen = 0;
    JSON_EACH (row, rows) {
        const Memory memory = titan_figures(row);
        if (fabs(memory.bound_gib - number(json_get(row, "formulas"), "bound_gib")) > 0.06)
            fail_test("%s has a bound of %.2f GiB", json_get(row, "id")->text, memory.bound_gib);
        add_error(&bound, memory.bound_gib, number(row, "reserved_gib"));
        if (!is(row, "checkpointing", "op"))
            add_error(&advice, memory.ample_gib, number(row, "reserved_gib"));
        failures_foreseen += is(row, "outcome", "oom") && memory.ample_gib > number(row, "gpu_gib");
    }
    assert_string_equal(arena_format(arena, "%d: %+.0f to %+.0f; %d: from %+.0f; %d", bound.rows, bound.lowest,
                                     bound.highest, advice.rows, advice.lowest, failures_foreseen),
                        "38: -88 to -7; 24: from +10; 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(the_formulas_agree_with_a_separate_implementation),
                                       BENCH_TEST(the_errors_are_as_documented),
                                       BENCH_TEST(torchtitan_runs_lie_between_the_bound_and_the_figure_for_advice),
                                       BENCH_TEST(no_setting_that_ran_gets_a_warning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
