/* How a suite's configs are told from other files. Only `title` and one list of keys are needed.
 * A list of strings ends with NULL, and a list of structs with a zeroed one. Any list may be NULL. */
#ifndef CVSCONF_TRAINING_RECOGNITION_H
#define CVSCONF_TRAINING_RECOGNITION_H

#include "base/str.h"

/* A format that CVS has left behind. What starts with "/" is a JSON pointer. */
typedef struct {
    const char *name;    /* completes "this config is in ..." */
    const char *read_by; /* the CVS that reads it */
    const char *title;   /* of the suite, if it had another then */
    const char *remark;  /* optional */

    /* A root `framework` that starts with this marks the format. NULL for a nested format, which has none. */
    const char *framework;
    /* Any of these tells a nested format from the other suites', and one with a `framework` from today's. */
    const char *const *marks;

    const char *models[2]; /* single and distributed: a model's name, or an object with such names as keys */
    const char *mode;      /* true, or text that holds "distributed"; if NULL, `models` tells */
} OlderFormat;

#define NESTED_MODELS                                                                                                  \
    { "/model_params/single_node", "/model_params/multi_node" }
#define NESTED_FORMAT "the legacy nested format"
#define AUGUST_FORMAT "the August 2026 format, with a root framework"
#define AUGUST_CVS "CVS of August 2026 (commit dddd9143)"

typedef struct Recognition {
    const char *title; /* "Megatron" */

    const char *const *train_keys; /* its own keys in train_params; "*_x" is any that ends in "_x" */
    const char *const *other_keys; /* its own keys elsewhere, as JSON pointers */
    const char *sure_key;          /* in train_params: it decides alone */
    const char *foreign_key;       /* in train_params: beside it, neither --suite nor a file name counts */
    const char *const *models;     /* its own values of train_params.model_name */
    bool takes_the_rest;           /* true in one suite: it gets the configs that nothing tells apart */

    const OlderFormat *older_formats;
} Recognition;

#endif
