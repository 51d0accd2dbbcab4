/* The GPUs that CVS's training suites run on. */
#ifndef CVSCONF_MODEL_GPU_H
#define CVSCONF_MODEL_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* name, template family, GiB, peak dense TFLOP/s at 16, 8 and 4 bits, whether it has the MX formats, NIC type */
#define GPU_ROWS(ROW)                                                                                                  \
    ROW("MI300X", "mi3xx", 192, {1307.4, 2614.9, 0}, false, "thor2")                                                   \
    ROW("MI325X", "mi3xx", 256, {1307.4, 2614.9, 0}, false, "thor2")                                                   \
    ROW("MI355X", "mi355x", 288, {2516.6, 5033.2, 10066.4}, true, "ainic")

typedef enum { BITS_16, BITS_8, BITS_4, BIT_WIDTHS } BitWidth;

typedef struct {
    const char *name;
    const char *family;
    double memory_gib;
    double peak_tflops[BIT_WIDTHS];
    bool has_mx;
    const char *nic_type; /* what CVS takes the network card to be */
} Gpu;

extern const char *const GPU_NAMES[];

/* By name, in any letter case; NULL for NULL and for another name. */
const Gpu *gpu_named(const char *name);

/* The GPU that a name such as mi300x_*.json starts with, or NULL. */
const Gpu *gpu_of_file(const char *file_name);

typedef struct {
    int64_t gpus_per_node; /* 0 if unknown */
    const Gpu *gpu;        /* NULL if unknown */
    int64_t most_nodes;
} Hardware;

#endif
