/* The precisions, model families and models that the suite knows. */
#ifndef CVSCONF_SUITES_MEGATRON_MODEL_H
#define CVSCONF_SUITES_MEGATRON_MODEL_H

#include <stdint.h>

#include "base/arena.h"
#include "model/gpu.h"

enum { BF16 = 1 << 0, FP8 = 1 << 1, MXFP8 = 1 << 2, MXFP4 = 1 << 3, FP16 = 1 << 4, MX_FORMATS = MXFP8 | MXFP4 };

typedef struct {
    const char *name;
    unsigned bit;
    BitWidth width;
} Precision;

/* In any letter case; NULL for NULL and for another word. */
const Precision *precision_named(const char *name);

/* The names of the precisions in `bits`, as "a, b or c". */
const char *precision_list(Arena *arena, unsigned bits);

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
    int64_t routed, active; /* experts in each layer after the first */
    int64_t ffn, shared_ffn;
} Experts;

typedef struct {
    const char *title;
    const char *slug; /* in the names of templates */
    const Family *family;
    int64_t size;               /* model_size */
    const char *tokenizer_mark; /* what tokenizer_model contains, besides the family's mark */
    int64_t layers, hidden, ffn, heads, kv_heads, vocabulary;
    Experts experts; /* all 0 in a dense model */
    bool in_script;  /* Megatron-LM's script for the family has it */
    bool primus_only;
    bool primus_shards; /* Primus's recipe turns on FSDP and recomputation */
    bool uneven_stages; /* later CVS versions split its layers over any number of stages */
} Model;

typedef struct {
    const char *name;
    const Family *family;
    const Model *model; /* NULL if its shape is not in the table */
    bool has_mx;
} PrimusRecipe;

/* Each gives NULL for NULL, and for what it does not know. */
const Family *family_of_tokenizer(const char *tokenizer);
const Family *family_of_recipe(const char *name);
const Model *model_of_tokenizer(const char *tokenizer);
const Model *model_of_size(int64_t size, const Family *preferred); /* of another family, if that has none */
const PrimusRecipe *recipe_named(const char *name);                /* in any letter case */
const char *recipe_nearest(const char *name);

/* The sizes that a family's script has, as "a or b". */
const char *script_sizes(Arena *arena, const Family *family);

/* The marks of all families, as "a, b or c". */
const char *family_list(Arena *arena);

#endif
