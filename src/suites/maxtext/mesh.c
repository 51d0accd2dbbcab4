#include "suites/maxtext/mesh.h"

#include "base/number.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/text.h"

#define AXIS_NAME(name, ...) #name,

static const char *const AXIS_NAMES[] = {AXIS_ROWS(AXIS_NAME)};

/* clang-format off */
#define AXES(...) {.axes = {__VA_ARGS__}, .count = sizeof((uint8_t[]){__VA_ARGS__})}

/* A dimension that a preset does not list is not sharded. */
static const Preset PRESETS[] = {
    {.name = "",
     .mesh = AXES(AXIS_ROWS(AXIS_ID)),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [LENGTH] = {AXES(AXIS_tensor_sequence, AXIS_context, AXIS_context_usp_ulysses)},
         [VOCAB_OR_HEADS] = {AXES(AXIS_tensor, AXIS_tensor_sequence, AXIS_autoregressive)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert)},
         [LORA] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert),
                   AXES(AXIS_fsdp, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert)},
         [EXP] = {AXES(AXIS_expert)},
         [MLP_MOE] = {AXES(AXIS_fsdp_transpose, AXIS_tensor, AXIS_tensor_sequence, AXIS_autoregressive)},
         [EMBED_MOE] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses),
                        AXES(AXIS_fsdp, AXIS_context, AXIS_context_usp_ulysses)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses),
                           AXES(AXIS_fsdp, AXIS_context, AXIS_context_usp_ulysses)},
         [MLP] = {AXES(AXIS_fsdp_transpose, AXIS_tensor, AXIS_tensor_sequence, AXIS_autoregressive)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert),
                    AXES(AXIS_fsdp, AXIS_context, AXIS_context_usp_ulysses, AXIS_expert)},
     }},
    {.name = "fsdp-as-dp-for-attn", .recent = true,
     .mesh = AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose)},
         [LORA] = {AXES(AXIS_expert)},
         [EMBED_ATTN] = {AXES(AXIS_expert)},
         [EXP] = {AXES(AXIS_expert)},
         [MLP_MOE] = {AXES(AXIS_fsdp_transpose)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [MLP] = {AXES(AXIS_fsdp_transpose)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose), AXES(AXIS_fsdp)},
     }},
    {.name = "fsdp-as-dp-for-attn-rf", .recent = true, .refines = "fsdp-as-dp-for-attn",
     .mesh = AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose)},
         [LORA] = {AXES(AXIS_expert)},
         [EMBED_ATTN] = {AXES(AXIS_expert)},
         [EXP] = {AXES(AXIS_expert)},
         [MLP_MOE] = {AXES(AXIS_fsdp_transpose)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [MLP] = {AXES(AXIS_fsdp_transpose)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose), AXES(AXIS_fsdp)},
     }},
    {.name = "ep-as-dp",
     .mesh = AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose)},
         [LORA] = {AXES(AXIS_fsdp)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose), AXES(AXIS_fsdp)},
         [EXP] = {AXES(AXIS_expert)},
         [MLP_MOE] = {AXES(AXIS_fsdp_transpose)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [MLP] = {AXES(AXIS_fsdp_transpose)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose), AXES(AXIS_fsdp)},
     }},
    {.name = "ep-as-cp",
     .mesh = AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_stage, AXIS_fsdp)},
         [LENGTH] = {AXES(AXIS_expert)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_expert)},
         [LORA] = {AXES(AXIS_fsdp)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_expert)},
         [EXP] = {AXES(AXIS_expert)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_expert)},
     }},
    {.name = "cp-as-ep",
     .mesh = AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_context, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_expert)},
         [LENGTH] = {AXES(AXIS_context)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
         [LORA] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
         [EXP] = {AXES(AXIS_context, AXIS_expert)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
     }},
    {.name = "shard-exp-on-fsdp",
     .mesh = AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [LENGTH] = {AXES(AXIS_context)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_context, AXIS_expert)},
         [LORA] = {AXES(AXIS_fsdp, AXIS_fsdp_transpose, AXIS_expert)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
         [EXP] = {AXES(AXIS_expert, AXIS_fsdp)},
         [MLP_MOE] = {AXES(AXIS_fsdp_transpose)},
         [EMBED_MOE] = {AXES(AXIS_context)},
         [EMBED_ROUTER] = {AXES(AXIS_context)},
         [MLP] = {AXES(AXIS_fsdp_transpose)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_context, AXIS_expert)},
     }},
    {.name = "pipeline-large-moe",
     .mesh = AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_context, AXIS_tensor, AXIS_expert),
     .rules = {
         [BATCH] = {AXES(AXIS_data, AXIS_stage, AXIS_fsdp, AXIS_expert)},
         [LENGTH] = {AXES(AXIS_context)},
         [VOCAB_OR_HEADS] = {AXES(AXIS_tensor)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp, AXIS_expert)},
         [LORA] = {AXES(AXIS_fsdp)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp, AXIS_expert)},
         [EXP] = {AXES(AXIS_expert)},
         [MLP_MOE] = {AXES(AXIS_tensor)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [MLP] = {AXES(AXIS_tensor)},
         [EMBED] = {AXES(AXIS_fsdp, AXIS_expert)},
     }},
    {.name = "pure-fsdp",
     .mesh = AXES(AXIS_fsdp),
     .rules = {
         [BATCH] = {AXES(AXIS_fsdp)},
         [EMBED_VOCAB] = {AXES(AXIS_fsdp)},
         [LORA] = {AXES(AXIS_fsdp)},
         [EMBED_ATTN] = {AXES(AXIS_fsdp)},
         [EMBED_MOE] = {AXES(AXIS_fsdp)},
         [EMBED_ROUTER] = {AXES(AXIS_fsdp)},
         [EMBED] = {AXES(AXIS_fsdp)},
     }},
};
/* clang-format on */

