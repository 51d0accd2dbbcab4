/* The logs of two nodes and an error pattern, with form feeds between them, through each trainer's reader and the
 * judge to the verdict in every format. */
#include <sys/syscall.h>
#include <unistd.h>

#include "commands/gate/output.h"
#include "fuzz.h"
#include "runs/judge/format.h"
#include "runs/judge/run.h"

#define CONFIG                                                                                                         \
    "{\"gpu_name\": \"MI300X\", \"container\": {\"image\": \"%s\"}, \"convergence\": {\"target_value\": 7}, "          \
    "\"scaling_baseline\": {\"tokens_per_sec_total\": 1000}, \"train_params\": {\"model_name\": \"llama3.1_8B\", "     \
    "\"model_size\": 8, "                                                                                              \
    "\"micro_batch_size\": 1, \"global_batch_size\": 8, \"precision\": \"FP8\"}}\f"                                    \
    "{\"default\": {\"training.tokens_per_gpu\": {\"kind\": \"min_ratio\", \"value\": 2, \"reference\": "              \
    "\"training.throughput_per_gpu\"}}}"

#define MAXTEXT_CONFIG                                                                                                 \
    "{\"gpu_name\": \"MI300X\", \"container\": {\"image\": \"rocm/jax-training\"}, \"paths\": {}, "                    \
    "\"train_params\": {\"maxtext_config\": {\"model_name\": \"llama3.1-8b\"}}}\f{\"default\": {}}"

#define TORCHTITAN_CONFIG                                                                                              \
    "{\"gpu_name\": \"MI355X\", \"container\": {\"image\": \"rocm/primus\"}, \"paths\": {}, "                          \
    "\"train_params\": {\"model_name\": \"llama3_1_8b\"}, \"sweep\": {\"combinations\": {\"default\": "                \
    "{\"name\": \"a\"}}, \"runs\": [\"default\"]}}\f{\"MBS=1,GBS=16,PRECISION=BF16\": {}}"

enum { ITERATIONS = 3, MAX_LOGS = 2, REQUIRE_ALL = REQUIRE_EVERY_NODE | REQUIRE_ONE_RUN | REQUIRE_THIS_JOB };

typedef struct {
    const char *paths[MAX_LOGS];
    size_t count;
    const char *pattern;
    LogFile *file;
} Nodes;

static void check_verdict(const Run *run, const Measurement *measured) {
    const Failure *failure = &measured->failure;
    const Series *steps = &run->figures->steps;
    for (size_t i = 1; i < steps->count; i++)
        REQUIRE(series_row(steps, i - 1)->step < series_row(steps, i)->step);
    if (has_failed(failure)) {
        REQUIRE(failure->file && failure->message && failure->cause.name && failure->cause.help);
        return;
    }
    REQUIRE(steps->count > 0);
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        REQUIRE(!log->record->signs.fatal.text && !log->record->not_finite.figure[0]);
        REQUIRE(!run->required || !(log->record->fault || log->record->is_blank));
    }
}

/* With REQUIRE_ALL it judges as `gate` does. With 0 it judges as `diagnose` does two files that may be of any node. */
static void judge(Arena *arena, const Nodes *nodes, const Config *config, const LogReader *reader, unsigned required) {
    const RunSettings known = {
        .job =
            {[SETTING_STEPS] = ITERATIONS, [SETTING_GPUS] = 8, [SETTING_GLOBAL_BATCH] = 8, [SETTING_SEQUENCE] = 8192},
        .nodes = (int64_t)nodes->count,
        .sample_every = 2,
        .target_loss = 7,
        .baseline_tokens_per_second = 1000,
        .baseline_nodes = 1};
    NodeLog logs[MAX_LOGS];
    for (size_t i = 0; i < nodes->count; i++)
        logs[i] = (NodeLog){nodes->paths[i], .node = required ? (int64_t)i : NO_NODE};
    Run run = {arena_child(arena),
               reader,
               nodes->file,
               logs,
               nodes->count,
               required ? known : (RunSettings){0},
               required,
               .job = config->training->jobs,
               .hardware = &config->training->hardware,
               .hosts = STRINGS("node-a", "node-b")};
    const Measurement measured = run_judge(arena, &run);
    check_verdict(&run, &measured);
    const ConfigFacts *facts = config_facts_of(arena, config, NULL);
    CellResult cell = cell_of_job(arena, config, config->training->jobs);
    judge_cell(facts, &cell, measured);
    add_cvs_remarks(arena, facts, &cell);
    Results results = results_of(facts, &cell, 1, NO_CHECKPOINT);
    const SiteResults site = {&(ConfigResults){"fuzz.json", .results = &results}, 1, .one_config = true};
    Text out = text_to_sink(arena, &TERMINAL_SINK);
    results_write_text(&site, &out);
    results_write_json(&site, &out);
    results_write_junit(&site, &out);
    text_flush(&out);
}

static void judge_for(Arena *arena, const Nodes *nodes, const char *text) {
    Options options;
    Load load = load_of_parts(arena, (Bytes){text, strlen(text)}, &options);
    const Config *config = load_config(arena, &options, &load);
    const LogFormat *format = config->suite->training->logs;
    Pattern patterns[] = {{"with a literal", "out of m.mory|link \\d{,3} (down|lost)"},
                          {"without", "^[a-c]{2}\\d$"},
                          {"the input's", nodes->pattern}};
    ReaderSetup setup = {.trainer = format->trainer_of ? format->trainer_of(config->training->jobs) : format->trainers};
    if (format->error_patterns) {
        setup.patterns = (PatternList){patterns, COUNT_OF(patterns) - !nodes->pattern[0]};
        setup.replaces_default_errors = true;
    }
    const LogReader *reader = log_reader_new(arena, setup);
    judge(arena, nodes, config, reader, REQUIRE_ALL);
    judge(arena, nodes, config, reader, 0);
}

void fuzz(Arena *arena, Bytes input) {
    Nodes nodes = {.file = log_file_new(arena, NULL)};
    int files[MAX_LOGS];
    do {
        /* A file in memory: one on disk would make each run wait for the file system. */
        const Bytes log = next_part(arena, &input);
        const int fd = files[nodes.count] = (int)syscall(SYS_memfd_create, "log", 0);
        REQUIRE(fd >= 0 && write(fd, log.bytes, log.size) == (ssize_t)log.size);
        nodes.paths[nodes.count++] = arena_format(arena, "/dev/fd/%d", fd);
    } while (input.size > 0 && nodes.count < MAX_LOGS);
    nodes.pattern = next_part(arena, &input).bytes;
    judge_for(arena, &nodes, arena_format(arena, CONFIG, "megatron-lm"));
    judge_for(arena, &nodes, arena_format(arena, CONFIG, "primus"));
    judge_for(arena, &nodes, MAXTEXT_CONFIG);
    judge_for(arena, &nodes, TORCHTITAN_CONFIG);
    for (size_t i = 0; i < nodes.count; i++)
        REQUIRE(close(files[i]) == 0);
}
