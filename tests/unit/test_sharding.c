/* MaxText's weights against flax's and JAX's own output, and fits_nodes against validating on each count. */
#include "document/json/writer.h"
#include "document/splice/splice.h"
#include "support/training.h"

enum { ROUNDS = 80, MAX_NODES = 16 };

static Text settings_for(Arena *arena, const char *model, const char *preset) {
    Text settings = text_new(arena);
    text_printf(&settings, "\"model_name\": \"%s\", \"custom_mesh_and_rule\": \"%s\"", model, preset);
    return settings;
}

static Fixture fixture_with(Arena *arena, Text *settings) {
    Fixture fixture = fixture_read(arena, "maxtext");
    fixture.config.content = with_value(
        arena, fixture.config.content, "/train_params/maxtext_config",
        str_concat(arena, "{\"base_config\": \"base.yml\", \"hardware\": \"gpu\", ", text_string(settings), "}"));
    return fixture;
}

/* One GPU to a node puts the whole mesh in the DCN sizes. The default of -1 leaves data its own size. */
static cvsconf_config *load_row(Bench *bench, const JsonNode *row) {
    Text settings = settings_for(bench->arena, json_get(row, "model")->text, json_get(row, "preset")->text);
    double world = 1;
    for (const JsonNode *axis = cvsconf_value_first(json_get(row, "mesh")); axis; axis = cvsconf_value_next(axis)) {
        text_printf(&settings, ", \"dcn_%s_parallelism\": %s", cvsconf_value_key(axis), axis->text);
        world *= cvsconf_value_number(axis);
    }
    Fixture fixture = fixture_with(bench->arena, &settings);
    fixture.config.content = with_value(bench->arena, fixture.config.content, "/gpus_per_node", "1");
    set_option(bench, CVSCONF_OPTION_NODES, arena_format(bench->arena, "%.0f", world));
    return load_fixture(bench, &fixture);
}

TEST(weights_are_sharded_as_by_flax) {
    const Bytes data = read_file(arena, TESTS_DIR "/data/partition_specs.json");
    const JsonNode *rows = json_get(json_parse_trusted(arena, "the data", data), "cases");
    assert_int_equal(cvsconf_value_count(rows), 12);
    for (const JsonNode *row = cvsconf_value_first(rows); row; row = cvsconf_value_next(row)) {
        cvsconf_config *config = load_row(bench, row);
        assert_true(cvsconf_config_valid(config));
        const JsonNode *weights = cvsconf_value_at(plan_of(bench, config), "/cells/0/weights");
        if (json_fingerprint(weights) != json_fingerprint(json_get(row, "weights")))
            fail_test("%s\nhas %s", json_written(arena, row), json_written(arena, weights));
    }
}

#define PICK(random, list) (list)[random_below(random, COUNT_OF(list))]

static Text random_settings(Arena *arena, Random *random) {
    static const char *const MODELS[] = {"llama3.1-8b", "llama3.3-70b", "deepseek2-16b", "deepseek3-671b", "other"};
    static const char *const PRESETS[] = {
        "", "", "fsdp-as-dp-for-attn-rf", "ep-as-cp", "shard-exp-on-fsdp", "pipeline-large-moe", "pure-fsdp"};
    static const char *const AXES[] = {"data", "pipeline", "fsdp", "fsdp_transpose", "context", "tensor", "expert"};
    static const int SIZES[] = {2, 2, 3, 4, 7};
    const char *model = PICK(random, MODELS);
    Text settings = settings_for(arena, model, PICK(random, PRESETS));
    /* Any of the stage counts divides this; one that does not is an error whatever the nodes. */
    text_printf(&settings, ", \"pipeline_parallel_layers\": %d", 8 * 4 * 3 * 7);
    const size_t filled = random_below(random, COUNT_OF(AXES) + 1), inside = random_below(random, COUNT_OF(AXES));
    for (size_t axis = 0; axis < COUNT_OF(AXES); axis++) {
        const int size = random_below(random, 6) ? 1 : PICK(random, SIZES);
        text_printf(&settings, ", \"dcn_%s_parallelism\": %d", AXES[axis], axis == filled ? -1 : size);
    }
    text_printf(&settings, ", \"ici_%s_parallelism\": %d", AXES[inside], random_below(random, 2) ? 8 : 2);
    return settings;
}

/* Returns on how many of the counts the config runs. */
static int check_list(Bench *bench, Text *settings) {
    const Fixture fixture = fixture_with(bench->arena, settings);
    set_option(bench, CVSCONF_OPTION_NODES, NULL);
    const cvsconf_value *plan = plan_of(bench, load_fixture(bench, &fixture));
    const cvsconf_value *next = cvsconf_value_first(cvsconf_value_at(plan, "/fits_nodes"));
    int fitting = 0;
    for (int nodes = 1; nodes <= MAX_NODES; nodes++) {
        const bool listed = (int)cvsconf_value_number(next) == nodes;
        set_option(bench, CVSCONF_OPTION_NODES, arena_format(bench->arena, "%d", nodes));
        if (listed != cvsconf_config_valid(load_fixture(bench, &fixture)))
            fail_test("%d nodes are wrongly %s for %s", nodes, listed ? "listed" : "left out", text_string(settings));
        next = listed ? cvsconf_value_next(next) : next;
        fitting += listed;
    }
    return fitting;
}

TEST(fits_nodes_agrees_with_each_node_count) {
    Random random = {5};
    int with_counts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Bench scratch = *bench;
        scratch.arena = arena_new();
        Text settings = random_settings(scratch.arena, &random);
        with_counts += check_list(&scratch, &settings) > 0;
        arena_free(scratch.arena);
    }
    assert_true(with_counts > ROUNDS / 5 && with_counts < ROUNDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(weights_are_sharded_as_by_flax),
                                       BENCH_TEST(fits_nodes_agrees_with_each_node_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
