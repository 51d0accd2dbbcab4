/* The model families and models that the suite knows. */
#ifndef CVSCONF_SUITES_MEGATRON_MODEL_H
#define CVSCONF_SUITES_MEGATRON_MODEL_H

#include <stdint.h>

#include "base/arena.h"
#include "model/precision.h"
#include "model/shapes.h"

/* As Megatron-LM's scripts divide the models. */
typedef struct {
    const char *mark; /* what tokenizer_model contains */
    const char *title;
    unsigned precisions;
    bool is_llama;
    int64_t expert_parallelism;
    int64_t primus_sequence;   /* 0 if Primus has no such model */
    const char *primus_prefix; /* what its model_name starts with there */
    bool size_picks_model;     /* Megatron-LM's script has only the sizes of the model table */
} Family;

typedef struct {
    const ModelShape *shape;
    const char *slug; /* in the names of templates */
    const Family *family;
    int64_t size;               /* model_size */
    const char *tokenizer_mark; /* what tokenizer_model contains, besides the family's mark */

    bool in_script; /* Megatron-LM's script for the family has it */
    bool primus_only;
    bool primus_shards; /* Primus's recipe turns on FSDP and recomputation */
    bool uneven_stages; /* later CVS versions split its layers over any number of stages */
} Model;

/* Each gives NULL for NULL, and for what it does not know. */
const Family *family_of_tokenizer(const char *tokenizer);
const Family *family_of_recipe(const char *name);
const Model *model_of_tokenizer(const char *tokenizer);
const Model *model_of_size(int64_t size, const Family *preferred); /* of another family, if that has none */

/* The sizes that a family's script has, as "a or b". */
const char *script_sizes(Arena *arena, const Family *family);

/* The marks of all families, as "a, b or c". */
const char *family_list(Arena *arena);

#endif
