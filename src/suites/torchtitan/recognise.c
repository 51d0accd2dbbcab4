#include "suites/torchtitan/torchtitan.h"
#include "training/recognition.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .remark = "CVS's reference page for TorchTitan still describes this format",
     .framework = "torchtitan", .models = {"/model_params/model_name", "/model_params/model_name"},
     .mode = "/framework"},
    {NESTED_FORMAT, AUGUST_CVS, .marks = STRINGS("/config/torchtitan_root", "/config/use_generated_config"),
     .models = NESTED_MODELS},
    {0},
};

const Recognition TORCHTITAN_RECOGNITION = {
    .title = "TorchTitan",
    .train_keys = STRINGS("*_degree", "torchtitan_root", "hf_model_name", "hf_assets_path", "activation_checkpointing"),
    /* Not deepseek_v2_lite, which Megatron has too. */
    .models = STRINGS("llama3_1_8b", "llama3_1_70b", "llama3_3_70b", "llama3_1_405b", "qwen3_32b", "deepseek_v3_16b",
                      "mixtral_8x22b"),
    .older_formats = OLDER_FORMATS,
};
