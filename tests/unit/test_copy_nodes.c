/* A distributed Megatron template that is copied for some number of nodes runs on them, or is not written. */
#include "support/training.h"

static void fill_in(Bench *bench, bool primus) {
    static const char *const values[] = {
        "container.env.MASTER_ADDR=head",        "container.env.NCCL_IB_HCA=bnxt_re",
        "container.env.NCCL_SOCKET_IFNAME=eth0", "container.env.GLOO_SOCKET_IFNAME=eth0",
        "container.env.NCCL_IB_GID_INDEX=3",     "container.env.NCCL_DEBUG=WARN",
        "train_params.training_iterations=20"};
    set_option(bench, CVSCONF_OPTION_SET, NULL);
    set_option(bench, CVSCONF_OPTION_SET, primus ? "container.image=rocm/primus" : "container.image=rocm/megatron-lm");
    for (size_t i = 0; i < COUNT_OF(values); i++)
        set_option(bench, CVSCONF_OPTION_SET, values[i]);
}

/* Each limit is the step time at the cell's floor on TFLOP/s, rounded up. */
static void check_step_times(const cvsconf_value *plan, int nodes) {
    const cvsconf_value *cell = cvsconf_value_first(cvsconf_value_at(plan, "/cells"));
    assert_non_null(cell);
    for (; cell; cell = cvsconf_value_next(cell)) {
        const double flops = number_at(cell, "/flops_per_token") * number_at(cell, "/tokens_per_step") / (nodes * 8);
        const double time = flops / number_at(cell, "/thresholds/training.throughput_per_gpu/value") / 1e9;
        const double limit = number_at(cell, "/thresholds/training.elapsed_time_per_iteration/value");
        if (limit < time || limit > time * 1.01)
            fail_test("on %d nodes the limit is %g ms, and a step at the floor takes %g", nodes, limit, time);
    }
}

static void check_copy(Bench *bench, const char *name, int nodes, bool possible) {
    const cvsconf_status status = cvsconf_copy(bench->context, name, "out/run_distributed.json", NULL);
    if ((status == CVSCONF_OK) != possible)
        fail_test("%s on %d nodes: status %d: %s", name, nodes, status, cvsconf_error(bench->context));
    if (!possible) {
        assert_contains(cvsconf_error(bench->context), "It can run on");
        assert_int_equal(folder_read(bench->arena, ".").count, 0);
        return;
    }
    cvsconf_config *config = load_path(bench, "out/run_distributed.json");
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        const cvsconf_finding *finding = cvsconf_finding_at(config, i);
        if (cvsconf_finding_severity(finding) == CVSCONF_ERROR || str_starts(cvsconf_finding_rule(finding), "gate-"))
            fail_test("%s on %d nodes: %s", name, nodes, cvsconf_finding_message(finding));
    }
    check_step_times(plan_of(bench, config), nodes);
    remove_tree(bench->arena, "out");
}

/* 405B takes groups of four nodes, and one group is too little memory on MI300X. */
static void check_node_counts(Bench *bench, const char *name, const char *gpu) {
    static const int counts[] = {1, 2, 3, 4, 8, 16, 64, 100};
    const bool huge = strstr(name, "405b");
    set_option(bench, CVSCONF_OPTION_GPU, gpu);
    fill_in(bench, huge || strstr(name, "deepseek"));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        set_option(bench, CVSCONF_OPTION_NODES, arena_format(bench->arena, "%d", counts[i]));
        check_copy(bench, name, counts[i], !huge || counts[i] >= (str_equal(gpu, "MI300X") ? 8 : 4));
    }
}

TEST(every_template_on_every_count) {
    int templates = 0;
    for (size_t i = 0; cvsconf_template_path(i); i++) {
        const char *path = cvsconf_template_path(i);
        if (!strstr(path, "/megatron/") || !str_ends(path, "_distributed.json"))
            continue;
        check_node_counts(bench, path, "MI300X");
        check_node_counts(bench, path, "MI325X");
        templates++;
    }
    assert_int_equal(templates, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(every_template_on_every_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