const char *axis_name(size_t axis) {
    return AXIS_NAMES[axis];
}

const Preset *preset_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++) {
        if (str_equal(name, PRESETS[i].name))
            return &PRESETS[i];
    }
    return NULL;
}

const char *preset_nearest(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 1; i < COUNT_OF(PRESETS); i++)
        suggestion_offer(&suggestion, PRESETS[i].name);
    return suggestion.best;
}

/* The first of `rules` whose axes no other dimension holds; they are then added to `taken`. */
static Sharding first_free_rule(const Sharding *rules, size_t count, unsigned *taken) {
    for (const Sharding *rule = rules; rule < rules + count; rule++) {
        unsigned axes = 0;
        for (size_t i = 0; i < rule->count; i++)
            axes |= 1U << rule->axes[i];
        if (!(axes & *taken)) {
            *taken |= axes;
            return *rule;
        }
    }
    return (Sharding){0};
}

PartitionSpec spec_by_rules(const Preset *preset, const Logical *dimensions, size_t rank) {
    PartitionSpec spec = {.rank = rank};
    unsigned taken = 0, present = 0;
    for (size_t i = 0; i < rank; i++)
        present |= dimensions[i] == UNSHARDED ? 0 : 1U << dimensions[i];
    for (; present; present &= present - 1) {
        const Logical logical = (Logical)__builtin_ctz(present); /* the earliest rule that is left */
        for (size_t i = 0; i < rank; i++) {
            if (dimensions[i] == logical)
                spec.of[i] = first_free_rule(preset->rules[logical], COUNT_OF(preset->rules[logical]), &taken);
        }
    }
    return spec;
}

PartitionSpec spec_on_mesh(PartitionSpec spec, const int64_t *sizes) {
    for (Sharding *sharding = spec.of; sharding < spec.of + spec.rank; sharding++) {
        const Sharding all = *sharding;
        sharding->count = 0;
        for (size_t i = 0; i < all.count; i++) {
            if (sizes[all.axes[i]] > 1)
                sharding->axes[sharding->count++] = all.axes[i];
        }
    }
    return spec;
}

static int64_t sharding_ways(const Sharding *sharding, const int64_t *sizes) {
    int64_t ways = 1;
    for (size_t i = 0; i < sharding->count; i++)
        ways = saturating_product(ways, sizes[sharding->axes[i]] ? sizes[sharding->axes[i]] : 1);
    return ways;
}

