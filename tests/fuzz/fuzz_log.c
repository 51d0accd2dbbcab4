/* A log by every grammar, through to the verdict in every format. */
#include <sys/syscall.h>
#include <unistd.h>

#include "fuzz.h"
#include "render/results.h"
#include "runs/judge/format.h"

#define CONFIG                                                                                                         \
    "{\"gpu_name\": \"MI300X\", \"container\": {\"image\": \"%s\"}, \"convergence\": {\"target_value\": 7}, "          \
    "\"scaling_baseline\": {\"tokens_per_sec_total\": 1000}, \"train_params\": {\"model_name\": \"llama3.1_8B\", "     \
    "\"model_size\": 8, "                                                                                              \
    "\"micro_batch_size\": 1, \"global_batch_size\": 8, \"precision\": \"FP8\"}}\f"                                    \
    "{\"default\": {\"training.tokens_per_gpu\": {\"kind\": \"min_ratio\", \"value\": 2, \"reference\": "              \
    "\"training.throughput_per_gpu\"}}}"

#define MAXTEXT_CONFIG                                                                                                 \
    "{\"gpu_name\": \"MI300X\", \"container\": {\"image\": \"rocm/jax-training\"}, \"paths\": {}, "                    \
    "\"train_params\": {\"maxtext_config\": {\"model_name\": \"llama3.1-8b\"}}, "                                      \
    "\"error_patterns\": {\"own\": \"out of m.mory|a\\\\.b..\"}}\f{\"default\": {}}"

#define TORCHTITAN_CONFIG                                                                                              \
    "{\"gpu_name\": \"MI355X\", \"container\": {\"image\": \"rocm/primus\"}, \"paths\": {}, "                          \
    "\"train_params\": {\"model_name\": \"llama3_1_8b\"}, \"sweep\": {\"combinations\": {\"default\": "                \
    "{\"name\": \"a\"}}, \"runs\": [\"default\"]}}\f{\"MBS=1,GBS=16,PRECISION=BF16\": {}}"

enum { ITERATIONS = 3 };

static void judge(Arena *arena, const char *path, const char *text, int64_t steps) {
    Options options;
    Load load = load_of_parts(arena, (Bytes){text, strlen(text)}, &options);
    const Config *config = load_config(arena, &options, &load);
    const Job *job = config->jobs;
    const RunSettings settings = {.steps = steps,
                                  .nodes = 1,
                                  .gpus = 8,
                                  .global_batch = 8,
                                  .sequence = 8192,
                                  .sample_every = 2,
                                  .target_loss = 7,
                                  .baseline_tokens_per_second = 1000,
                                  .baseline_nodes = 1};
    LogGrammar grammar = *config->suite->logs->grammar(job);
    if (steps && config->suite->logs->adapt_grammar)
        config->suite->logs->adapt_grammar(arena, config, &grammar);
    const Log log = log_read(arena, path, &grammar, &settings, NULL);
    REQUIRE(log.failure.kind != FAILURE_NO_LOG && (has_failed(&log.failure) || log.steps.count > 0));
    for (size_t i = 1; i < log.steps.count; i++)
        REQUIRE(series_row(&log.steps, i - 1)->step < series_row(&log.steps, i)->step);
    CellResult cell = judge_cell(config, job, measure_log(arena, &log));
    const Results results = results_of(config, &cell, 1, NO_CHECKPOINT);
    Text out = text_to_sink(arena, &TERMINAL_SINK);
    results_write_text(&results, &out);
    results_write_json(&results, &out);
    results_write_junit(&results, &out);
    text_flush(&out);
}

void fuzz(Arena *arena, Bytes input) {
    /* A file in memory: one on disk would make each run wait for the file system. */
    const int fd = (int)syscall(SYS_memfd_create, "log", 0);
    REQUIRE(fd >= 0 && write(fd, input.bytes, input.size) == (ssize_t)input.size);
    const char *path = arena_format(arena, "/dev/fd/%d", fd);
    judge(arena, path, arena_format(arena, CONFIG, "megatron-lm"), ITERATIONS);
    judge(arena, path, arena_format(arena, CONFIG, "primus"), ITERATIONS);
    judge(arena, path, MAXTEXT_CONFIG, ITERATIONS);
    judge(arena, path, MAXTEXT_CONFIG, 0);
    judge(arena, path, TORCHTITAN_CONFIG, ITERATIONS);
    judge(arena, path, TORCHTITAN_CONFIG, 0);
    REQUIRE(close(fd) == 0);
}
