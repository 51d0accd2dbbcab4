/* The searches for a node count and a micro batch, on a job whose memory is easy to work out. */
#include "support/support.h"
#include "training/jobs/memory.h"

static int evaluations;

/* 1,000 GiB that the nodes share, and 1 GiB for each sample. */
static Memory figures(const Job *job, const Hardware *hardware, int64_t nodes) {
    (void)hardware;
    evaluations++;
    return (Memory){.bound_gib = 1000.0 / (double)nodes + (double)job->micro_batch};
}

static const MemoryModel MODEL = {.figures = figures, .bound_share = 1, .estimate_share = 1};
static const Gpu GPU = {.memory_gib = 100};
static const Hardware HARDWARE = {.gpus_per_node = 1, .gpu = &GPU};

static Job job_of(int64_t micro_batch, int64_t global_batch) {
    return (Job){.model = &MODEL_SHAPES[MODEL_LLAMA3_8B],
                 .memory = &MODEL,
                 .micro_batch = micro_batch,
                 .global_batch = global_batch,
                 .tp = 1,
                 .pp = 1,
                 .cp = 1,
                 .ep = 1};
}

TEST(a_job_without_a_model_is_not_judged) {
    Job job = job_of(1, 1);
    assert_int_equal(job_memory(&job, &HARDWARE, 1).verdict, MEMORY_ERROR);
    job.model = NULL;
    assert_int_equal(job_memory(&job, &HARDWARE, 1).verdict, MEMORY_FITS);
}

TEST(few_node_counts_are_tried) {
    enum { COUNT = 4096 };
    static const struct {
        int first, micro_batch, left, most_evaluations;
    } rows[] = {{10, 4, COUNT, 1}, {1, 4, COUNT - 9, 13}, {1, 105, 0, 13}};
    int64_t *counts = arena_alloc(arena, COUNT * sizeof *counts);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const Job job = job_of(rows[i].micro_batch, 0);
        for (int n = 0; n < COUNT; n++)
            counts[n] = rows[i].first + n;
        evaluations = 0;
        const NodeCounts list =
            counts_with_memory((NodeCounts){.counts = counts, .count = COUNT}, &job, &HARDWARE, MEMORY_WARNING);
        assert_int_equal(list.count, rows[i].left);
        assert_ptr_equal(list.counts + list.count, counts + COUNT);
        assert_true(evaluations <= rows[i].most_evaluations);
    }
}

/* On 16 nodes there is room for 42 samples. */
TEST(the_largest_micro_batch_divides_a_replicas_batch) {
    for (int64_t batch = 0; batch < 2000; batch++) {
        const Job job = job_of(50, 16 * batch);
        int64_t expected = 42;
        while (batch % expected != 0)
            expected--;
        assert_int_equal(largest_micro_batch(&job, &HARDWARE, 16, MEMORY_WARNING), expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(a_job_without_a_model_is_not_judged),
                                       BENCH_TEST(few_node_counts_are_tried),
                                       BENCH_TEST(the_largest_micro_batch_divides_a_replicas_batch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
