/* How much GPU memory a Megatron job takes. */
#include "suites/megatron/megatron.h"

static Memory job_memory(const Job *job, int64_t replicas) {
    const bool wide_gradients =
        megatron_job(job)->backend == BACKEND_PRIMUS && job->precision && (job->precision->bit & (BF16 | FP8));
    const Workload work = {job->model, job->precision, job->micro_batch, job->global_batch, job->sequence, job->tp,
                           job->pp,    job->ep,        job->fsdp,        job->recompute,    wide_gradients};
    return megatron_memory(&work, replicas, job_has_batch(job) && job->sequence && job->precision);
}

void resolve_memory(const Config *config, Job *job, const MegatronJob *own) {
    (void)config;
    job->memory = job->model && !own->shape_is_partial && job->tp && job->pp && own->switches_known ? job_memory : NULL;
    job->may_set_tp = !job->fsdp || own->backend == BACKEND_PRIMUS;
    job->may_set_recompute = own->backend == BACKEND_MEGATRON_LM;
    job->may_set_fsdp = job->may_set_recompute && own->family && own->family->is_llama;
}
