/* A log on both backends, through to the verdict in every format. */
#include <sys/syscall.h>
#include <unistd.h>

#include "fuzz.h"
#include "render/results.h"

#define CONFIG                                                                                                         \
    "{\"gpu_name\": \"MI300X\", \"container\": {\"image\": \"%s\"}, \"convergence\": {\"target_value\": 7}, "          \
    "\"scaling_baseline\": {\"tokens_per_sec_total\": 1000}, \"train_params\": {\"model_name\": \"llama3.1_8B\", "     \
    "\"model_size\": 8, "                                                                                              \
    "\"micro_batch_size\": 1, \"global_batch_size\": 8, \"precision\": \"FP8\"}}\f"                                    \
    "{\"default\": {\"training.tokens_per_gpu\": {\"kind\": \"min_ratio\", \"value\": 2, \"reference\": "              \
    "\"training.throughput_per_gpu\"}}}"

enum { ITERATIONS = 3 };

static void judge(Arena *arena, const char *path, const char *image) {
    Options options;
    const char *text = arena_format(arena, CONFIG, image);
    Load load = load_of_parts(arena, (Bytes){text, strlen(text)}, &options);
    const Config *config = load_config(arena, &options, &load);
    const Job *job = config->jobs;
    const Log log = parse_log(arena, path, megatron_job(job)->backend == BACKEND_PRIMUS, ITERATIONS, NULL);
    REQUIRE(log.failure.kind != RUN_NO_LOG && (log.failure.kind != RUN_SOUND || log.steps.count > 0));
    for (size_t i = 1; i < log.steps.count; i++)
        REQUIRE(series_row(&log.steps, i - 1)->step < series_row(&log.steps, i)->step);
    Measurement measured = measurement_new(1);
    measured.failure = log.failure;
    if (log.failure.kind == RUN_SOUND)
        measure(&measured, &log, config, job);
    CellResult cell = judge_cell(config, job, measured);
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
    judge(arena, path, "megatron-lm");
    judge(arena, path, "primus");
    REQUIRE(close(fd) == 0);
}
