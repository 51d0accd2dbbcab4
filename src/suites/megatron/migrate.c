/* Converts Megatron's older formats, as CVS dddd9143 reads them. */
#include "suites/megatron/migrate.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/cluster.h"
#include "suites/conversion/shared.h"
#include "suites/conversion/sweep.h"
#include "suites/megatron/megatron_lm.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/sweep.h"

/* The block `config`, which both formats have. Each fallback is the old job's default. */

#define INTERFACE "a network interface of the nodes, as `ip link` names it"

static const Mapping SINGLE_VARIABLES[] = {
    {"/nccl_socket_ifname", "/NCCL_SOCKET_IFNAME", .needed = INTERFACE},
    {"/gloo_socket_ifname", "/GLOO_SOCKET_IFNAME", .needed = INTERFACE},
    {"/master_address", .dropped = ONLY_DISTRIBUTED},
    {"/nccl_ib_hca", .dropped = ONLY_DISTRIBUTED},
    {"/nccl_ib_hca_list", .dropped = ONLY_DISTRIBUTED},
    {"/nic_type", .dropped = ONLY_DISTRIBUTED},
    {"/hca_id_pattern", .dropped = ONLY_DISTRIBUTED},
    {0},
};

static const Mapping DISTRIBUTED_VARIABLES[] = {
    /* master_address's default was the loopback address, on which nodes cannot meet. */
    {"/master_address", "/MASTER_ADDR", .needed = "the address of the cluster file's first host"},
    {"/nccl_socket_ifname", "/NCCL_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {"/gloo_socket_ifname", "/GLOO_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {"/nic_type", "/nic_type", .fallback = "\"thor2\""},
    {"/nccl_ib_hca", .dropped = "in this format nccl_ib_hca_list chose the devices"},
    {"/nccl_ib_hca_list", .dropped = "in this format nccl_ib_hca chose the devices"},
    {0},
};

static const Mapping VARIABLES[] = {
    {"/nccl_ib_gid_index", "/NCCL_IB_GID_INDEX", "\"3\"", .as_string = true},
    {"/nccl_debug", "/NCCL_DEBUG", .fallback = "\"ERROR\""},
    {0},
};

static const Mapping MODEL[] = {
    {"/tokenizer_model", "/tokenizer_model", .fallback = "\"meta-llama/Llama-3.1-70B\""},
    {"/model_size", "/model_size", "\"70\"", .as_string = true},
    {"/sequence_length", "/sequence_length", "\"8192\"", .as_string = true},
    {"/recompute", "/recompute", "\"0\"", .as_string = true},
    {"/fsdp", "/fsdp", "\"0\"", .as_string = true},
    {"/tensor_parallelism", "/tensor_parallelism", "\"1\"", .as_string = true},
    {"/pipeline_parallelism", "/pipeline_parallelism", "\"1\"", .as_string = true},
    {0},
};

static const Mapping TRAINING[] = {
    {"/training_iterations", "/train_params/training_iterations", "\"10\"", .as_string = true},
    {"/verify_network_errors", "/verify_network_errors", "\"False\"", .as_string = true},
    {"/nnodes", .dropped = "the cluster file now gives the node count"},
    {"/distributed_training", .dropped = "the file's name now tells the mode"},
    {"/mock_data", .dropped = "CVS never read it, and always trains on mock data"},
    {"/dataset_source", .dropped = "CVS never read it, and always trains on mock data"},
    {"/training_scripts", .dropped = "CVS now picks the script itself, by tokenizer_model"},
    {0},
};

static const char *const SCRIPTS[] = {"examples/llama/train_llama3.sh",
                                      "examples/llama/train_llama2.sh",
                                      "examples/deepseek_v2/train_deepseekv2.sh",
                                      "examples/mixtral/train_mixtral_moe.sh",
                                      "examples/qwen3/train_qwen3.sh",
                                      "examples/qwen2/train_qwen2.sh",
                                      NULL};

static void migrate_single_variables(NewValue *env, const JsonNode *settings) {
    const JsonNode *master = json_get(settings, "master_address");
    if (json_string(master) && is_loopback(master->text))
        carry(new_member(env, "MASTER_ADDR"), master);
    else
        new_string(new_member(env, "MASTER_ADDR"), "127.0.0.1");
    apply_mappings(env, settings, SINGLE_VARIABLES);
    if (json_get(settings, "nccl_socket_ifname") || json_get(settings, "gloo_socket_ifname"))
        migration_note(env->migration, "a single job ignored the interface names, and now gets them: check that "
                                       "NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME exist on the node");
}

/* `devices` points to the key that gave NCCL_IB_HCA. */
static void migrate_variables(NewConfig *config, const JsonNode *settings, const char *devices, bool distributed) {
    const Mapping device_rows[] = {
        {devices, "/NCCL_IB_HCA",
         .fallback = "\"bnxt_re0,bnxt_re1,bnxt_re2,bnxt_re3,bnxt_re4,bnxt_re5,bnxt_re6,bnxt_re7\""},
        {0},
    };
    NewValue *env = new_at(config->root, "/container/env");
    if (distributed) {
        apply_mappings(env, settings, DISTRIBUTED_VARIABLES);
        apply_mappings(env, settings, device_rows);
        carry_unless_default(env, json_get(settings, "hca_id_pattern"), "bnxt_|rocep");
    } else {
        migrate_single_variables(env, settings);
    }
    apply_mappings(env, settings, VARIABLES);
    carry_unless_default(env, json_get(settings, "megatron_root"), "/workspace/Megatron-LM");
}

static void migrate_training(NewConfig *config, const JsonNode *settings, const JsonNode *model) {
    Migration *migration = config->root->migration;
    apply_mappings(new_member(config->root, "train_params"), model, MODEL);
    apply_mappings(config->root, settings, TRAINING);
    JSON_EACH (script, json_get(settings, "training_scripts")) {
        if (!json_is_comment(script) && !str_listed(script->text, SCRIPTS))
            migration_note(migration, "training_scripts names a script of your own, which CVS can no longer run");
    }
    const char *image = new_at(config->root, "/container/image")->json;
    if (image && str_contains_any_case(image, "primus"))
        migration_note(migration, "the old job ran Megatron-LM's scripts; with primus in the image's name, CVS now "
                                  "runs Primus");
}

/* The August format: a combination has a name of the user's, and its batch and precision in its body. */

static const Mapping AUGUST_ROOT[] = {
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
static const char *august_precision(Migration *migration, const char *written) {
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

static const AugustSweep AUGUST_SWEEP = {"TE_FP8", .precision_used = august_precision};

static void convert_august(Migration *migration) {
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
                            august_precision(migration, old_text(model, "precision", AUGUST_SWEEP.precision))),
                 json_get(model, "precision"));
    apply_mappings(config->root, migration->old, AUGUST_ROOT);
    august_sweep(config, &AUGUST_SWEEP);
}

/* The nested format: model_params.MODE.MODEL.GPU holds one job and its limits. */

static const struct {
    char old[16], current[16];
} MODEL_NAMES[] = {
    {"llama3_1_8b", "llama3.1_8B"}, {"llama3_1_70b", "llama3.1_70B"}, {"llama3_1_405b", "llama3.1_405B"}};

static const Mapping BATCHES[] = {
    {"/micro_batch_size", "/micro_batch_size", "\"2\"", .as_string = true},
    {"/batch_size", "/global_batch_size", "\"128\"", .as_string = true},
    {0},
};

static const char *model_name(const char *old) {
    for (size_t i = 0; i < COUNT_OF(MODEL_NAMES); i++) {
        if (str_equal(old, MODEL_NAMES[i].old))
            return MODEL_NAMES[i].current;
    }
    return old;
}

/* The old job knew two words that switch FP8 off, and the script's other precision is BF16. */
static const char *nested_precision(Migration *migration, const JsonNode *old) {
    const char *written = old ? old->text : "TE_FP8";
    const char *used = str_listed(written, STRINGS("TE_BF16", "TE_F16")) ? "BF16" : "FP8";
    if (!str_ends(written, used))
        migration_note(migration, "with the precision %s the old job trained in %s, and so does the new one",
                       quoted(migration->arena, written), used);
    return used;
}

/* Returns the key of the one cell. A batch that is still to fill in cannot stand in a key, so there is no sweep. */
static const char *add_sweep(NewConfig *config, const char *precision) {
    const JsonNode *micro = json_get(config->part, "micro_batch_size");
    const JsonNode *global = json_get(config->part, "batch_size");
    int64_t count;
    if ((micro && !parse_count(micro->text, &count)) || (global && !parse_count(global->text, &count)))
        return DEFAULT_CELL;
    const char *key =
        sweep_key(config->root->migration->arena, micro ? micro->text : "2", global ? global->text : "128", precision);
    new_json(new_member(new_at(config->root, "/sweep/combinations"), key), "{}");
    new_string(new_item(new_at(config->root, "/sweep/runs")), key);
    return key;
}

/* The old job compared verify_network_errors with Python's True, which no string is. */
static void keep_network_check_off(NewConfig *config, const JsonNode *old) {
    if (!json_string(old) || str_equal_any_case(old->text, "false"))
        return;
    new_string(new_member(config->root, "verify_network_errors"), "False");
    migration_drop(config->root->migration, old, "as a string it had no effect; write \"True\" to switch the check on");
}

static void convert_job(NewConfig *config, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *settings = json_get(migration->old, "config");
    migrate_paths(config, settings);
    nested_container(config, settings, "\"megatron_llama3.1_8b\"", "\"rocm/megatron-lm:v25.5_py312\"");
    migrate_variables(config, settings, "/nccl_ib_hca_list", distributed);
    if (distributed)
        keep_broadcom_gid_index(new_at(config->root, "/container/env"), settings);

    NewValue *params = new_member(config->root, "train_params");
    new_string(new_member(params, "model_name"), model_name(config->part->parent->key));
    migrate_training(config, settings, config->part);
    keep_network_check_off(config, json_get(settings, "verify_network_errors"));
    apply_mappings(params, config->part, BATCHES);
    const JsonNode *written = json_get(config->part, "precision");
    const char *precision = nested_precision(migration, written);
    new_from(new_string(new_member(params, "precision"), precision), written);

    switch_off_newer_tests(config);
    NewValue *cell = new_json(new_member(config->thresholds, add_sweep(config, precision)), "{}");
    config->limits_trainer = "megatron-lm";
    nested_limits(config, cell, STRINGS("throughput_per_gpu", "tokens_per_gpu"),
                  STRINGS("elapsed_time_per_iteration", "mem_usage"));
}

static void convert_nested(Migration *migration) {
    nested_each_config(migration, convert_job);
}

const Converter MEGATRON_CONVERTERS[] = {
    {AUGUST_FORMAT, convert_august},
    {NESTED_FORMAT, convert_nested},
    {0},
};
