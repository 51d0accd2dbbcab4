/* The number formats that a model can be trained in. */
#ifndef CVSCONF_TRAINING_MODEL_PRECISION_H
#define CVSCONF_TRAINING_MODEL_PRECISION_H

#include "base/arena.h"
#include "training/model/gpu.h"

enum { BF16 = 1 << 0, FP8 = 1 << 1, MXFP8 = 1 << 2, MXFP4 = 1 << 3, FP16 = 1 << 4, MX_FORMATS = MXFP8 | MXFP4 };

typedef struct {
    const char *name;
    unsigned bit;
    BitWidth width;
} Precision;

/* The precision of this name, in any letter case; NULL for NULL and for another word. */
const Precision *precision_named(const char *name);

/* The names of the precisions in `bits`: ending with NULL, and as "a, b or c". */
const char *const *precision_names(Arena *arena, unsigned bits);
const char *precision_list(Arena *arena, unsigned bits);

#endif
