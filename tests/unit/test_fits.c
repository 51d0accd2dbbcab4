/* fits_nodes is the list of node counts on which validation finds no obstacle. */
#include "support/training.h"

enum { ROUNDS = 150, MAX_NODES = 24 };

static bool has_rule(const cvsconf_config *config, const char *rule) {
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        if (str_equal(cvsconf_finding_rule(cvsconf_finding_at(config, i)), rule))
            return true;
    }
    return false;
}

static bool runs_on(Bench *bench, Training training, int nodes) {
    training.nodes = nodes;
    const cvsconf_config *config = load_training(bench, &training);
    /* Nodes that each train alone do start, but they are not listed. */
    return !has_rule(config, "needs-primus") && !has_rule(config, "gpu-split") && !has_rule(config, "batch-split") &&
           !has_rule(config, "memory-bound");
}

/* Returns whether the list has any count. */
static bool check_list(Bench *bench, const Training *training) {
    cvsconf_config *config = load_training(bench, training);
    const cvsconf_value *list = cvsconf_value_at(plan_of(bench, config), "/fits_nodes");
    assert_int_equal(cvsconf_value_type(list), CVSCONF_ARRAY);
    assert_int_equal(has_rule(config, "no-node-count"), cvsconf_value_count(list) == 0);
    const cvsconf_value *next = cvsconf_value_first(list);
    for (int nodes = 1; nodes <= MAX_NODES; nodes++) {
        const bool listed = (int)cvsconf_value_number(next) == nodes;
        if (listed != runs_on(bench, *training, nodes))
            fail_test("%d nodes are wrongly %s for %s", nodes, listed ? "listed" : "left out",
                      training_text(bench->arena, training));
        next = listed ? cvsconf_value_next(next) : next;
    }
    for (; next; next = cvsconf_value_next(next))
        assert_true(cvsconf_value_number(next) > MAX_NODES &&
                    runs_on(bench, *training, (int)cvsconf_value_number(next)));
    return cvsconf_value_count(list) > 0;
}

TEST(the_list_agrees_with_each_node_count) {
    Random random = {3};
    int with_counts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Bench scratch = *bench;
        scratch.arena = arena_new();
        const Training training = random_training(&random);
        with_counts += check_list(&scratch, &training);
        arena_free(scratch.arena);
    }
    assert_true(with_counts > ROUNDS / 5 && with_counts < ROUNDS * 4 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(the_list_agrees_with_each_node_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
