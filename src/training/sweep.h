/* The cells that a config declares, and those of them that run. */
#ifndef CVSCONF_TRAINING_SWEEP_H
#define CVSCONF_TRAINING_SWEEP_H

#include "schema/value.h"

struct Config;

typedef struct {
    const char *key;
    Value *body;                        /* NULL for the default cell of a config that declares none */
    Finding *fault;                     /* of its key */
    const char *renamed;                /* the key that `fault` mends it to, or NULL */
    const struct ThresholdCell *limits; /* NULL if the threshold file has none for it */
    void *detail;                       /* the suite's own */
    bool runs;
} Cell;

typedef struct {
    const Value *cells; /* the object that declares them */
    Cell *declared;
    size_t declared_count;
    Cell **runs;
    size_t run_count;
    Map by_key;
    Map by_loose_key; /* made when first needed */
    bool in_doubt;    /* a fault leaves it open which cells run */
} Sweep;

#define DEFAULT_CELL "default"

/* Declares a cell for each member of `cells`; with none, the default cell. */
void sweep_declare(struct Config *config, const Value *cells);

/* Picks the cells that `runs` names; with none, all of them. */
void sweep_select(struct Config *config, const Value *runs);

/* The one cell that `key` is but for letter case, order and spaces, or NULL. */
Cell *sweep_find_loosely(struct Config *config, const char *key);

/* `place` names `cell` as `written`. If the cell's key is to be mended, this name is mended with it. */
void cell_follow_rename(const Cell *cell, Place place, const char *written);

#endif
