/* Which lines of a log fail a run, and that the noise around them changes no result. */
#include "support/verdicts.h"

#define LOG "logs/%s-logs/MBS_2_GBS_128_PRECISION_BF16/out-node0/training.log"
#define STEP(fields) " iteration        7/      20 | " fields " |\n"
#define LAST_STEP " iteration       20/      20 | lm loss: 5.0E+00 |\n"
#define SKIPPED_STEP "loss scale: 65536.0 | grad norm: nan | number of skipped iterations:   1"
#define ADD_ONE_OF(text, random, choices) text_add(text, (choices)[random_below(random, COUNT_OF(choices))])

enum { STEPS = 20, BLOCK = 128 * 1024, LONGEST_LINE = 1024 * 1024 };

typedef struct {
    Bench *bench;
    const cvsconf_config *config;
    const char *path;
    bool primus;
} Run;

static Run run_new(Bench *bench, bool primus) {
    Fixture fixture = fixture_read(bench->arena, "megatron-single");
    Bytes *text = &fixture.config.content;
    *text = with_value(bench->arena, *text, "/convergence/target_value", "9");
    if (primus)
        *text = with_value(bench->arena, *text, "/container/image", "\"rocm/primus:v25.9\"");
    set_option(bench, CVSCONF_OPTION_LOGS, "logs");
    return (Run){bench, load_fixture(bench, &fixture), arena_format(bench->arena, LOG, primus ? "primus" : "megatron"),
                 primus};
}

static cvsconf_results *gate(const Run *run, Bytes log) {
    cvsconf_results *results = NULL;
    write_file(run->bench->arena, run->path, log);
    assert_int_equal(cvsconf_gate(run->bench->context, run->config, &results), CVSCONF_OK);
    return results;
}

/* The JSON report without the run's times, which follow the clock and any stamp among the noise. */
static const char *report(const Run *run, Bytes log) {
    Capture *out = capture_new(run->bench->arena);
    cvsconf_results *results = gate(run, log);
    assert_int_equal(cvsconf_write_results(run->bench->context, results, CVSCONF_FORMAT_JSON, &out->sink), CVSCONF_OK);
    cvsconf_results_free(results);
    const char *json = captured(out), *times = strstr(json, "\"began\"");
    assert_non_null(times);
    return str_concat(run->bench->arena, arena_copy(run->bench->arena, json, (size_t)(times - json)),
                      strstr(times, "\"notes\""), "");
}

/* `expected` is the reason and the line. */
static void expect_failure(const Run *run, Bytes log, const char *expected) {
    const cvsconf_value *verdicts = verdicts_of(run->bench, gate(run, log));
    const char *found = str_concat(run->bench->arena, verdict_at(verdicts, "/cells/0/failure/reason"), " ",
                                   verdict_at(verdicts, "/cells/0/failure/line"));
    if (!str_equal(found, expected))
        fail_test("\"%s\" instead of \"%s\" for: %.300s", found, expected, log.bytes);
}

/* Each of `lines` is tried as lines 2 and 3 of a run that is otherwise valid. */
static void expect_of_each(Bench *bench, const char *const *lines, size_t count, const char *expected) {
    for (int primus = 0; primus < 2; primus++) {
        const Run run = run_new(bench, primus);
        for (size_t i = 0; i < count; i++)
            expect_failure(&run, bytes_of(arena_format(bench->arena, "start\n%s%s" LAST_STEP, lines[i], lines[i])),
                           expected);
    }
}

TEST(error_texts_fail_a_run) {
    static const char *const lines[] = {
        "node3:77 [0] NCCL ERROR in init\n",
        "RuntimeError: NCCL error: unhandled\n",
        "NCCL timeout\n",
        "ncclRemoteError: A call failed possibly due to a network error or a remote process exiting\n",
        "HW Exception by GPU node-2\n",
        "reason :GPU \033[1;31mHang\033[0m\n",
        "GPU Ha\033[0mng\n",
        "amdgpu: GPU Reset begin\r\n",
        "\xff Uncorrectable error\n",
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n",
        "  File \"torch/distributed/elastic/multiprocessing/errors/__init__.py\"\n",
        " iteration 7/20 | lm loss: nan | GPU Hang\n",
    };
    expect_of_each(bench, lines, COUNT_OF(lines), "error-text 2");
}

