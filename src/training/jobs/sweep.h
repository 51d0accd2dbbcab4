/* The cells that a config declares, and those of them that run. */
#ifndef CVSCONF_TRAINING_JOBS_SWEEP_H
#define CVSCONF_TRAINING_JOBS_SWEEP_H

#include "document/schema/value.h"

struct Config;

typedef struct {
    const char *key;
    const char *id;    /* where CVS files its results under another key than the declared one: that one; else NULL */
    const Value *body; /* NULL for the default cell of a config that declares none */

    const char *renamed;    /* the right spelling of a faulty key, or NULL */
    const Value **mentions; /* if it is `renamed`: the entries of runs that mean it */
    size_t mention_count;
    const struct ThresholdCell *limits; /* NULL if the threshold file has none for it */
    const struct Job *job;              /* NULL unless it runs, or is idle and has limits all the same */
    const void *detail;                 /* the suite's own */
    bool runs;
} Cell;

typedef struct Sweep {
    const Value *cells; /* the object that declares them */
    Cell *declared;
    size_t declared_count;
    Cell **runs;
    size_t run_count;
    Map by_key;
    Map by_loose_key;  /* made when first needed */
    bool runs_unknown; /* a fault leaves it open which cells run */
} Sweep;

#define DEFAULT_CELL "default"

/* Declares a cell for each member of `cells`; with none, or with NULL, the default cell. */
void sweep_declare(struct Config *config, const Value *cells);

/* Picks the cells that `runs` names; with none, all of them. */
void sweep_select(struct Config *config, const Value *runs);

/* Once the runs are picked: gives a cell the key that its thresholds and results have. The declared one is its `id`. */
void sweep_rekey(struct Config *config, Cell *cell, const char *key);

/* The one cell that `key` is but for letter case, order and spaces, or NULL. */
Cell *sweep_find_loosely(struct Config *config, const char *key);

/* Lets the finding about a key that is `renamed` change it in the sweep, in runs and in the threshold file. */
void cell_offer_rename(const Cell *cell, Finding *finding);

extern const Rule RULE_SWEEP_KEY, RULE_SWEEP_RUNS;

#endif