static bool sharding_uses(const Sharding *sharding, size_t axis) {
    return memchr(sharding->axes, (int)axis, sharding->count);
}

bool preset_has_axis(const Preset *preset, size_t axis) {
    return sharding_uses(&preset->mesh, axis);
}

const char *sharding_text(Arena *arena, const Sharding *sharding, const int64_t *sizes) {
    Text text = text_new(arena);
    for (size_t i = 0; i < sharding->count; i++)
        text_printf(&text, "%s%s %lld", i ? " x " : "", AXIS_NAMES[sharding->axes[i]],
                    (long long)sizes[sharding->axes[i]]);
    return text_string(&text);
}

bool specs_equal(const PartitionSpec *a, const PartitionSpec *b) {
    for (size_t i = 0; i < a->rank; i++) {
        if (a->of[i].count != b->of[i].count || memcmp(a->of[i].axes, b->of[i].axes, a->of[i].count) != 0)
            return false;
    }
    return true;
}

const char *sizes_text(Arena *arena, const int64_t sizes[AXIS_COUNT], const char *if_none) {
    Text text = text_new(arena);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (sizes[axis] > 1 || sizes[axis] == FILL)
            text_printf(&text, "%s%s %lld", text.size ? " x " : "", AXIS_NAMES[axis], (long long)sizes[axis]);
    }
    return text.size ? text_string(&text) : if_none;
}

/* The models, and their weights. */

enum { V4_OUTPUT_GROUPS = 8, V4_OUTPUT_RANK = 1024 };

