/* Megatron's keys in a TorchTitan config. Their values mean other things, so they are never renamed. */
#include "suites/torchtitan/torchtitan.h"

static const struct {
    char foreign[24], own[28];
} KEYS[] = {
    {"tensor_parallelism", "tensor_parallel_degree"},
    {"pipeline_parallelism", "pipeline_parallel_degree"},
    {"fsdp", "data_parallel_shard_degree"},
    {"recompute", "activation_checkpointing"},
};

bool titan_report_foreign_key(Diag *diag, const Value *object, const JsonNode *member) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (!str_equal(member->key, KEYS[i].foreign))
            continue;
        Finding *finding =
            diag_error(diag, &RULE_UNKNOWN_KEY, json_key_place(diag->arena, member),
                       "\"%s\" is Megatron's key; CVS would ignore it in a TorchTitan config", member->key);
        if (json_get(object->node, KEYS[i].own))
            finding_help(finding, "delete it: \"%s\" sets this here", KEYS[i].own);
        else
            finding_help(finding_assumed(finding), "did you mean \"%s\"? It takes %s", KEYS[i].own,
                         field_advice(diag->arena, field_named(object->field, KEYS[i].own)));
        return true;
    }
    return false;
}

/* The user did not mean the default, so nothing more is concluded from it. */
void titan_forget_foreign_settings(const Config *config, const Value *object, TitanParams *params) {
    for (size_t i = 0; given(object) && !config->diag->assume_nothing && i < COUNT_OF(KEYS); i++) {
        if (!json_get(object->node, KEYS[i].foreign) || json_get(object->node, KEYS[i].own))
            continue;
        const Field *field = field_named(object->field, KEYS[i].own);
        Value *unknown = schema_value(config->arena, field, object, "");
        unknown->state = VALUE_FAULTY;
        *(const Value **)((char *)params + field->offset) = unknown;
    }
}
