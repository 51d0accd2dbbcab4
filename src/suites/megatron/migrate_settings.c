/* What Megatron's older formats share. Each fallback is the old job's default. */
#include "base/str.h"
#include "config/address.h"
#include "suites/megatron/migrate.h"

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
    /* Its default was the loopback address, on which nodes cannot meet. */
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

void migrate_variables(NewConfig *config, const JsonNode *settings, const char *devices, bool distributed) {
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

void migrate_training(NewConfig *config, const JsonNode *settings, const JsonNode *model) {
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
