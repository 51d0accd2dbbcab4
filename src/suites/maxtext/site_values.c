#include "training/site_values.h"
#include "suites/maxtext/maxtext.h"

const SiteValues MAXTEXT_SITE_VALUES = {
    .own_variables = (const char *const[]){"JAX_", "XLA_", "TF_", NULL},
    .cell_defaults = "/train_params/maxtext_config",
    .decided_by_key = (const char *const[]){"per_device_batch_size", "max_target_length", "quantization", NULL},
    .source_of = job_setting,
};
