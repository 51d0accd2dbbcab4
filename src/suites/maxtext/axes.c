#include "suites/maxtext/axes.h"

#include "base/number.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/text.h"

#define AXIS_NAME(name, ...) #name,
#define AXIS_LETTER(name, key, letter) letter,

static const char *const NAMES[] = {AXIS_ROWS(AXIS_NAME)};
static const char LETTERS[] = {AXIS_ROWS(AXIS_LETTER) '\0'};

/* clang-format off */
static const Preset PRESETS[] = {
    /* batch, length, vocab and heads, embed_vocab, q_lora and kv_lora, embed_attn, exp, mlp_moe, embed_moe, embed_router,
     * mlp, embed */
    {"", LETTERS,
     .rules = {"DSFGX", "QCU", "TQA", "FGCUX", "FGCUX/FCUX", "FGCUX", "X", "GTQA", "FGCU/FCU", "FGCU/FCU", "GTQA",
               "FGCUX/FCUX"}},
    {"fsdp-as-dp-for-attn", "DFGX", .recent = true,
     .rules = {"DFGX",  NULL, NULL, "FG",   "X",   "X",    "X",  "G",  "F", NULL, "G",  "FG/F"}},
    {"fsdp-as-dp-for-attn-rf", "DFGX", .recent = true, .refines = "fsdp-as-dp-for-attn",
     .rules = {"DFGX",  NULL, NULL, "FG",   "X",   "X",    "X",  "G",  "F", "F",  "G",  "FG/F"}},
    {"ep-as-dp", "DFGX",
     .rules = {"DFGX",  NULL, NULL, "FG",   "F",   "FG/F", "X",  "G",  "F", "F",  "G",  "FG/F"}},
    {"ep-as-cp", "DSFX",
     .rules = {"DSF",   "X",  NULL, "FX",   "F",   "FX",   "X",  NULL, "F", "F",  NULL, "FX"}},
    {"cp-as-ep", "DSFCX",
     .rules = {"DSFX",  "C",  NULL, "FCX",  "FCX", "FCX",  "CX", NULL, "F", "F",  NULL, "FCX"}},
    {"shard-exp-on-fsdp", "DSFGCX",
     .rules = {"DSFGX", "C",  NULL, "FGCX", "FGX", "FCX",  "XF", "G",  "C", "C",  "G",  "FCX"}},
    {"pipeline-large-moe", "DSFCTX",
     .rules = {"DSFX",  "C",  "T",  "FX",   "F",   "FX",   "X",  "T",  "F", "F",  "T",  "FX"}},
    {"pure-fsdp", "F",
     .rules = {"F",     NULL, NULL, "F",    "F",   "F",    NULL, NULL, "F", "F",  NULL, "F"}},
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
    return strchr(preset->axes, LETTERS[axis]);
}

/* The first of `rules` whose axes no other dimension holds; they are then added to `taken`. */
static Sharding first_free_rule(const char *rules, unsigned *taken) {
    while (rules && *rules) {
        Sharding sharding = {0};
        unsigned axes = 0;
        for (; *rules && *rules != '/'; rules++) {
            sharding.axes[sharding.count] = (uint8_t)(strchr(LETTERS, *rules) - LETTERS);
            axes |= 1U << sharding.axes[sharding.count++];
        }
        if (!(axes & *taken)) {
            *taken |= axes;
            return sharding;
        }
        rules += *rules == '/';
    }
    return (Sharding){0};
}

PartitionSpec spec_by_rules(const Preset *preset, const Logical *dimensions, size_t rank) {
    PartitionSpec spec = {.rank = rank};
    unsigned taken = 0;
    for (Logical logical = BATCH; logical < UNSHARDED; logical++) {
        for (size_t i = 0; i < rank; i++) {
            if (dimensions[i] == logical)
                spec.of[i] = first_free_rule(preset->rules[logical], &taken);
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
