/* Domains against TransformerEngine's and Megatron's own output, and against their definition on random meshes. */
#include "document/splice/splice.h"
#include "support/support.h"

enum { ROUNDS = 300, MAX_AXES = 4, MAX_SIZE = 5, MAX_RANKS = 625 };

typedef struct {
    size_t sizes[MAX_AXES], axis_count, group, world, gpus_per_node;
    size_t rank_at[MAX_RANKS], position_of[MAX_RANKS];
} Grid;

static void free_mesh(void *mesh) {
    cvsconf_mesh_free(mesh);
}

static cvsconf_mesh *mesh_of(Bench *bench, const char *axes, const char *group) {
    cvsconf_mesh *mesh = NULL;
    if (cvsconf_mesh_new(bench->context, axes, group, &mesh) != CVSCONF_OK)
        fail_test("%s along %s: %s", axes, group, cvsconf_error(bench->context));
    *arena_defer(bench->arena, free_mesh) = mesh;
    return mesh;
}

static const JsonNode *output_of(Bench *bench, const char *axes, const char *group) {
    Capture *out = capture_new(bench->arena);
    assert_int_equal(cvsconf_write_mesh(bench->context, mesh_of(bench, axes, group), CVSCONF_FORMAT_JSON, &out->sink),
                     CVSCONF_OK);
    return json_parse_trusted(bench->arena, "the output", bytes_of(captured(out)));
}

static const JsonNode *first_case(Arena *arena, const char *path, size_t count) {
    const JsonNode *cases = json_get(json_parse_trusted(arena, path, read_file(arena, path)), "cases");
    assert_int_equal(cvsconf_value_count(cases), count);
    return cvsconf_value_first(cases);
}

static const char *joined(Arena *arena, const JsonNode *list) {
    Text text = text_new(arena);
    for (const JsonNode *item = cvsconf_value_first(list); item; item = cvsconf_value_next(item))
        text_printf(&text, "%s%s", text.size ? "," : "", item->text);
    return list ? text_string(&text) : NULL;
}

TEST(domains_are_those_of_transformer_engine) {
    static const char *const FIELDS[] = {"num_domains", "root_rank", "rank_within_group"};
    for (const JsonNode *row = first_case(arena, TESTS_DIR "/data/ep_domains.json", 18); row;
         row = cvsconf_value_next(row)) {
        set_option(bench, CVSCONF_OPTION_RANKS, joined(arena, json_get(row, "ranks")));
        const char *axes = json_get(row, "mesh")->text;
        const JsonNode *output = output_of(bench, axes, json_get(row, "group")->text);
        for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
            if (json_fingerprint(json_get(output, FIELDS[i])) != json_fingerprint(json_get(row, FIELDS[i])))
                fail_test("%s has the wrong %s", axes, FIELDS[i]);
        }
    }
}

TEST(domains_are_megatrons_groups) {
    static const char *const KINDS[] = {"tp", "dp", "pp", "ep", "edp"};
    for (const JsonNode *row = first_case(arena, TESTS_DIR "/data/rank_groups.json", 9); row;
         row = cvsconf_value_next(row)) {
        for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
            const char *axes = json_get(row, KINDS[i][0] == 'e' ? "expert_mesh" : "mesh")->text;
            if (json_fingerprint(json_get(output_of(bench, axes, KINDS[i]), "domains")) !=
                json_fingerprint(json_get(json_get(row, "groups"), KINDS[i])))
                fail_test("%s has the wrong %s groups", axes, KINDS[i]);
        }
    }
}

static void fill_grid(Grid *grid, Random *random, bool shuffled) {
    *grid = (Grid){.axis_count = 1 + random_below(random, MAX_AXES), .world = 1};
    grid->group = random_below(random, grid->axis_count);
    grid->gpus_per_node = 1 + random_below(random, 16);
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        grid->world *= grid->sizes[axis] = 1 + random_below(random, MAX_SIZE);
    for (size_t position = 0; position < grid->world; position++) {
        const size_t other = shuffled ? random_below(random, position + 1) : position;
        grid->rank_at[position] = grid->rank_at[other];
        grid->rank_at[other] = position;
    }
    for (size_t position = 0; position < grid->world; position++)
        grid->position_of[grid->rank_at[position]] = position;
}

static const cvsconf_mesh *mesh_of_grid(Bench *bench, const Grid *grid, bool shuffled) {
    Text axes = text_new(bench->arena), ranks = text_new(bench->arena);
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        text_printf(&axes, "%sa%zu=%zu", axis ? "," : "", axis, grid->sizes[axis]);
    for (size_t position = 0; position < grid->world; position++)
        text_printf(&ranks, "%s%zu", position ? "," : "", grid->rank_at[position]);
    set_option(bench, CVSCONF_OPTION_RANKS, shuffled ? text_string(&ranks) : NULL);
    set_option(bench, CVSCONF_OPTION_GPUS_PER_NODE, arena_format(bench->arena, "%zu", grid->gpus_per_node));
    return mesh_of(bench, text_string(&axes), arena_format(bench->arena, "a%zu", grid->group));
}

