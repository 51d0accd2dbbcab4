/* The models that CVS's TorchTitan suites know by name. */
#ifndef CVSCONF_SUITES_TORCHTITAN_MODELS_H
#define CVSCONF_SUITES_TORCHTITAN_MODELS_H

#include <stddef.h>

#include "training/model/shapes.h"

/* The model that CVS trains for any name that it does not know. */
#define DEFAULT_TITAN_MODEL "llama3_3_70b"

typedef struct {
    char name[20];   /* as model_name has it */
    char family[12]; /* with `flavor`, TorchTitan's name for it */
    char flavor[8];
    char repository[36];
    char folder[12];           /* that CVS downloads the repository to */
    ModelShapeId shape;        /* unless it is `missing` */
    int64_t parameters;        /* as TorchTitan builds it */
    int64_t flops_per_token;   /* without attention, so a floor */
    char other_repository[20]; /* that CVS dddd9143 downloads instead, or "" */
    bool missing;              /* TorchTitan has no such model */
    bool downloads_weights;
    bool larger_tokenizer; /* the repository's tokenizer has more words than the model */
} TitanModel;

/* NULL past the last. */
const TitanModel *titan_model_at(size_t index);

/* The entry of exactly this name, or NULL. */
const TitanModel *titan_model_named(const char *name);

/* The entry that is equal once letter case and punctuation are dropped, or NULL. */
const TitanModel *titan_model_like(const char *name);

/* What CVS trains for this name. */
const TitanModel *titan_model_trained(const char *name);

/* The most pipeline stages that a model fills; 1 if TorchTitan has no pipeline for it. */
int64_t titan_max_stages(const ModelShape *model);

#endif
