/* The models whose shapes are known, and the main weights of one layer. */
#ifndef CVSCONF_SUITES_MAXTEXT_WEIGHTS_H
#define CVSCONF_SUITES_MAXTEXT_WEIGHTS_H

#include "suites/maxtext/axes.h"
#include "training/model/shapes.h"

/* The keys of maxtext_config that a model's own file sets. */
#define SHAPE_ROWS(ROW)                                                                                                \
    ROW(base_emb_dim)                                                                                                  \
    ROW(base_num_query_heads)                                                                                          \
    ROW(base_num_kv_heads)                                                                                             \
    ROW(base_mlp_dim) ROW(vocab_size) ROW(base_num_decoder_layers) ROW(num_experts) ROW(base_moe_mlp_dim)

#define SHAPE_ID(key) SHAPE_##key,
typedef enum { SHAPE_ROWS(SHAPE_ID) SHAPE_COUNT } ShapeKey;

/* Which weights a layer has. */
typedef enum { WEIGHTS_UNKNOWN, WEIGHTS_LLAMA, WEIGHTS_DEEPSEEK, WEIGHTS_DEEPSEEK4 } WeightFamily;

typedef struct {
    const char *name;
    const ModelShape *shape;
    WeightFamily weights;
} MaxTextModel;

/* What the model's own file sets `key`, a ShapeKey, to; 0 if it does not set it. */
int64_t maxtext_model_setting(const MaxTextModel *model, size_t key);

/* NULL for NULL, and for another name. */
const MaxTextModel *maxtext_model_named(const char *name);

typedef struct {
    const char *name;
    int64_t shape[MAX_DIMENSIONS];
    PartitionSpec spec; /* by the rules alone; see spec_on_mesh() */
    bool is_router;
} Weight;

enum { MAX_WEIGHTS = 16 };

/* What each GPU holds of a weight; false if a dimension does not divide. */
bool shard_shape(const Weight *weight, const int64_t *sizes, int64_t shard[MAX_DIMENSIONS]);

/* Returns how many there are. */
size_t model_weights(const MaxTextModel *model, const Preset *preset, Weight weights[MAX_WEIGHTS]);

#endif
