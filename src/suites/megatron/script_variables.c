#include "suites/megatron/script_variables.h"

#include "base/number.h"
#include "base/str.h"
#include "training/container/shell.h"

static const char NAMES[SCRIPT_VARIABLE_COUNT][24] = {
    [VARIABLE_HIP_VISIBLE_DEVICES] = "HIP_VISIBLE_DEVICES",
    [VARIABLE_ROCR_VISIBLE_DEVICES] = "ROCR_VISIBLE_DEVICES",
    [VARIABLE_CP] = "CP",
    [VARIABLE_CP_SIZE] = "CP_SIZE",
    [VARIABLE_EP] = "EP",
    [VARIABLE_EP_SIZE] = "EP_SIZE",
    [VARIABLE_SEQ_LEN] = "SEQ_LEN",
    [VARIABLE_NUM_LAYERS] = "NUM_LAYERS",
    [VARIABLE_NUM_EXPERTS] = "NUM_EXPERTS",
    [VARIABLE_MAX_POSITION_EMBEDDINGS] = "MAX_POSITION_EMBEDDINGS",
    [VARIABLE_SEQ_PARALLEL] = "SEQ_PARALLEL",
    [VARIABLE_SP] = "SP",
    [VARIABLE_PP_LAYOUT] = "PP_LAYOUT",
    [VARIABLE_AC] = "AC",
    [VARIABLE_RECOMPUTE_METHOD] = "RECOMPUTE_METHOD",
    [VARIABLE_RECOMPUTE_NUM_LAYERS] = "RECOMPUTE_NUM_LAYERS",
    [VARIABLE_LR_WARMUP_ITERS] = "LR_WARMUP_ITERS",
    [VARIABLE_LR_DECAY_ITERS] = "LR_DECAY_ITERS",
    [VARIABLE_CKPT_FORMAT] = "CKPT_FORMAT",
};

static int64_t count_entries(const char *list) {
    int64_t count = 0;
    for (const char *c = list; *c; c++)
        count += *c != ',' && (c == list || c[-1] == ',');
    return count <= MAX_GPUS_PER_NODE ? count : 0;
}

static ScriptVariable read_variable(Arena *arena, const Value *value, size_t id) {
    const char *text = shell_value(arena, value);
    if (text && !text[0])
        return (ScriptVariable){0};
    int64_t count = 0;
    if (text && id <= VARIABLE_ROCR_VISIBLE_DEVICES)
        count = count_entries(text);
    else if (text && !parse_count(text, &count))
        count = 0;
    return (ScriptVariable){value, text, count};
}

void read_script_variables(Arena *arena, const Value *env, ScriptVariable variables[SCRIPT_VARIABLE_COUNT]) {
    VALUE_EACH (member, env) {
        for (size_t id = 0; member->node && id < SCRIPT_VARIABLE_COUNT; id++) {
            if (member->key[0] == NAMES[id][0] && str_equal(member->key, NAMES[id]))
                variables[id] = read_variable(arena, member, id);
        }
    }
}
