/* A key as the cell's, the run's and the threshold's name, each of which may differ, in both suites. */
#include "commands/validate/fix.h"
#include "fuzz.h"

#define CONTAINER "\"container\": {\"name\": \"run\", \"image\": \"rocm/x\", \"runtime\": {\"name\": \"docker\"}}"

static void check(Arena *arena, const char *text, const char *thresholds) {
    Options options;
    const char *joined = str_concat(arena, text, "\f", thresholds);
    Load load = load_of_parts(arena, (Bytes){joined, strlen(joined)}, &options);
    const Config *config = load_config(arena, &options, &load);
    REQUIRE(apply_fixes(arena, &options, NULL, load, config).config->findings.fixable == 0);
}

void fuzz(Arena *arena, Bytes input) {
    const char *keys[4];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Bytes part = next_part(arena, &input);
        keys[i] = i == 0 || part.size > 0 ? json_quoted(arena, part.bytes) : keys[0];
    }
    const char *cells = arena_format(arena, "{%s: {}, %s: {\"precision\": \"FP8\"}}", keys[0], keys[3]);
    const char *thresholds = arena_format(arena, "{%s: {}}", keys[2]);
    check(arena,
          arena_format(arena,
                       "{\"gpu_name\": \"MI300X\", " CONTAINER
                       ", \"train_params\": {\"model_name\": \"llama3.3_70B\"}, "
                       "\"sweep\": {\"combinations\": %s, \"runs\": [%s]}}",
                       cells, keys[1]),
          thresholds);
    check(arena,
          arena_format(arena,
                       "{" CONTAINER ", \"train_params\": {\"maxtext_config\": {}}, \"sweeps\": %s, \"runs\": [%s]}",
                       cells, keys[1]),
          thresholds);
}
