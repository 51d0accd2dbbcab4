#include "suites/maxtext/maxtext.h"

#include "base/str.h"
#include "suites/maxtext/log_format.h"
#include "suites/maxtext/metrics.h"
#include "training/checks.h"
#include "training/sweep_format.h"

#define NAME "jaxmaxtext"

static const char *backend(const Config *config) {
    (void)config;
    return "maxtext";
}

/* The other parts stay as they are written. */
static const char *key_with_batch(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch) {
    (void)global_batch;
    Text key = text_new(arena);
    text_printf(&key, "BS=%lld", (long long)micro_batch);
    for (char *rest = arena_string(arena, job->cell->key), *part; (part = str_split(&rest, ','));) {
        if (!str_equal_any_case(str_trimmed(arena, arena_copy(arena, part, strcspn(part, "="))), "BS"))
            text_printf(&key, ",%s", part);
    }
    return text_string(&key);
}

static const SweepFormat SWEEP_FORMAT = {"/sweeps", "/runs", "/checkpoint_resume/sweep",
                                         .key_with_batch = key_with_batch};

static const Check *const CHECKS[] = {&CHECK_MAXTEXT_BLOCKS,
                                      &CHECK_MAXTEXT_PATHS,
                                      &CHECK_MAXTEXT_VALUES,
                                      &CHECK_MAXTEXT_SETTINGS,
                                      &CHECK_MAXTEXT_CONFLICTS,
                                      &CHECK_MAXTEXT_STEPS,
                                      &CHECK_ERROR_PATTERNS,
                                      &CHECK_MESH,
                                      &CHECK_EVAL,
                                      &CHECK_MEMORY,
                                      &CHECK_MAXTEXT_MEMORY,
                                      &CHECK_JAX_START,
                                      &CHECK_XLA,
                                      &CHECK_MAXTEXT_VARIABLES,
                                      NULL};

const Suite MAXTEXT_SUITE = {
    .name = NAME,
    .modes = {NAME "_single", NAME "_distributed"},
    .recognition = &MAXTEXT_RECOGNITION,
    .root = &MAXTEXT_ROOT,
    .image_example = "\"rocm/jax-training:TAG\"",
    .drops_nested_comments = true,
    .null_is_absent = true,
    .loads_unknown_runs = true,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .single_runs_on_each_node = true,
    .metrics = &MAXTEXT_METRICS,
    .logs = &MAXTEXT_LOGS,
    .drop_unused = maxtext_settle_blanks,
    .resolve = maxtext_resolve,
    .site_values = &MAXTEXT_SITE_VALUES,
    .checks = CHECKS,
    .backend = backend,
    .write_json = maxtext_write_json,
    .write_text = maxtext_write_text,
    .sweep_format = &SWEEP_FORMAT,
};
