/* The formulas for each trainer's memory. Sizes are in bytes, on one GPU. */
#include "training/model/memory.h"

/* A safety margin: a bound counts only this share of the saved activations. */
#define SAVED_SHARE_IN_BOUND 0.8

/* Megatron's memory. */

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
    double one_layer; /* without the routed experts */
    double shard;     /* its share of all the stage's, as the optimizer splits them */
} HeldWeights;

static int64_t smaller(int64_t a, int64_t b) {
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

static HeldWeights held_weights(const MegatronWorkload *work, const Stage *stage) {
    const ModelShape *model = work->model;
    const LayerWeights layer = layer_weights(model);
    const double tp = (double)work->tp;
    const int64_t ends = (stage->index == 0) + stage->last;
    const double embeddings =
        (double)((model->tied_embeddings ? smaller(ends, 1) : ends) * model->vocabulary * model->hidden);
    const double unrouted = (double)(stage->dense_layers * layer.dense + stage->expert_layers * layer.expert);
    const double routed = (double)(stage->expert_layers * layer.routed);
    return (HeldWeights){.in_layers = unrouted / tp + routed / (double)work->ep / (work->experts_ignore_tp ? 1 : tp),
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
    const int64_t dense = smaller(work->recomputed_layers, stage->dense_layers);
    const int64_t expert = smaller(work->recomputed_layers - dense, stage->expert_layers);
    const int64_t of_token = (dense + expert) * 2 * model->hidden +
                             (stage->dense_layers - dense) * layer_activations(model, false, work->quantised) +
                             (stage->expert_layers - expert) * layer_activations(model, true, work->quantised);
    return tokens_on_gpu(work) * (double)smaller(work->pp - stage->index, micro_batches(work)) * (double)of_token;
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
} StageBytes;

static StageBytes stage_bytes(const MegatronWorkload *work, const Stage *stage) {
    const HeldWeights held = held_weights(work, stage);
    const double saved = saved_bytes(work, stage), activations = saved + working_bytes(work, stage);
    /* FSDP does not shard the quantised copy of the weights. Without FSDP its transpose is usually kept too. */
    const double quantised = work->quantised ? held.in_layers : 0;
    if (work->fsdp) {
        const double in_step =
            (micro_batches(work) == 1 ? 14 : 16) * held.shard + activations + 4 * held.one_layer + 2 * held.embeddings;
        return (StageBytes){larger(16 * held.shard, 14 * held.shard + SAVED_SHARE_IN_BOUND * saved),
                            quantised + larger(18 * held.shard, in_step)};
    }
    const double state = (2 + work->gradient_bytes) * (held.in_layers + held.embeddings) + 12 * held.shard;
    const double head = stage->last ? (double)(work->model->vocabulary * work->model->hidden) / (double)work->tp : 0;
    const double copies = work->no_transposed_copy ? 1 : 2;
    return (StageBytes){state + SAVED_SHARE_IN_BOUND * saved,
                        state + copies * quantised + activations + 2 * held.one_layer + 2 * head};
}

Memory megatron_memory(const MegatronWorkload *work, double *allocated_gib) {
    /* More stages than layers is a fault of its own; the arithmetic then takes a stage for each layer. */
    const int64_t count = smaller(work->pp, work->model->layers);
    int64_t dense_left = dense_layer_count(work->model);
    StageBytes fullest = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t layers = stage_layers(work, i, count), dense = smaller(layers, dense_left);
        const StageBytes bytes = stage_bytes(work, &(Stage){i, dense, layers - dense, i == count - 1});
        fullest = (StageBytes){larger(fullest.bound, bytes.bound), larger(fullest.peak, bytes.peak)};
        dense_left -= dense;
    }
    if (allocated_gib)
        *allocated_gib = fullest.peak / GIB;
    const bool split = work->tp > 1 || work->pp > 1 || work->ep > 1;
    return (Memory){.bound_gib = fullest.bound / GIB,
                    .estimate_gib = SLACK * fullest.peak / GIB + RUNTIME_GIB + (split ? COMMUNICATORS_GIB : 0)};
}

/* TorchTitan's memory. */

/* The bytes of the loss's copies of a logit, and the fixed overhead: chosen so that no published run is above them. */
static const double AMPLE_LOGIT_BYTES = 20, AMPLE_SPARE_GIB = 20;

Memory titan_memory(const TitanWorkload *work) {
    const ModelShape *model = work->model;
    const bool experts = model->experts.routed > 0;
    const double state = 4.0 * work->weight_bytes * (double)model_parameters(model) / (double)work->gpus;
    const double inputs = (double)(model->layers * 2 * model->hidden), vocabulary = (double)model->vocabulary;
    const double kept =
        work->kept_share * ((double)(model->layers * layer_activations(model, experts, false)) - inputs);
    /* No run of a model with experts was measured, so its bound takes every layer as recomputed. */
    const double least = inputs + (experts ? 0 : kept) + work->logit_bytes * vocabulary;
    const double ample = inputs + kept + AMPLE_LOGIT_BYTES * vocabulary;
    return (Memory){.bound_gib = (state + SAVED_SHARE_IN_BOUND * work->tokens * least) / GIB,
                    .ample_gib = (state + work->tokens * ample) / GIB + AMPLE_SPARE_GIB};
}

/* MaxText's memory. FP8 made no difference in its measured runs. */

/* Fitted to measured runs: the backward pass of a layer, as a multiple of its activations. */
static const double BACKWARD_FACTOR = 2.4;

/* The slots that the experts keep for each token. */
static double expert_slots(const MaxTextWorkload *work) {
    return (work->capacity_factor > 0 ? work->capacity_factor : 1) * (double)work->model->experts.active;
}

/* The numbers that a token keeps in one layer. */
static double kept_numbers(const MaxTextWorkload *work, bool expert_layer) {
    const ModelShape *model = work->model;
    const ExpertShape *experts = &model->experts;
    const int64_t width = query_width(model);
    const int64_t qkv = model->latent_attention ? 3 * width + 2 * model->heads * LATENT_ROTARY_SIZE
                                                : width + 2 * model->kv_heads * model->head_size;
    const double feed_forward =
        expert_layer ? expert_slots(work) * (double)(2 * experts->ffn + model->hidden) + 2 * (double)experts->shared_ffn
                     : 2 * (double)model->ffn;
    const int64_t attention = (work->keeps & KEEPS_QKV ? qkv : 0) + (work->keeps & KEEPS_CONTEXT ? width : 0) +
                              (work->keeps & KEEPS_OUTPUT ? model->hidden : 0);
    return (double)(model->hidden + attention) + (work->keeps & KEEPS_FEED_FORWARD ? feed_forward : 0);
}

static double token_activations(const MaxTextWorkload *work) {
    const ModelShape *model = work->model;
    const ExpertShape *experts = &model->experts;
    if (!experts->routed)
        return (double)layer_activations(model, false, false);
    return (double)(attention_activations(model, false) + 6 * experts->shared_ffn) +
           expert_slots(work) * (double)(4 * model->hidden + 6 * experts->ffn);
}

Memory maxtext_memory(const MaxTextWorkload *work) {
    const ModelShape *model = work->model;
    const int64_t dense = dense_layer_count(model);
    const double weights = work->weight_bytes * (double)model_parameters(model) / work->weight_shards;
    const double saved =
        2 * work->tokens *
        ((double)dense * kept_numbers(work, false) + (double)(model->layers - dense) * kept_numbers(work, true));
    const LayerWeights layer = layer_weights(model);
    const double gathered = model->experts.routed
                                ? (double)layer.expert + (double)layer.routed / (double)work->expert_shards
                                : (double)layer.dense;
    const double working =
        work->tokens * larger(4 * (double)model->vocabulary, BACKWARD_FACTOR * token_activations(work));
    /* The weights and Adam's two moments are always there, and the gradients at the peak. */
    return (Memory){.bound_gib = (3 * weights + SAVED_SHARE_IN_BOUND * saved) / GIB,
                    .estimate_gib = work->tokens > 0 ? (4 * weights + saved + 4 * gathered + working) / GIB : 0};
}