TEST(figures_that_are_not_finite_fail_a_run) {
    static const char *const lines[] = {
        STEP("lm loss: nan"),
        STEP("lm loss: -NaN"),
        STEP("grad norm: +INF"),
        STEP("mem usages: inf"),
        STEP("elapsed time per iteration (ms): 654.5/nan"),
        STEP("throughput per GPU (TFLOP/s/GPU): inf/600.0"),
        STEP("compute per GPU (TFLOP/s/GPU): 615.5 (avg nan)"),
        STEP("tokens per GPU (tokens/s/GPU): -inf"),
        STEP("hip mem usage/free/total/usage_ratio: 1GB/1GB/0GB/nan%"),
        STEP("loss scale: 1.0 | grad norm: 2.0"),
        STEP("lm loss: 5.0 | number of nan iterations:   1"),
        STEP(SKIPPED_STEP " | number of nan iterations:   1"),
        "throughput per GPU: -nan\n",
        "elapsed time per iteration: Inf\n",
        "tokens/GPU/s: NAN\n",
        "mem usages: nan\n",
    };
    expect_of_each(bench, lines, COUNT_OF(lines), "not-finite 2");
}

TEST(lines_that_only_look_bad_do_not) {
    static const char *const lines[] = {
        "nccl error: gpu hang, GPU reset\n",
        "NCCL error handling is on\n",
        "  check_for_nan_in_loss_and_grad .... True\n",
        "lm loss: nan\n",
        "mem usages: infrequent\n",
        STEP("lm loss: 5.0 | params norm: nan | number of nan iterations:   0"),
        STEP(SKIPPED_STEP " | number of nan iterations:   0"),
    };
    expect_of_each(bench, lines, COUNT_OF(lines), "null null");
}

TEST(the_gravest_reason_is_given) {
    static const char *const cases[][2] = {
        {"", "no-log null"},
        {"started\n", "ended-early null"},
        {STEP("lm loss: 5.0"), "ended-early null"},
        {" iteration 10/10 | lm loss: 5.0 |\n", "other-job 1"},
        {" iteration 20/30 | lm loss: 5.0 |\nGPU Hang\n", "other-job 1"},
        {STEP("lm loss: nan"), "not-finite 1"},
        {STEP("lm loss: nan") "10%\r20%\r\n\nGPU Hang", "error-text 4"},
    };
    const Run run = run_new(bench, false);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(&run, bytes_of(cases[i][0]), cases[i][1]);
}

/* The lines of a valid run: its steps, an evaluation, and a summary. */
enum { EVAL_LINE = STEPS, SUMMARY_LINE, LINES };

static const char *valid_line(const Run *run, size_t index) {
    if (index >= STEPS)
        return index == EVAL_LINE ? " validation loss at iteration 15 | lm loss value: 8.512345E+00 |"
                                  : "tokens/GPU/s: 5432.1";
    const size_t step = index + 1, jitter = step * step % 17;
    const char *average = run->primus ? arena_format(run->bench->arena, "/%zu.5", 700 + step) : "";
    return arena_format(run->bench->arena,
                        " iteration %8zu/      20 | elapsed time per iteration (ms): %zu.5%s | throughput per GPU "
                        "(TFLOP/s/GPU): %zu.25%s | lm loss: %E | loss scale: 1.0 | grad norm: %zu.125 | number of "
                        "skipped iterations:   0 | number of nan iterations:   0 |",
                        step, 900 + jitter, average, 400 - jitter, average, 12 - (double)step / 4, jitter);
}

/* All of them but the one at `omitted`. */
static Text valid_log(const Run *run, size_t omitted) {
    Text log = text_new(run->bench->arena);
    for (size_t i = 0; i < LINES; i++) {
        if (i != omitted)
            text_printf(&log, "%s\n", valid_line(run, i));
    }
    return log;
}

static const char *valid_report(const Run *run) {
    Text log = valid_log(run, LINES);
    const char *json = report(run, text_bytes(&log));
    assert_contains(json, "\"training.steps_to_target\": {\"value\": 15");
    return json;
}

static void add_noisy_line(Text *log, Random *random, const char *line) {
    static const char *const prefixes[] = {"",
                                           "[rank7]: ",
                                           "7: ",
                                           "[20260511 03:09:43][rank-7/8][DEBUG] [---utils.py:425] : ",
                                           " 40%|####  | 4/10 [00:01<00:02]\r",
                                           "\xff\xc3 an iteration of other work\n",
                                           "\xfe\x80"};
    static const char *const colours[] = {"\033[0m", "\033[1;32m", "\033[m", "\033[38;5;208m"};
    static const char *const endings[] = {"\n", "\r\n", "\033[0m\n", "\r 50%|##### |\n", "\n\n"};
    ADD_ONE_OF(log, random, prefixes);
    for (const char *c = line; *c; c++) {
        if (random_below(random, 100) == 0)
            text_repeat(log, '\0', 1 + random_below(random, 40));
        if ((c == line || *c == ' ' || c[-1] == ' ') && random_below(random, 10) == 0)
            ADD_ONE_OF(log, random, colours);
        text_add_char(log, *c);
    }
    ADD_ONE_OF(log, random, endings);
}

