#include "support/training.h"

static const struct {
    const char *name, *tokenizer;
    int size, sequence;
    int stages[4]; /* that suit its layers */
} MODELS[] = {
    [MODEL_8B] = {"llama3.1_8B", "meta-llama/Llama-3.1-8B", 8, 8192, {1, 1, 2, 4}},
    [MODEL_70B] = {"llama3.3_70B", "meta-llama/Llama-3.3-70B-Instruct", 70, 8192, {1, 1, 2, 5}},
    [MODEL_405B] = {"llama3.1_405B", "meta-llama/Llama-3.1-405B", 405, 8192, {2, 3, 4, 6}},
    [MODEL_DEEPSEEK] = {"deepseek_v2_lite", "deepseek-ai/DeepSeek-V2-Lite", 16, 4096, {1, 1, 1, 3}},
};

#define ONE_OF(random, ...)                                                                                            \
    ((const int[]){__VA_ARGS__}[random_below(random, sizeof(const int[]){__VA_ARGS__} / sizeof(int))])

Training random_training(Random *random) {
    Training training = {.model = (TrainedModel)random_below(random, COUNT_OF(MODELS))};
    training.primus = training.model == MODEL_405B || random_below(random, 2);
    training.tp = ONE_OF(random, 1, 1, 2, 4, 8, 8);
    training.pp = MODELS[training.model].stages[random_below(random, 4)];
    training.micro_batch = ONE_OF(random, 1, 1, 2, 3, 4, 8);
    training.global_batch = ONE_OF(random, 8, 24, 48, 64, 96, 100, 120, 128);
    training.smoke_batch = ONE_OF(random, 0, 0, 6, 16, 48);
    training.gpus_per_node = ONE_OF(random, 4, 6, 8, 8, 8);
    training.fp8 = random_below(random, 2);
    training.small_gpu = random_below(random, 2);
    training.recompute = !training.primus && random_below(random, 4) == 0;
    training.fsdp = !training.primus && training.pp == 1 && random_below(random, 4) == 0;
    return training;
}

const char *training_text(Arena *arena, const Training *training) {
    return arena_format(
        arena,
        "{\"model_name\": \"%s\", \"tokenizer_model\": \"%s\", \"model_size\": \"%d\", \"sequence_length\": \"%d\", "
        "\"tensor_parallelism\": \"%d\", \"pipeline_parallelism\": \"%d\", \"micro_batch_size\": \"%d\", "
        "\"global_batch_size\": \"%d\", \"precision\": \"%s\", \"fsdp\": \"%d\", \"recompute\": \"%d\"}",
        MODELS[training->model].name, MODELS[training->model].tokenizer, MODELS[training->model].size,
        MODELS[training->model].sequence, training->tp, training->pp, training->micro_batch, training->global_batch,
        training->fp8 ? "FP8" : "BF16", training->fsdp, training->recompute);
}

cvsconf_config *load_training(Bench *bench, const Training *training) {
    Arena *arena = bench->arena;
    const char *text = arena_format(
        arena,
        "{\"gpu_name\": \"%s\", \"gpus_per_node\": %d, \"threshold_json\": \"threshold.json\", \"train_params\": %s, "
        "\"smoke\": {\"enabled\": %s, \"global_batch_size\": \"%d\"}, \"paths\": {\"hf_token_file\": \"/w/token\", "
        "\"log_dir\": \"/w/logs\", \"scripts_dir\": \"/w/scripts\", \"data_cache_dir\": \"/w/cache\"}, \"container\": "
        "{\"name\": \"run\", \"image\": \"rocm/%s\", \"runtime\": {\"name\": \"docker\", \"args\": {\"volumes\": "
        "[\"/w:/w\", \"/dev/infiniband:/dev/infiniband\"]}}, \"env\": {\"MASTER_ADDR\": \"head\", \"nic_type\": "
        "\"cx7\", \"NCCL_IB_HCA\": \"mlx5\", \"NCCL_SOCKET_IFNAME\": \"eth0\", \"GLOO_SOCKET_IFNAME\": \"eth0\", "
        "\"NCCL_IB_GID_INDEX\": \"3\", \"NCCL_DEBUG\": \"WARN\"}}}",
        training->small_gpu ? "MI300X" : "MI325X", training->gpus_per_node ? training->gpus_per_node : 8,
        training_text(arena, training), training->smoke_batch ? "true" : "false",
        training->smoke_batch ? training->smoke_batch : 1, training->primus ? "primus" : "megatron-lm");
    const Fixture fixture = {
        {"run_distributed.json", bytes_of(text)},
        {"threshold.json",
         bytes_of("{\"default\": {\"training.throughput_per_gpu\": {\"kind\": \"min\", \"value\": 100}}}")}};
    const char *nodes = training->nodes ? arena_format(arena, "%d", training->nodes) : NULL;
    set_option(bench, CVSCONF_OPTION_NODES, nodes);
    return load_fixture(bench, &fixture);
}

const cvsconf_value *plan_of(Bench *bench, cvsconf_config *config) {
    const cvsconf_value *plan = NULL;
    if (cvsconf_config_plan(bench->context, config, &plan) != CVSCONF_OK)
        fail_test("no plan: %s", cvsconf_error(bench->context));
    return plan;
}

double number_at(const cvsconf_value *value, const char *pointer) {
    const cvsconf_value *number = cvsconf_value_at(value, pointer);
    if (cvsconf_value_type(number) != CVSCONF_NUMBER)
        fail_test("%s is no number", pointer);
    return cvsconf_value_number(number);
}
