#include "suites/megatron/log_trainers.h"

#include "config/recognition.h"
#include "suites/megatron/log_grammar.h"

static const char *const STEP_TEXTS[] = {"elapsed time per iteration (ms)", "| consumed samples:", "| lm loss:", NULL};
static const char *const END_TEXTS[] = {"[after training is done]", "torchrun finished successfully", NULL};

static const char *const GPUS[] = {"using world size:", " world_size ..", "][rank-", NULL};
static const char *const BATCH[] = {"| global batch size:", NULL};
static const char *const SEQUENCE[] = {" seq_length ..", NULL};

#define SHARED                                                                                                         \
    .step_texts = STEP_TEXTS, .end_texts = END_TEXTS, .steps_state_total = true,                                       \
    .labels = {[FACT_GPUS] = GPUS, [FACT_GLOBAL_BATCH] = BATCH, [FACT_SEQUENCE] = SEQUENCE}

const Trainer MEGATRON_TRAINERS[] = {
    {.name = "megatron-lm",
     .title = "Megatron-LM",
     .grammar = &MEGATRON_LM_GRAMMAR,
     .folder = "megatron-logs/",
     SHARED,
     .own_texts = STRINGS("using world size:", "pretrain_gpt.py", "megatron/training/", "megatron/core/",
                          "initialize megatron", "[after training is done]", "mem usages:", "tokens/GPU/s:")},
    {.name = "primus",
     .title = "Primus",
     .grammar = &PRIMUS_GRAMMAR,
     .folder = "primus-logs/",
     SHARED,
     .wraps_another = true,
     .own_texts = STRINGS("][rank-", "primus launcher", "primus/cli/", "primus/modules/", "primus/backends/",
                          "torchrun finished successfully", "(tokens/s/GPU)", "tokens/s/GPU inst", "hip mem usage",
                          "rocm mem usage")},
};
