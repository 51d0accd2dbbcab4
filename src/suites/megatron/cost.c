#include "suites/megatron/cost.h"

enum { HEAD_SIZE = 128 };

/* DeepSeek's latent attention: the sizes of a query head, of the compressed key and value, and of its rotary part. */
enum { QUERY_HEAD = 192, KV_RANK = 512, ROTARY = 64 };

static const double GIB = 1024.0 * 1024 * 1024;

static int64_t attention_parameters(const Model *model) {
    const int64_t h = model->hidden, heads = model->heads;
    if (!model->experts.routed)
        return 2 * HEAD_SIZE * h * (heads + model->kv_heads);
    return QUERY_HEAD * h * heads + (KV_RANK + ROTARY) * h + KV_RANK + KV_RANK * 2 * HEAD_SIZE * heads +
           HEAD_SIZE * h * heads;
}

/* One pipeline stage, before it is split over GPUs. */
typedef struct {
    int64_t index;
    int64_t dense_layers, expert_layers;
    int64_t in_layers, outside_layers, in_routed_experts; /* parameters */
    bool last;
} Stage;

/* More stages than layers is a fault of its own; the arithmetic then takes a stage for each layer. */
static int64_t stage_count(const Job *job) {
    return job->pp < job->model->layers ? job->pp : job->model->layers;
}

/* Layers that are left over go to the middle stages first, which hold neither embedding nor output head. */
static Stage stage_of(const Model *model, int64_t index, int64_t count) {
    const Experts *experts = &model->experts;
    const int64_t h = model->hidden;
    const int64_t layers = model->layers / count + (index >= 1 && index <= model->layers % count);
    const int64_t dense = experts->routed ? index == 0 : layers;
    Stage stage = {.index = index, .dense_layers = dense, .expert_layers = layers - dense, .last = index == count - 1};
    stage.in_layers = layers * (attention_parameters(model) + 2 * h) + dense * 3 * h * model->ffn +
                      stage.expert_layers * h * (experts->routed + 3 * experts->shared_ffn);
    stage.outside_layers = ((index == 0) + stage.last) * model->vocabulary * h + stage.last * h;
    stage.in_routed_experts = stage.expert_layers * experts->routed * 3 * h * experts->ffn;
    return stage;
}

int64_t model_parameters(const Model *model) {
    const Stage whole = stage_of(model, 0, 1);
    return whole.in_layers + whole.outside_layers + whole.in_routed_experts;
}

double flops_per_token(const Model *model, int64_t sequence) {
    const Experts *experts = &model->experts;
    const Stage whole = stage_of(model, 0, 1);
    const int64_t mlp = 3 * model->hidden *
                        (whole.dense_layers * model->ffn +
                         whole.expert_layers * (experts->active * experts->ffn + experts->shared_ffn));
    const int64_t scores = (experts->routed ? (QUERY_HEAD + HEAD_SIZE) / 2 : HEAD_SIZE) * sequence * model->heads;
    return 6.0 *
           (double)(mlp + model->layers * (attention_parameters(model) + scores) + model->hidden * model->vocabulary);
}

double tflops_for_step_time(const Job *job, int64_t gpus, double milliseconds) {
    const double tokens = (double)job->global_batch * (double)job->sequence / (double)gpus;
    return flops_per_token(job->model, job->sequence) * tokens / milliseconds / 1e9;
}

bool memory_is_known(const Job *job) {
    return job->model && job->backend != BACKEND_UNKNOWN && job->tp && job->pp && job->switches_known;
}

static bool is_low_precision(const Job *job) {
    return job->precision && job->precision->width != BITS_16;
}

static double state_bytes(const Job *job, const Stage *stage, double replicas) {
    const double dense = (double)(stage->in_layers + stage->outside_layers) / (double)job->tp;
    const double routed = (double)stage->in_routed_experts / (double)(job->tp * job->ep);
    const double sharded = (dense + routed * (double)job->ep) / replicas;
    const bool wide_gradients =
        job->backend == BACKEND_PRIMUS && job->precision && (job->precision->bit & (BF16 | FP8));
    return job->fsdp ? 16 * sharded : (dense + routed) * (wide_gradients ? 6 : 4) + 12 * sharded;
}

/* The bytes that one token leaves in one layer. */
static double layer_activations(const Job *job, bool with_experts) {
    const Model *model = job->model;
    const Experts *experts = &model->experts;
    const int64_t low = is_low_precision(job), h = model->hidden;
    const int64_t mlp =
        with_experts ? experts->active * ((2 - low) * h + (6 - low) * experts->ffn) + (6 - low) * experts->shared_ffn
                     : (6 - low) * model->ffn;
    return (double)((12 - low) * h + 4 * HEAD_SIZE * model->kv_heads + mlp);
}

static double activation_bytes(const Job *job, const Stage *stage, int64_t replicas) {
    const double tokens = (double)job->micro_batch * (double)job->sequence / (double)job->tp;
    const int64_t steps = job->global_batch / job->micro_batch / replicas;
    const int64_t deepest = job->pp - stage->index;
    const double in_flight = (double)(steps < 1 ? 1 : steps < deepest ? steps : deepest);
    const double logits = stage->last ? 2.0 * (double)job->model->vocabulary : 0;
    if (job->recompute)
        return tokens * (in_flight * (double)((stage->dense_layers + stage->expert_layers) * 2 * job->model->hidden) +
                         layer_activations(job, stage->expert_layers > 0) + logits);
    return tokens * (in_flight * ((double)stage->dense_layers * layer_activations(job, false) +
                                  (double)stage->expert_layers * layer_activations(job, true)) +
                     logits);
}

/* The low precisions keep a quantised copy of each weight, and its transpose. */
static double quantised_bytes(const Job *job, const Stage *stage, double replicas) {
    if (!is_low_precision(job))
        return 0;
    const double routed = (double)stage->in_routed_experts / (job->fsdp ? 1 : (double)job->ep);
    return 2 * ((double)stage->in_layers + routed) / (double)job->tp / (job->fsdp ? replicas : 1);
}

static Memory worst_stage(const Job *job, int64_t replicas, bool estimate) {
    Memory worst = {0};
    for (int64_t i = 0, count = stage_count(job); i < count; i++) {
        const Stage stage = stage_of(job->model, i, count);
        const double bound = state_bytes(job, &stage, (double)replicas) / GIB;
        const double more =
            estimate ? activation_bytes(job, &stage, replicas) + quantised_bytes(job, &stage, (double)replicas) : 0;
        if (bound > worst.bound_gib)
            worst.bound_gib = bound;
        if (estimate && bound + more / GIB > worst.estimate_gib)
            worst.estimate_gib = bound + more / GIB;
    }
    return worst;
}

double memory_bound_gib(const Job *job, int64_t replicas) {
    return worst_stage(job, replicas, false).bound_gib;
}

Memory memory_of(const Job *job, int64_t replicas) {
    return worst_stage(job, replicas, job_has_batch(job) && job->sequence && job->precision);
}
