#include "model/cost.h"

enum { HEAD_SIZE = 128 };

/* DeepSeek's latent attention: the sizes of a query head, of the compressed key and value, and of its rotary part. */
enum { QUERY_HEAD = 192, KV_RANK = 512, ROTARY = 64 };

static const double GIB = 1024.0 * 1024 * 1024;

static int64_t attention_parameters(const ModelShape *model) {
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
static int64_t stage_count(const Workload *work) {
    return work->pp < work->model->layers ? work->pp : work->model->layers;
}

/* Layers that are left over go to the middle stages first, which hold neither embedding nor output head. */
static Stage stage_of(const ModelShape *model, int64_t index, int64_t count) {
    const ExpertShape *experts = &model->experts;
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

int64_t model_parameters(const ModelShape *model) {
    const Stage whole = stage_of(model, 0, 1);
    return whole.in_layers + whole.outside_layers + whole.in_routed_experts;
}

double flops_per_token(const ModelShape *model, int64_t sequence) {
    const ExpertShape *experts = &model->experts;
    const Stage whole = stage_of(model, 0, 1);
    const int64_t mlp = 3 * model->hidden *
                        (whole.dense_layers * model->ffn +
                         whole.expert_layers * (experts->active * experts->ffn + experts->shared_ffn));
    const int64_t scores = (experts->routed ? (QUERY_HEAD + HEAD_SIZE) / 2 : HEAD_SIZE) * sequence * model->heads;
    return 6.0 *
           (double)(mlp + model->layers * (attention_parameters(model) + scores) + model->hidden * model->vocabulary);
}

static bool is_low_precision(const Workload *work) {
    return work->precision && work->precision->width != BITS_16;
}

static double state_bytes(const Workload *work, const Stage *stage, double replicas) {
    const double dense = (double)(stage->in_layers + stage->outside_layers) / (double)work->tp;
    const double routed = (double)stage->in_routed_experts / (double)(work->tp * work->ep);
    const double sharded = (dense + routed * (double)work->ep) / replicas;
    return work->fsdp ? 16 * sharded : (dense + routed) * (work->wide_gradients ? 6 : 4) + 12 * sharded;
}

/* The bytes that one token leaves in one layer. */
static double layer_activations(const Workload *work, bool with_experts) {
    const ModelShape *model = work->model;
    const ExpertShape *experts = &model->experts;
    const int64_t low = is_low_precision(work), h = model->hidden;
    const int64_t mlp =
        with_experts ? experts->active * ((2 - low) * h + (6 - low) * experts->ffn) + (6 - low) * experts->shared_ffn
                     : (6 - low) * model->ffn;
    return (double)((12 - low) * h + 4 * HEAD_SIZE * model->kv_heads + mlp);
}

static double activation_bytes(const Workload *work, const Stage *stage, int64_t replicas) {
    const double tokens = (double)work->micro_batch * (double)work->sequence / (double)work->tp;
    const int64_t steps = work->global_batch / work->micro_batch / replicas;
    const int64_t deepest = work->pp - stage->index;
    const double in_flight = (double)(steps < 1 ? 1 : steps < deepest ? steps : deepest);
    const double logits = stage->last ? 2.0 * (double)work->model->vocabulary : 0;
    if (work->recompute)
        return tokens * (in_flight * (double)((stage->dense_layers + stage->expert_layers) * 2 * work->model->hidden) +
                         layer_activations(work, stage->expert_layers > 0) + logits);
    return tokens * (in_flight * ((double)stage->dense_layers * layer_activations(work, false) +
                                  (double)stage->expert_layers * layer_activations(work, true)) +
                     logits);
}

/* The low precisions keep a quantised copy of each weight, and its transpose. */
static double quantised_bytes(const Workload *work, const Stage *stage, double replicas) {
    if (!is_low_precision(work))
        return 0;
    const double routed = (double)stage->in_routed_experts / (work->fsdp ? 1 : (double)work->ep);
    return 2 * ((double)stage->in_layers + routed) / (double)work->tp / (work->fsdp ? replicas : 1);
}

Memory megatron_memory(const Workload *work, int64_t replicas, bool estimate) {
    Memory worst = {0};
    for (int64_t i = 0, count = stage_count(work); i < count; i++) {
        const Stage stage = stage_of(work->model, i, count);
        const double bound = state_bytes(work, &stage, (double)replicas) / GIB;
        const double more =
            estimate ? activation_bytes(work, &stage, replicas) + quantised_bytes(work, &stage, (double)replicas) : 0;
        if (bound > worst.bound_gib)
            worst.bound_gib = bound;
        if (estimate && bound + more / GIB > worst.estimate_gib)
            worst.estimate_gib = bound + more / GIB;
    }
    return worst;
}