static const MaxTextModel MODELS[] = {
    {"llama2-7b", &MODEL_SHAPES[MODEL_LLAMA2_7B], WEIGHTS_UNKNOWN},
    {"llama2-13b", &MODEL_SHAPES[MODEL_LLAMA2_13B], WEIGHTS_UNKNOWN},
    {"llama2-70b", &MODEL_SHAPES[MODEL_LLAMA2_70B], WEIGHTS_UNKNOWN},
    {"llama3-8b", &MODEL_SHAPES[MODEL_LLAMA3_8B], WEIGHTS_UNKNOWN},
    {"llama3-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_UNKNOWN},
    {"llama3.1-8b", &MODEL_SHAPES[MODEL_LLAMA3_8B], WEIGHTS_LLAMA},
    {"llama3.1-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_LLAMA},
    {"llama3.1-405b", &MODEL_SHAPES[MODEL_LLAMA3_405B], WEIGHTS_LLAMA},
    {"llama3.3-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_LLAMA},
    {"qwen3-14b", &MODEL_SHAPES[MODEL_QWEN3_14B], WEIGHTS_UNKNOWN},
    {"qwen3-32b", &MODEL_SHAPES[MODEL_QWEN3_32B], WEIGHTS_UNKNOWN},
    {"qwen3-30b-a3b", &MODEL_SHAPES[MODEL_QWEN3_30B_A3B], WEIGHTS_UNKNOWN},
    {"mixtral-8x7b", &MODEL_SHAPES[MODEL_MIXTRAL_8X7B], WEIGHTS_UNKNOWN},
    {"mixtral-8x22b", &MODEL_SHAPES[MODEL_MIXTRAL_8X22B], WEIGHTS_UNKNOWN},
    {"deepseek2-16b", &MODEL_SHAPES[MODEL_DEEPSEEK_V2_LITE], WEIGHTS_DEEPSEEK},
    {"deepseek3-671b", &MODEL_SHAPES[MODEL_DEEPSEEK_V3], WEIGHTS_DEEPSEEK},
    {"deepseek4-284b", &MODEL_SHAPES[MODEL_DEEPSEEK_V4], WEIGHTS_DEEPSEEK4},
};

int64_t maxtext_model_setting(const MaxTextModel *model, size_t key) {
    const ModelShape *shape = model->shape;
    const int64_t settings[SHAPE_COUNT] = {
        [SHAPE_base_emb_dim] = shape->hidden,        [SHAPE_base_num_query_heads] = shape->heads,
        [SHAPE_base_num_kv_heads] = shape->kv_heads, [SHAPE_base_mlp_dim] = shape->ffn,
        [SHAPE_vocab_size] = shape->vocabulary,      [SHAPE_base_num_decoder_layers] = shape->layers,
        [SHAPE_num_experts] = shape->experts.routed, [SHAPE_base_moe_mlp_dim] = shape->experts.ffn,
    };
    return settings[key];
}

const MaxTextModel *maxtext_model_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(MODELS); i++) {
        if (str_equal(name, MODELS[i].name))
            return &MODELS[i];
    }
    return NULL;
}

bool shard_shape(const Weight *weight, const int64_t *sizes, int64_t shard[MAX_DIMENSIONS]) {
    for (size_t i = 0; i < weight->spec.rank; i++) {
        const int64_t ways = sharding_ways(&weight->spec.of[i], sizes);
        if (weight->shape[i] % ways != 0)
            return false;
        shard[i] = weight->shape[i] / ways;
    }
    return true;
}

typedef struct {
    const char *name;
    bool exists; /* in the model at hand */
    int64_t sizes[MAX_DIMENSIONS];
    Logical dimensions[MAX_DIMENSIONS];
} WeightRow;

static Weight weight_of(const WeightRow *row, const Preset *preset) {
    Weight weight = {.name = row->name,
                     .spec = spec_by_rules(preset, row->dimensions, row->sizes[2] ? 3 : 2),
                     .is_router = row->dimensions[0] == EMBED_ROUTER};
    memcpy(weight.shape, row->sizes, sizeof weight.shape);
    return weight;
}

size_t model_weights(const MaxTextModel *model, const Preset *preset, Weight weights[MAX_WEIGHTS]) {
    const ModelShape *shape = model->shape;
    const bool llama = model->weights == WEIGHTS_LLAMA, latent = model->weights == WEIGHTS_DEEPSEEK;
    const bool v4 = model->weights == WEIGHTS_DEEPSEEK4;
    const int64_t hidden = shape->hidden, heads = shape->heads, head_size = shape->head_size;
    const int64_t query_size = head_size + (latent ? LATENT_ROTARY_SIZE : 0), query_rank = shape->query_rank;
    const int64_t experts = shape->experts.routed, expert_ffn = shape->experts.ffn;
    const WeightRow rows[] = {
        {"embedding", true, {shape->vocabulary, hidden}, {VOCAB_OR_HEADS, EMBED_VOCAB}},
        {"query", query_rank == 0, {hidden, heads, query_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"key", llama, {hidden, shape->kv_heads, head_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"wq_a", query_rank > 0, {hidden, query_rank}, {EMBED_ATTN, v4 ? LORA : UNSHARDED}},
        {"wq_b", query_rank > 0, {query_rank, heads, query_size}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
        {"wkv_a", latent, {hidden, LATENT_KV_RANK + LATENT_ROTARY_SIZE}, {EMBED_ATTN, UNSHARDED}},
        {"wkv_b", latent, {LATENT_KV_RANK, heads, 2 * head_size}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
        {"wkv", v4, {hidden, shape->kv_heads, head_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"o_a",
         v4,
         {V4_OUTPUT_GROUPS, heads * head_size / V4_OUTPUT_GROUPS, V4_OUTPUT_RANK},
         {UNSHARDED, VOCAB_OR_HEADS, UNSHARDED}},
        {"o_b", v4, {(int64_t)V4_OUTPUT_GROUPS * V4_OUTPUT_RANK, hidden}, {UNSHARDED, EMBED_ATTN}},
        {"out", !v4, {heads, head_size, hidden}, {VOCAB_OR_HEADS, UNSHARDED, EMBED_ATTN}},
        {"mlp_wi", shape->ffn > 0, {hidden, shape->ffn}, {EMBED, MLP}},
        {"mlp_wo", shape->ffn > 0, {shape->ffn, hidden}, {MLP, EMBED}},
        {"router", experts > 0, {hidden, experts}, {EMBED_ROUTER, UNSHARDED}},
        {"experts_wi", experts > 0, {experts, hidden, expert_ffn}, {EXP, EMBED_MOE, MLP_MOE}},
        {"experts_wo", experts > 0, {experts, expert_ffn, hidden}, {EXP, MLP_MOE, EMBED_MOE}},
    };
    _Static_assert(COUNT_OF(rows) == MAX_WEIGHTS, "a model may have every weight");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].exists)
            weights[count++] = weight_of(&rows[i], preset);
    }
    return count;
}

/* From the parallelism settings to a mesh. */

static bool is_valid_size(const Value *size) {
    return size->state == VALUE_ABSENT || (usable(size) && (size->integer >= 1 || size->integer == FILL));
}

static bool is_set(const Value *value) {
    return value->state != VALUE_ABSENT;
}

static bool is_other_than(const Value *value, double number) {
    return is_set(value) && (!usable(value) || value->number != number);
}

static const Value *why_no_mesh(const MaxTextSettings *settings) {
    if (settings->self->state == VALUE_FAULTY)
        return settings->self;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (!is_valid_size(settings->ici[axis]) || !is_valid_size(settings->dcn[axis]))
            return is_valid_size(settings->ici[axis]) ? settings->dcn[axis] : settings->ici[axis];
    }
    if (is_other_than(settings->ici_sequence_parallelism, 1))
        return settings->ici_sequence_parallelism;
    if (is_other_than(settings->dcn_sequence_parallelism, 1))
        return settings->dcn_sequence_parallelism;
    if (is_other_than(settings->num_slices, FILL))
        return settings->num_slices;
    if (is_set(settings->mesh_axes))
        return settings->mesh_axes;
    const Value *preset = settings->custom_mesh_and_rule;
    return preset->state == VALUE_FAULTY || !preset_named(preset->text) ? preset : NULL;
}

static SizeList size_list(const Preset *preset, const Value *const *values, size_t filled_by_default) {
    SizeList list = {.product = 1};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (!preset_has_axis(preset, axis))
            continue;
        const int64_t size = list.sizes[axis] = usable(values[axis])        ? values[axis]->integer
                                                : axis == filled_by_default ? FILL
                                                                            : 1;
        if (size != FILL)
            list.product = saturating_product(list.product, size);
        else if (list.fills++ < COUNT_OF(list.filled))
            list.filled[list.fills - 1] = axis;
    }
    return list;
}

static const Value *why_no_weights(const MaxTextSettings *settings, const Layout *layout) {
    const Value *const switches[] = {settings->shard_exp_on_fsdp, settings->use_2d_fsdp_sharding,
                                     settings->use_batch_split_schedule};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (is_set(switches[i]) && !is_off(switches[i]))
            return switches[i];
    }
    if (is_set(settings->logical_axis_rules))
        return settings->logical_axis_rules;
    if (is_other_than(settings->global_parameter_scale, 1))
        return settings->global_parameter_scale;
    const size_t axis = AXIS_context_autoregressive;
    const int64_t inside = layout->ici.sizes[axis];
    if (inside > 1 || (inside == FILL && layout->ici.product < layout->gpus_per_node))
        return settings->ici[axis];
    if (layout->dcn.sizes[axis] > 1 || layout->dcn.sizes[axis] == FILL)
        return settings->dcn[axis];
    const MaxTextModel *model = maxtext_model_named(value_string(settings->model_name));
    return model && model->weights != WEIGHTS_UNKNOWN ? NULL : settings->model_name;
}

