#include "model/gpu.h"

#include "base/str.h"

#define GPU_ROW(...) {__VA_ARGS__},
#define GPU_NAME(name, ...) name,

static const Gpu GPUS[] = {GPU_ROWS(GPU_ROW)};
const char *const GPU_NAMES[] = {GPU_ROWS(GPU_NAME) NULL};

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
