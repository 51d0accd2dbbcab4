#include "suites/megatron/megatron.h"

#include "base/path.h"
#include "base/str.h"
#include "config/mode.h"
#include "container/folders.h"
#include "container/shell.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/metrics.h"
#include "training/checks.h"

const char *megatron_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, megatron_fields(config)->paths.log_dir)->text);
}

const char *job_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id) {
    return path_join(
        arena, log_dir,
        str_concat(arena, megatron_job(job)->backend == BACKEND_PRIMUS ? "primus" : "megatron", "-logs/", id));
}

const char *job_log_path(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training.log", folder, (long long)node);
}

Backend megatron_backend(const Config *config) {
    const Value *image = config->common->container.image;
    if (!usable(image))
        return BACKEND_UNKNOWN;
    return str_contains_any_case(image->text, "primus") ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
}

static const char *backend(const Config *config) {
    static const char *const names[] = {
        [BACKEND_UNKNOWN] = "unknown", [BACKEND_MEGATRON_LM] = "megatron-lm", [BACKEND_PRIMUS] = "primus"};
    return names[megatron_backend(config)];
}

static const Check *const CHECKS[] = {&CHECK_MODE_BY_NAME,
                                      &CHECK_MEGATRON_ENV,
                                      &CHECK_MEGATRON_CHECKPOINT,
                                      &CHECK_MEGATRON_CELLS,
                                      &CHECK_PRIMUS_ONLY,
                                      &CHECK_MEGATRON_PATHS,
                                      &CHECK_MEGATRON_SITE,
                                      &CHECK_MEGATRON_RESULTS,
                                      &CHECK_MEGATRON_TRAINER,
                                      &CHECK_MEGATRON_SHAPES,
                                      &CHECK_SPLITS,
                                      &CHECK_MEMORY,
                                      NULL};

const Suite MEGATRON_SUITE = {
    .name = "megatron",
    .modes = {"megatron_single", "megatron_distributed"},
    .recognition = &MEGATRON_RECOGNITION,
    .root = &MEGATRON_ROOT,
    .metrics = &MEGATRON_METRICS,

    .resolve = megatron_resolve,
    .checks = CHECKS,
    .drop_unused = drop_checkpoint_placeholders,
    .placeholder_help = checkpoint_placeholder_help,
    .backend = backend,
    .write_json = megatron_write_json,
    .write_text = megatron_write_text,
    .template_backends = megatron_template_backends,
    .adapt_to_gpu = megatron_adapt_to_gpu,
    .adapt_to_nodes = megatron_adapt_to_nodes,
};
