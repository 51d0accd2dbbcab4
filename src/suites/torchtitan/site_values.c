#include "training/jobs/site_values.h"
#include "suites/torchtitan/torchtitan.h"

static const Value *source_of(const Job *job, const char *key) {
    if (str_equal(key, "micro_batch_size"))
        return job->from.micro_batch;
    if (str_equal(key, "global_batch_size"))
        return job->from.global_batch;
    return str_equal(key, "precision") ? job->from.precision : NULL;
}

const SiteValues TORCHTITAN_SITE_VALUES = {
    .own_variables = (const char *const[]){"MASTER_", "TORCH_", "PYTORCH_", "CUDA_DEVICE_MAX_CONNECTIONS", NULL},
    .decided_by_key = (const char *const[]){"micro_batch_size", "global_batch_size", "precision", NULL},
    .source_of = source_of,
};
