/* The Megatron-LM backend: the model families that it has a script for, and what a script makes of a job. */
#ifndef CVSCONF_SUITES_MEGATRON_MEGATRON_LM_H
#define CVSCONF_SUITES_MEGATRON_MEGATRON_LM_H

#include "suites/megatron/jobs.h"

typedef enum { LLAMA_3, LLAMA_2, DEEPSEEK, MIXTRAL, QWEN3, QWEN2 } FamilyId;

/* The models that one script trains. */
typedef struct Family {
    char mark[12];      /* what tokenizer_model contains */
    char name_mark[12]; /* what a model_name usually starts with */
    char title[12];
    unsigned precisions;
    unsigned ignored_precisions; /* CVS asks for them, and the script trains in BF16 */
    unsigned variables;          /* a READS() bit for each variable that the script reads at any size */
    bool is_llama;               /* only these scripts read fsdp and recompute */
    bool experts_ignore_tp;
    bool fixed_layout; /* the script has one model, TP 1 and PP 1, and never joins the other nodes */
} Family;

typedef struct FamilyModel {
    FamilyId family;
    ModelShapeId shape;
    char mark[8];                /* what a name of the model contains, besides its family's mark */
    char size[8], long_size[12]; /* the model_size that picks it; empty if the script has none */
    int ep;                      /* unless a variable sets it */
    int position_limit;          /* 0 if there is none */
    int min_steps, max_steps;    /* 0 if there is no limit */
    int sequence;                /* where sequence_length is ignored: the default of SEQ_LEN */
    unsigned variables;          /* the READS() bits that it has besides its family's */
    bool fused_loss, always_fsdp;
    char name[20], tokenizer[36]; /* a model_name and a tokenizer_model that mean it; empty if the script lacks it */
} FamilyModel;

/* NULL for NULL, and for a tokenizer that no script takes. */
const Family *family_of_tokenizer(const char *tokenizer);

/* Adds the models that a script has. */
void add_script_models(Arena *arena, const Gpu *gpu, KnownModels *models);

/* Picks out of container.env the variables that change what a script launches. */
const struct ScriptVariable *read_script_variables(Arena *arena, const Value *env);

/* Fills in what the script makes of own->params. The job starts with the figures as they are written. */
void resolve_for_megatron_lm(const Config *config, Job *job, MegatronJob *own);

extern const Check CHECK_MEGATRON_LM;
extern const Rule RULE_NEEDS_PRIMUS;

#endif
