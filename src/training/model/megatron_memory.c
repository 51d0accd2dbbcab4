/* How Megatron's trainer uses memory. Sizes are in bytes, on one GPU. */
#include "training/model/memory.h"

/* Fitted to measured runs: the allocator's slack, the runtime with RCCL, and the communicators of TP, PP and EP. */
static const double SLACK = 1.12, RUNTIME_GIB = 10, COMMUNICATORS_GIB = 6;

typedef struct {
    int64_t index, dense_layers, expert_layers;
    bool last;
} Stage;

/* The parameters of a stage that one GPU holds. */
typedef struct {
    double in_layers; /* with the routed experts */
    double embeddings;
    double one_layer; /* without them */
    double shard;     /* its share of all the stage's, as the optimizer splits them */
} Held;

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Layers that are left over go to the middle stages first, which hold neither embedding nor output head. */
static int64_t stage_layers(const MegatronWorkload *work, int64_t index, int64_t count) {
    const int64_t layers = work->model->layers, first = work->first_stage_layers, last = work->last_stage_layers;
    const int64_t rest = layers - first - last, others = count - (first > 0) - (last > 0);
    const bool valid = first >= 0 && last >= 0 && count > 1 && (others ? rest >= others : rest == 0);
    if (valid && first && index == 0)
        return first;
    if (valid && last && index == count - 1)
        return last;
    const int64_t shared = valid ? rest : layers, stages = valid && others ? others : count;
    return shared / stages + (index >= 1 && index <= shared % stages);
}

static Held held_weights(const MegatronWorkload *work, const Stage *stage) {
    const ModelShape *model = work->model;
    const LayerWeights layer = layer_weights(model);
    const double tp = (double)work->tp;
    const int64_t ends = (stage->index == 0) + stage->last;
    const double embeddings =
        (double)((model->tied_embeddings ? least(ends, 1) : ends) * model->vocabulary * model->hidden);
    const double unrouted = (double)(stage->dense_layers * layer.dense + stage->expert_layers * layer.expert);
    const double routed = (double)(stage->expert_layers * layer.routed);
    return (Held){.in_layers = unrouted / tp + routed / (double)work->ep / (work->experts_ignore_tp ? 1 : tp),
                  .embeddings = embeddings / tp,
                  .one_layer = (double)(stage->expert_layers ? layer.expert : layer.dense) / tp,
                  .shard = (unrouted + routed + embeddings) / tp / (double)work->dp / (double)work->cp};
}

static double tokens_on_gpu(const MegatronWorkload *work) {
    return (double)work->micro_batch * (double)work->sequence / (double)work->tp / (double)work->cp;
}

static int64_t micro_batches(const MegatronWorkload *work) {
    const int64_t count = work->micro_batch ? work->global_batch / work->micro_batch / work->dp : 0;
    return count > 1 ? count : 1;
}

/* What the micro batches in flight keep for the backward pass. A recomputed layer keeps only its input. */
static double saved_bytes(const MegatronWorkload *work, const Stage *stage) {
    const ModelShape *model = work->model;
    const int64_t dense = least(work->recomputed_layers, stage->dense_layers);
    const int64_t expert = least(work->recomputed_layers - dense, stage->expert_layers);
    const int64_t of_token = (dense + expert) * 2 * model->hidden +
                             (stage->dense_layers - dense) * layer_activations(model, false, work->quantised) +
                             (stage->expert_layers - expert) * layer_activations(model, true, work->quantised);
    return tokens_on_gpu(work) * (double)least(work->pp - stage->index, micro_batches(work)) * (double)of_token;
}

/* The logits or one layer's backward pass, whichever takes more. */
static double working_bytes(const MegatronWorkload *work, const Stage *stage) {
    const ModelShape *model = work->model;
    const bool expert = stage->expert_layers > 0;
    const int64_t logits = stage->last ? (work->fused_loss ? 2 : 6) * model->vocabulary : 0;
    const int64_t backward = 6 * active_ffn(model, expert) +
                             (work->recomputed_layers > 0 ? layer_activations(model, expert, work->quantised) : 0);
    return tokens_on_gpu(work) * larger((double)logits, (double)backward);
}

typedef struct {
    double bound, peak;
} Bytes;

static Bytes stage_bytes(const MegatronWorkload *work, const Stage *stage) {
    const Held held = held_weights(work, stage);
    const double saved = saved_bytes(work, stage), activations = saved + working_bytes(work, stage);
    /* FSDP does not shard the quantised copy of the weights. Without FSDP its transpose is usually kept too. */
    const double quantised = work->quantised ? held.in_layers : 0;
    if (work->fsdp) {
        const double in_step =
            (micro_batches(work) == 1 ? 14 : 16) * held.shard + activations + 4 * held.one_layer + 2 * held.embeddings;
        return (Bytes){larger(16 * held.shard, 14 * held.shard + SAVED_SHARE_IN_BOUND * saved),
                       quantised + larger(18 * held.shard, in_step)};
    }
    const double state = (2 + work->gradient_bytes) * (held.in_layers + held.embeddings) + 12 * held.shard;
    const double head = stage->last ? (double)(work->model->vocabulary * work->model->hidden) / (double)work->tp : 0;
    const double copies = work->no_transposed_copy ? 1 : 2;
    return (Bytes){state + SAVED_SHARE_IN_BOUND * saved,
                   state + copies * quantised + activations + 2 * held.one_layer + 2 * head};
}

Memory megatron_memory(const MegatronWorkload *work, double *allocated_gib) {
    /* More stages than layers is a fault of its own; the arithmetic then takes a stage for each layer. */
    const int64_t count = least(work->pp, work->model->layers);
    int64_t dense_left = dense_layer_count(work->model);
    Bytes most = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t layers = stage_layers(work, i, count), dense = least(layers, dense_left);
        const Bytes bytes = stage_bytes(work, &(Stage){i, dense, layers - dense, i == count - 1});
        most = (Bytes){larger(most.bound, bytes.bound), larger(most.peak, bytes.peak)};
        dense_left -= dense;
    }
    if (allocated_gib)
        *allocated_gib = most.peak / GIB;
    const bool split = work->tp > 1 || work->pp > 1 || work->ep > 1;
    return (Memory){.bound_gib = most.bound / GIB,
                    .estimate_gib = SLACK * most.peak / GIB + RUNTIME_GIB + (split ? COMMUNICATORS_GIB : 0)};
}
