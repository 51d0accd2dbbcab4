#include "training/jobs/site_values.h"
#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/primus.h"

/* Where Primus is told otherwise than by the switch, or NULL. */
static const Value *overridden(const Job *job, OverrideId id) {
    const PrimusJob *primus = megatron_job(job)->primus;
    return primus ? override_or(primus, id, NULL) : NULL;
}

static const Value *source_of(const Job *job, const char *key) {
    const struct {
        const char *key;
        const Value *source;
    } rows[] = {{"micro_batch_size", job->from.micro_batch},
                {"global_batch_size", job->from.global_batch},
                {"precision", job->from.precision},
                {"sequence_length", job->from.sequence},
                {"training_iterations", job->from.steps},
                {"tensor_parallelism", job->from.tp},
                {"pipeline_parallelism", job->from.pp},
                {"fsdp", overridden(job, OVERRIDE_FSDP)},
                {"recompute", overridden(job, OVERRIDE_RECOMPUTE_GRANULARITY)}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (str_equal(rows[i].key, key))
            return rows[i].source;
    }
    return NULL;
}

const SiteValues MEGATRON_SITE_VALUES = {
    .own_variables = (const char *const[]){"MASTER_", "TORCH_", "PYTORCH_", "PRIMUS_", "MEGATRON_", "nic_type",
                                           "CUDA_DEVICE_MAX_CONNECTIONS", "GEMM_TUNING", NULL},
    .distributed_keys = (const char *const[]){"checkpoint.checkpoint_dir", NULL},
    .decided_by_key = (const char *const[]){"micro_batch_size", "global_batch_size", "precision", NULL},
    .source_of = source_of,
};
