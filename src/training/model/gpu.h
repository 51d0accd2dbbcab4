/* The GPUs that CVS's training suites run on. */
#ifndef CVSCONF_TRAINING_MODEL_GPU_H
#define CVSCONF_TRAINING_MODEL_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { BITS_16, BITS_8, BITS_4, BIT_WIDTHS } BitWidth;

typedef struct Gpu {
    const char *name;
    const char *family; /* the name of its templates' GPU family, such as mi3xx */
    double memory_gib;
    double peak_tflops[BIT_WIDTHS]; /* dense; 0 if it is unknown, or the GPU lacks the width */
    bool has_mx;
    const char *nic_type;    /* what CVS takes the network card to be */
    const char *gfx_version; /* as HSA_OVERRIDE_GFX_VERSION spells it */
    int64_t per_node;
    const char *cvs_commit; /* the commit of CVS that has its template, if no release does; else NULL */
} Gpu;

/* The GPUs that CVS's releases and our templates serve, and those with a `cvs_commit`. Both end with NULL. */
extern const char *const GPU_NAMES[], *const LATER_GPU_NAMES[];

/* The GPU of this name, in any letter case; NULL for NULL and for another name. */
const Gpu *gpu_named(const char *name);

/* The GPU that a name such as mi300x_*.json starts with, or NULL. */
const Gpu *gpu_of_file(const char *file_name);

typedef struct {
    int64_t gpus_per_node; /* 0 if unknown */
    const Gpu *gpu;        /* NULL if unknown */
    int64_t max_nodes;
} Hardware;

#endif
