/* Megatron's August format: a combination has a name of the user's, and its batch and precision in its body. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/conversion/sweep.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/migrate.h"

static const Mapping ROOT[] = {
    {"/loss_curve/sample_every", .to = "/loss_curve/sample_every"},
    {"/loss_curve/milestone_steps", .to = "/loss_curve/milestone_steps"},
    {"/loss_curve/max_slope", .to = "/loss_curve/max_slope"},
    {"/loss_curve/enforce", .to = "/loss_curve/enforce"},
    {"/scaling_baseline/tokens_per_sec_total", .to = "/scaling_baseline/tokens_per_sec_total"},
    {"/scaling_baseline/num_nodes", .to = "/scaling_baseline/num_nodes"},
    {"/gpus_per_node", .dropped = NEVER_READ},
    {"/smoke", .dropped = NEVER_READ},
    {"/convergence", .dropped = NEVER_READ},
    {"/checkpoint", .dropped = NEVER_READ},
    {0},
};

static const Mapping MODEL_NAME[] = {
    {"/model_params/model_name", "/train_params/model_name", .needed = "the model, such as llama3.1_8B"},
    {0},
};

/* For a word that it did not know, in that letter case, the old job set TE_FP8=1. Only some scripts read that. */
static const char *precision_used(Migration *migration, const char *written) {
    const JsonNode *model = json_get(migration->old, "model_params");
    const Family *family = family_of_tokenizer(old_text(model, "tokenizer_model", "llama-3"));
    const Precision *known = precision_named(written);
    if (!family || !(family->is_llama || str_equal(family->mark, "qwen2")) ||
        (known && str_equal(known->name, written) && (known->bit & (family->precisions | family->ignored_precisions))))
        return written;
    if (!str_equal(written, "TE_FP8"))
        migration_note(migration, "with the precision %s the old job trained in FP8, and so does the new one",
                       quoted(migration->arena, written));
    return "FP8";
}

static const AugustSweep SWEEP = {"TE_FP8", .precision_used = precision_used};

void megatron_convert_august(Migration *migration) {
    const JsonNode *settings = json_get(migration->old, "config");
    const JsonNode *model = json_get(migration->old, "model_params");
    NewConfig *config = august_add_config(migration, json_string(json_get(model, "model_name")));
    migrate_paths(config, settings);
    august_container(config);
    migrate_variables(config, settings, "/nccl_ib_hca", migration->distributed);
    apply_mappings(config->root, migration->old, MODEL_NAME);
    migrate_training(config, settings, model);
    if (json_get(model, "precision"))
        new_from(new_string(new_at(config->root, "/train_params/precision"),
                            precision_used(migration, old_text(model, "precision", SWEEP.precision))),
                 json_get(model, "precision"));
    apply_mappings(config->root, migration->old, ROOT);
    august_sweep(config, &SWEEP);
}
