/* The recipes that Primus ships for its Megatron backend. */
#ifndef CVSCONF_SUITES_MEGATRON_RECIPES_H
#define CVSCONF_SUITES_MEGATRON_RECIPES_H

#include "model/shapes.h"

typedef struct {
    const char *name;
    const ModelShape *shape; /* NULL if it is not in the table */
    bool has_mx;
} PrimusRecipe;

const PrimusRecipe *recipe_named(const char *name); /* in any letter case; NULL for NULL */
const char *recipe_nearest(const char *name);

#endif
