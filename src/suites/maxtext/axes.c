#include "suites/maxtext/axes.h"

#include "base/number.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/text.h"

#define AXIS_NAME(name, ...) #name,

static const char *const NAMES[] = {AXIS_ROWS(AXIS_NAME)};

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
    return NAMES[axis];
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

bool preset_has_axis(const Preset *preset, size_t axis) {
    return sharding_uses(&preset->mesh, axis);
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

int64_t sharding_ways(const Sharding *sharding, const int64_t *sizes) {
    int64_t ways = 1;
    for (size_t i = 0; i < sharding->count; i++)
        ways = saturating_product(ways, sizes[sharding->axes[i]] ? sizes[sharding->axes[i]] : 1);
    return ways;
}

bool sharding_uses(const Sharding *sharding, size_t axis) {
    return memchr(sharding->axes, (int)axis, sharding->count);
}

const char *sharding_text(Arena *arena, const Sharding *sharding, const int64_t *sizes) {
    Text text = text_new(arena);
    for (size_t i = 0; i < sharding->count; i++)
        text_printf(&text, "%s%s %lld", i ? " x " : "", NAMES[sharding->axes[i]], (long long)sizes[sharding->axes[i]]);
    return text_string(&text);
}

bool specs_equal(const PartitionSpec *a, const PartitionSpec *b) {
    for (size_t i = 0; i < a->rank; i++) {
        if (a->of[i].count != b->of[i].count || memcmp(a->of[i].axes, b->of[i].axes, a->of[i].count) != 0)
            return false;
    }
    return true;
}