Layout layout_of(const MaxTextSettings *settings, int64_t gpus_per_node) {
    Layout layout = {.gpus_per_node = gpus_per_node, .unknown = why_no_mesh(settings)};
    if (layout.unknown || !gpus_per_node)
        return layout;
    layout.preset = preset_named(settings->custom_mesh_and_rule->text);
    layout.ici = size_list(layout.preset, settings->ici, AXIS_fsdp);
    layout.dcn = size_list(layout.preset, settings->dcn, AXIS_data);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        layout.spans_nodes |= value_integer(settings->dcn[axis]) > 1;
    layout.unknown = why_no_weights(settings, &layout);
    layout.model = layout.unknown ? NULL : maxtext_model_named(settings->model_name->text);
    return layout;
}

bool sizes_make(const SizeList *list, int64_t total) {
    return list->fills == 0 ? list->product == total : list->fills == 1 && total % list->product == 0;
}

int64_t size_in(const SizeList *list, size_t axis, int64_t total) {
    return list->sizes[axis] == FILL ? total / list->product : list->sizes[axis];
}

bool layout_sizes(const Layout *layout, int64_t nodes, int64_t sizes[AXIS_COUNT]) {
    /* On one node MaxText never reads the DCN list, so two -1 in it do no harm. */
    if (!layout->preset || !sizes_make(&layout->ici, layout->gpus_per_node) ||
        !(nodes == 1 ? layout->dcn.product == 1 : sizes_make(&layout->dcn, nodes)))
        return false;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        sizes[axis] =
            saturating_product(size_in(&layout->ici, axis, layout->gpus_per_node), size_in(&layout->dcn, axis, nodes));
    return true;
}

