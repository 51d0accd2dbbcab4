/* The model families that Megatron-LM has a script for, and the models in each. */
#ifndef CVSCONF_SUITES_MEGATRON_FAMILIES_H
#define CVSCONF_SUITES_MEGATRON_FAMILIES_H

#include "suites/megatron/script_variables.h"
#include "training/model/precision.h"
#include "training/model/shapes.h"
#include "training/training.h"

typedef enum { LLAMA_3, LLAMA_2, DEEPSEEK, MIXTRAL, QWEN3, QWEN2 } FamilyId;

typedef struct {
    char mark[12];      /* what tokenizer_model contains */
    char name_mark[12]; /* the same as a model_name usually spells it */
    char title[12];
    unsigned precisions;
    unsigned ignored_precisions; /* CVS asks for them, and the script trains in BF16 */
    unsigned variables;          /* a READS() for each that the script takes, whatever the size */
    bool is_llama;               /* only these scripts read fsdp and recompute */
    bool experts_ignore_tp;
    bool fixed_layout; /* the script has one model, TP 1 and PP 1, and never joins the other nodes */
} Family;

typedef struct {
    FamilyId family;
    ModelShapeId shape;
    char mark[8];                 /* what a name of the model contains, besides its family's mark */
    char size[8], long_size[12];  /* the model_size that picks it; empty if the script has none */
    int ep;                       /* unless a variable sets it */
    int position_limit;           /* 0 if there is none */
    int fewest_steps, most_steps; /* 0 if there is no limit */
    int sequence;                 /* where sequence_length is ignored: the default of SEQ_LEN */
    unsigned variables;           /* beyond its family's */
    bool fused_loss, always_fsdp;
    char name[20], tokenizer[36]; /* a model_name and a tokenizer_model that mean it; empty if the script lacks it */
} FamilyModel;

/* Each gives NULL for NULL, and for what it does not know. */
const Family *family_of_tokenizer(const char *tokenizer);
const FamilyModel *family_model_named(const char *name); /* by a model_name or a tokenizer_model */

/* The model that the family's script trains for this model_size, which may be NULL; NULL if it has none. */
const FamilyModel *family_model_of_size(const Family *family, const char *size);

/* Adds the models that a script has. */
void add_script_models(Arena *arena, const Gpu *gpu, KnownModels *models);

/* The sizes that a family's script has, as "a, b or c". */
const char *family_sizes(Arena *arena, const Family *family);

/* The marks of all families, as "a, b or c". */
const char *family_list(Arena *arena);

#endif
