/* The names that an option or a call accepts, for help and completion. */
#include "commands/call.h"
#include "suites/registry.h"

static const char *gpu_name_at(size_t index) {
    const char *const *name = GPU_NAMES;
    for (; *name && index > 0; index--)
        name++;
    return *name;
}

static const char *schema_name_at(size_t index) {
    if (suite_at(index))
        return suite_at(index)->name;
    if (suite_at(index - 1))
        return "thresholds";
    return suite_at(index - 2) ? "cluster" : NULL;
}

const char *cvsconf_choice(cvsconf_choices list, size_t index) {
    switch (list) {
    case CVSCONF_CHOICES_SUITE:
        return run_name_at(index);
    case CVSCONF_CHOICES_GPU:
        return gpu_name_at(index);
    case CVSCONF_CHOICES_SCHEMA:
        return schema_name_at(index);
    }
    return NULL;
}
