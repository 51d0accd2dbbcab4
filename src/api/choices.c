/* The names that an option or a call accepts, for help and completion. */
#include "api/api.h"
#include "suites/registry.h"

/* From the end of the registry, so that the default suite comes first. */
static const Suite *listed_suite(size_t index) {
    size_t count = 0;
    while (suite_at(count))
        count++;
    return index < count ? suite_at(count - 1 - index) : NULL;
}

static const char *suite_mode_at(size_t index) {
    const size_t modes = COUNT_OF(suite_at(0)->modes);
    const Suite *suite = listed_suite(index / modes);
    return suite ? suite->modes[index % modes] : NULL;
}

static const char *gpu_name_at(size_t index) {
    const char *const *name = GPU_NAMES;
    for (; *name && index > 0; index--)
        name++;
    return *name;
}

static const char *schema_name_at(size_t index) {
    if (listed_suite(index))
        return listed_suite(index)->name;
    if (listed_suite(index - 1))
        return "thresholds";
    return listed_suite(index - 2) ? "cluster" : NULL;
}

const char *cvsconf_choice(cvsconf_choices list, size_t index) {
    switch (list) {
    case CVSCONF_CHOICES_SUITE:
        return suite_mode_at(index);
    case CVSCONF_CHOICES_GPU:
        return gpu_name_at(index);
    case CVSCONF_CHOICES_SCHEMA:
        return schema_name_at(index);
    }
    return NULL;
}