/* Adds a line that ends `distance` bytes before one of the reader's blocks does. */
static void approach_block_end(Text *log, size_t distance) {
    text_repeat(log, '.', BLOCK - (log->size + distance + 1) % BLOCK);
    text_add_char(log, '\n');
}

TEST(noise_order_and_repeats_change_no_result) {
    const Run runs[] = {run_new(bench, false), run_new(bench, true)};
    const char *const expected[] = {valid_report(&runs[0]), valid_report(&runs[1])};
    Random random = {11};
    for (size_t round = 0; round < 100; round++) {
        const Run *run = &runs[round % 2];
        const size_t stride = round % 3 ? 1 : 3, straddler = random_below(&random, LINES);
        Text log = text_new(arena);
        for (size_t i = 0; i < LINES; i++) {
            if (i == straddler)
                approach_block_end(&log, random_below(&random, 300));
            add_noisy_line(&log, &random, valid_line(run, i * stride % LINES));
            if (random_below(&random, 4) == 0)
                add_noisy_line(&log, &random, valid_line(run, i * stride % LINES));
        }
        assert_string_equal(report(run, text_bytes(&log)), expected[round % 2]);
    }
}

TEST(an_error_is_found_wherever_a_block_ends_in_it) {
    const Run run = run_new(bench, false);
    for (size_t distance = 0; distance < 40; distance++) {
        Text log = text_new(arena);
        approach_block_end(&log, distance);
        text_add(&log, "GPU Hang\r\n" LAST_STEP);
        expect_failure(&run, text_bytes(&log), "error-text 2");
    }
}

TEST(a_line_is_cut_at_its_limit_and_still_counts_as_one) {
    const Run run = run_new(bench, false);
    const size_t lengths[] = {LONGEST_LINE, LONGEST_LINE + 1, (size_t)3 * LONGEST_LINE + 5};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        Text log = valid_log(&run, STEPS - 1);
        text_add(&log, valid_line(&run, STEPS - 1));
        text_repeat(&log, 'x', lengths[i]);
        text_add(&log, " GPU Hang\n");
        assert_string_equal(report(&run, text_bytes(&log)), valid_report(&run));
        text_add(&log, "GPU Reset\n");
        expect_failure(&run, text_bytes(&log), "error-text 23");
    }
}

TEST(a_hole_of_nuls_hides_no_line) {
    const Run run = run_new(bench, false);
    Text log = valid_log(&run, STEPS - 1);
    text_repeat(&log, '\0', (size_t)2 * LONGEST_LINE);
    text_printf(&log, "%s\n", valid_line(&run, STEPS - 1));
    assert_string_equal(report(&run, text_bytes(&log)), valid_report(&run));
}

/* A failure's cause quotes the last line, however it is cut. */
static bool same_up_to_cause(const char *first, const char *second) {
    const char *cause = strstr(first, "\"cause\"");
    return cause ? strncmp(first, second, (size_t)(cause - first)) == 0 : str_equal(first, second);
}

/* Wherever the last line is cut, it counts in full or not at all. */
static void expect_harmless_tears(const Run *run, size_t index, bool repeated) {
    Text log = valid_log(run, repeated ? LINES : index);
    const char *without = report(run, text_bytes(&log)), *with = valid_report(run);
    for (const char *c = valid_line(run, index); *c; c++) {
        text_add_char(&log, *c);
        const char *torn = report(run, text_bytes(&log));
        if (!same_up_to_cause(torn, without))
            assert_string_equal(torn, with);
    }
}

TEST(a_torn_last_line_gives_no_wrong_figure) {
    for (int primus = 0; primus < 2; primus++) {
        const Run run = run_new(bench, primus);
        expect_harmless_tears(&run, STEPS - 1, primus);
        expect_harmless_tears(&run, primus ? STEPS - 1 : SUMMARY_LINE, false);
        expect_harmless_tears(&run, EVAL_LINE, primus);
    }
}

TEST(a_whole_last_step_needs_no_newline) {
    const Run run = run_new(bench, false);
    Text log = valid_log(&run, STEPS - 1);
    text_add(&log, valid_line(&run, STEPS - 1));
    assert_string_equal(report(&run, text_bytes(&log)), valid_report(&run));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(error_texts_fail_a_run),
        BENCH_TEST(figures_that_are_not_finite_fail_a_run),
        BENCH_TEST(lines_that_only_look_bad_do_not),
        BENCH_TEST(the_gravest_reason_is_given),
        BENCH_TEST(noise_order_and_repeats_change_no_result),
        BENCH_TEST(an_error_is_found_wherever_a_block_ends_in_it),
        BENCH_TEST(a_line_is_cut_at_its_limit_and_still_counts_as_one),
        BENCH_TEST(a_hole_of_nuls_hides_no_line),
        BENCH_TEST(a_torn_last_line_gives_no_wrong_figure),
        BENCH_TEST(a_whole_last_step_needs_no_newline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
