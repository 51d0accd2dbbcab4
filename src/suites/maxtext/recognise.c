#include "suites/maxtext/maxtext.h"
#include "training/recognition.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .framework = "jaxmaxtext", .models = {"/model/id", "/model/id"},
     .mode = "/training/distributed"},
    {NESTED_FORMAT, "CVS 0.1.0", .title = "JAX", .remark = "the jaxmaxtext suites have replaced the JAX ones",
     .marks = STRINGS("/config/coordinator_ip", "/config/xla_flags"), .models = NESTED_MODELS},
    {0},
};

const Recognition MAXTEXT_RECOGNITION = {
    .title = "MaxText",
    .sure_key = "maxtext_config",
    .foreign_key = "model_name",
    .other_keys = STRINGS("/sweeps"),
    .older_formats = OLDER_FORMATS,
};