static size_t size_of_axis(const Grid *grid, size_t axis) {
    if (grid->sizes[axis] == 0)
        fail_test("the grid has no axis %zu", axis);
    return grid->sizes[axis];
}

static size_t coordinate(const Grid *grid, size_t rank, size_t axis) {
    size_t position = grid->position_of[rank];
    for (size_t later = axis + 1; later < grid->axis_count; later++)
        position /= size_of_axis(grid, later);
    return position % size_of_axis(grid, axis);
}

/* Returns whether the domain crosses nodes. */
static bool check_domain(const Grid *grid, const cvsconf_mesh *mesh, size_t domain, bool *seen) {
    const size_t root = cvsconf_mesh_member(mesh, domain, 0);
    bool crosses = false;
    for (size_t place = 0; place < grid->sizes[grid->group]; place++) {
        const size_t rank = cvsconf_mesh_member(mesh, domain, place);
        assert_true(rank < grid->world && !seen[rank]);
        seen[rank] = true;
        assert_int_equal(cvsconf_mesh_domain_of(mesh, rank), domain);
        assert_int_equal(cvsconf_mesh_place_of(mesh, rank), place);
        for (size_t axis = 0; axis < grid->axis_count; axis++)
            assert_int_equal(coordinate(grid, rank, axis), axis == grid->group ? place : coordinate(grid, root, axis));
        crosses |= rank / grid->gpus_per_node != root / grid->gpus_per_node;
    }
    return crosses;
}

TEST(domains_partition_the_ranks_along_one_axis) {
    Random random = {4};
    Grid grid;
    for (int round = 0; round < ROUNDS; round++) {
        const bool shuffled = round % 2;
        fill_grid(&grid, &random, shuffled);
        const cvsconf_mesh *mesh = mesh_of_grid(bench, &grid, shuffled);
        bool seen[MAX_RANKS] = {false}, crosses = false;
        assert_int_equal(cvsconf_mesh_world_size(mesh), grid.world);
        assert_int_equal(cvsconf_mesh_domain_count(mesh) * grid.sizes[grid.group], grid.world);
        for (size_t domain = 0; domain < cvsconf_mesh_domain_count(mesh); domain++)
            crosses |= check_domain(&grid, mesh, domain, seen);
        assert_int_equal(cvsconf_mesh_crosses_nodes(mesh), crosses);
    }
}

TEST(arguments_out_of_range_give_size_max) {
    const cvsconf_mesh *mesh = mesh_of(bench, "expert=4,tensor=2", "expert");
    assert_int_equal(cvsconf_mesh_domain_of(mesh, 8), SIZE_MAX);
    assert_int_equal(cvsconf_mesh_place_of(mesh, SIZE_MAX), SIZE_MAX);
    assert_int_equal(cvsconf_mesh_member(mesh, 2, 0), SIZE_MAX);
    assert_int_equal(cvsconf_mesh_member(mesh, 0, 4), SIZE_MAX);
}

TEST(failures_have_their_own_statuses) {
    cvsconf_mesh *mesh = mesh_of(bench, "a=2", "a");
    assert_int_equal(cvsconf_write_mesh(bench->context, mesh, CVSCONF_FORMAT_TEXT, &FAILING_SINK),
                     CVSCONF_WRITE_FAILED);
    assert_int_equal(cvsconf_write_mesh(bench->context, mesh, CVSCONF_FORMAT_SARIF, &capture_new(arena)->sink),
                     CVSCONF_BAD_ARGUMENT);
    assert_int_equal(cvsconf_mesh_new(bench->context, NULL, "a", &mesh), CVSCONF_BAD_ARGUMENT);
    assert_int_equal(cvsconf_mesh_new(bench->context, "a=2", "b", &mesh), CVSCONF_BAD_ARGUMENT);
    set_option(bench, CVSCONF_OPTION_WORLD, "3");
    assert_int_equal(cvsconf_mesh_new(bench->context, "a=2", "a", &mesh), CVSCONF_BAD_INPUT);
    assert_null(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(domains_are_those_of_transformer_engine), BENCH_TEST(domains_are_megatrons_groups),
        BENCH_TEST(domains_partition_the_ranks_along_one_axis), BENCH_TEST(arguments_out_of_range_give_size_max),
        BENCH_TEST(failures_have_their_own_statuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
