#include "suites/maxtext/maxtext.h"
#include "training/recognition.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .framework = "jaxmaxtext", .models = {"/model/id", "/model/id"},
     .mode = "/training/distributed"},
    {NESTED_FORMAT, "CVS 0.1.0", .title = "JAX", .remark = "the jaxmaxtext suites have replaced the JAX ones",
     .marks = STRINGS("/config/coordinator_ip", "/config/xla_flags"), .models = NESTED_MODELS},
    {0},
};

static const ModelTemplates TEMPLATES[] = {
    /* Of those that are equally like another model, the first is suggested. */
    {"mi3xx", "llama-3.3-70b", .single = true, .distributed = true},
    {"mi3xx", "llama-3.1-8b", .distributed = true},
    {"mi3xx", "llama-3.1-70b", .single = true, .distributed = true},
    {"mi3xx", "llama-3.1-405b", .distributed = true},
    {"mi3xx", "deepseek-v2-lite", .distributed = true},
    {"mi3xx", "deepseek-v3-671b", .distributed = true},
    {"mi3xx", "deepseek-v4-284b", .distributed = true},
    {0},
};

const Recognition MAXTEXT_RECOGNITION = {
    .title = "MaxText",
    .sure_key = "maxtext_config",
    .foreign_key = "model_name",
    .other_keys = STRINGS("/sweeps"),
    .older_formats = OLDER_FORMATS,
    .templates = TEMPLATES,
};
