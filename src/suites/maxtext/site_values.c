#include "training/jobs/site_values.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/container/container.h"

/* Primus's README sends MaxText to rocm/jax-training. */
static bool lacks_trainer(Arena *arena, const char *image) {
    return str_ends(image_repository(arena, image), "rocm/primus") && !str_contains_any_case(image, "maxtext") &&
           !str_contains_any_case(image, "jax");
}

const SiteValues MAXTEXT_SITE_VALUES = {
    .own_variables = (const char *const[]){"JAX_", "XLA_", "TF_", NULL},
    .distributed_keys = (const char *const[]){"container.env.JAX_COORDINATOR_PORT", NULL},
    .lacks_trainer = lacks_trainer,
    .decided_by_key = (const char *const[]){"per_device_batch_size", "max_target_length", "quantization", NULL},
    .source_of = job_setting,
};