static size_t layout_weights(const Layout *layout, Weight weights[MAX_WEIGHTS]) {
    return layout->model ? model_weights(layout->model, layout->preset, weights) : 0;
}

static Remainder remainder_among(const Weight *weights, size_t count, const int64_t *sizes) {
    for (const Weight *weight = weights; weight < weights + count; weight++) {
        for (size_t i = 0; i < weight->spec.rank; i++) {
            const int64_t ways = sharding_ways(&weight->spec.of[i], sizes);
            if (weight->shape[i] % ways != 0)
                return (Remainder){*weight, i, ways};
        }
    }
    return (Remainder){0};
}

Remainder first_remainder(const Layout *layout, const int64_t *sizes) {
    Weight weights[MAX_WEIGHTS];
    const size_t count = layout_weights(layout, weights);
    return remainder_among(weights, count, sizes);
}

/* Which axes a dimension takes does not depend on their sizes, so the axis that grows with the nodes can grow by any
 * common divisor of the shards that it cuts. */
NodeRange layout_node_range(const Layout *layout) {
    int64_t sizes[AXIS_COUNT];
    Weight weights[MAX_WEIGHTS];
    const size_t count = layout_weights(layout, weights);
    if (!layout_sizes(layout, layout->dcn.product, sizes) || remainder_among(weights, count, sizes).ways)
        return (NodeRange){0};
    NodeRange range = {layout->dcn.product, layout->dcn.fills != 1, layout->spans_nodes};
    if (range.room)
        return range;
    for (const Weight *weight = weights; weight < weights + count; weight++) {
        for (size_t i = 0; i < weight->spec.rank; i++) {
            if (sharding_uses(&weight->spec.of[i], layout->dcn.filled[0]))
                range.room =
                    greatest_common_divisor(range.room, weight->shape[i] / sharding_ways(&weight->spec.of[i], sizes));
        }
    }
    return range;
}

bool node_range_has(NodeRange range, int64_t nodes) {
    return range.least && !(nodes == 1 && range.not_on_one) && nodes % range.least == 0 &&
           range.room % (nodes / range.least) == 0;
}

bool eval_is_on(const MaxTextSettings *settings) {
    return value_integer(settings->eval_interval) > 0;
}

bool eval_reshard(const MaxTextSettings *settings, const Layout *layout, const int64_t *sizes, PartitionSpec *from,
                  PartitionSpec *to) {
    static const Logical batch[] = {BATCH, LENGTH};
    const Value *named = settings->custom_mesh_and_rule_for_eval;
    const Preset *rules = named->text[0]                         ? preset_named(named->text)
                          : is_set(settings->logical_axis_rules) ? NULL
                                                                 : layout->preset;
    if (!is_on(settings->warm_eval_input_reshard_before_run_start) || !eval_is_on(settings) || !rules)
        return false;
    *from = (PartitionSpec){.rank = COUNT_OF(batch)};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++)
        from->of[0].axes[from->of[0].count++] = (uint8_t)axis;
    *from = spec_on_mesh(*from, sizes);
    *to = spec_on_mesh(spec_by_rules(rules, batch, COUNT_OF(batch)), sizes);
    return true;
}
