/* What a config can run on its nodes: a cell for each TP and PP that passes every check. */
#ifndef CVSCONF_COMMANDS_LAYOUTS_LAYOUTS_H
#define CVSCONF_COMMANDS_LAYOUTS_LAYOUTS_H

#include "training/jobs/memory.h"

/* 0 and NULL stand for what is unknown, or what the suite lacks. */
typedef struct {
    int64_t tp, pp, dp;
    const char *mesh; /* in a suite without TP and PP */
    int64_t micro_batch, global_batch;
    const char *precision;
    MemoryUse use;
    const char *const *edit; /* the arguments that add it as a cell, but for --nodes; ending with NULL */
    bool replaces;           /* its key is taken, so they remove a cell too */
} LayoutRow;

/* It borrows nothing from the config. */
typedef struct {
    const char *path, *suite, *backend, *model, *gpu;
    int64_t nodes, gpus_per_node;
    bool edit_needs_nodes; /* without --nodes, a new cell would get limits for other nodes */
    bool edit_takes_nodes; /* it needs them, or they would move no batch */
    LayoutRow *rows;       /* by TP, then PP */
    size_t row_count;
    size_t left_out; /* the layouts that only memory keeps from being rows */
    size_t example;  /* the row with the config's own TP and PP, or else the first */
    const char **notes;
    size_t note_count;
} Layouts;

/* Fails the work if the config cannot be read well enough, or its nodes are unknown. */
Layouts find_layouts(const Config *config, RuleList ignored);

#endif
