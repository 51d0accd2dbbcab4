#include "suites/megatron/megatron.h"

#include "container/shell.h"
#include "suites/megatron/launch.h"
#include "suites/megatron/metrics.h"

Value *path_in_effect(const Config *config, Value *path) {
    Value *variable = value_member(config->common->container.env.self, path->key);
    return variable ? variable : path;
}

const char *megatron_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, megatron_of(config)->settings.paths.log_dir)->text);
}

static const char *backend(const Config *config) {
    static const char *const names[] = {
        [BACKEND_UNKNOWN] = "unknown", [BACKEND_MEGATRON_LM] = "megatron-lm", [BACKEND_PRIMUS] = "primus"};
    return names[megatron_of(config)->backend];
}

const Suite MEGATRON_SUITE = {
    .name = "megatron",
    .modes = {"megatron_single", "megatron_distributed"},
    .root = &MEGATRON_ROOT,
    .metrics = &MEGATRON_METRICS,

    .report_older_format = megatron_report_older_format,
    .load = megatron_load,
    .check_launch = megatron_check_launch,
    .backend = backend,
    .write_json = megatron_write_json,
    .write_text = megatron_write_text,
    .template_backends = megatron_template_backends,
    .adapt_to_gpu = megatron_adapt_to_gpu,
    .adapt_to_nodes = megatron_adapt_to_nodes,
};
