#include "training/model/gpu.h"

#include "base/str.h"

#define RELEASED_GPUS(ROW)                                                                                             \
    ROW("MI300X", "mi3xx", 192, {1307.4, 2614.9, 0}, false, "thor2", "9.4.2", 8, NULL)                                 \
    ROW("MI325X", "mi3xx", 256, {1307.4, 2614.9, 0}, false, "thor2", "9.4.2", 8, NULL)                                 \
    ROW("MI355X", "mi355x", 288, {2516.6, 5033.2, 10066.4}, true, "ainic", "9.5.0", 8, NULL)

#define LATER_GPUS(ROW)                                                                                                \
    ROW("MI400X", "mi400x", 432, {0}, true, "ainic", "12.5.0", 4, "2e02c773")                                          \
    ROW("MI455X", "mi455x", 432, {0}, true, "ainic", "12.5.0", 4, "9853f809")

#define GPU_ROW(...) {__VA_ARGS__},
#define GPU_NAME(name, ...) name,

static const Gpu GPUS[] = {RELEASED_GPUS(GPU_ROW) LATER_GPUS(GPU_ROW)};
const char *const GPU_NAMES[] = {RELEASED_GPUS(GPU_NAME) NULL};
const char *const LATER_GPU_NAMES[] = {LATER_GPUS(GPU_NAME) NULL};

static const Gpu *gpu_before(const char *text, char next) {
    for (size_t i = 0; text && i < COUNT_OF(GPUS); i++) {
        if (str_starts_any_case(text, GPUS[i].name) && text[strlen(GPUS[i].name)] == next)
            return &GPUS[i];
    }
    return NULL;
}

const Gpu *gpu_named(const char *name) {
    return gpu_before(name, '\0');
}

const Gpu *gpu_of_file(const char *file_name) {
    return gpu_before(file_name, '_');
}
