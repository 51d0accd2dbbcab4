/* What `layouts` found, and the formats in which it prints that. */
#ifndef CVSCONF_COMMANDS_LAYOUTS_OUTPUT_H
#define CVSCONF_COMMANDS_LAYOUTS_OUTPUT_H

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

/* The layouts of one config. They borrow nothing from it. */
typedef struct {
    const char *path, *suite, *backend, *model, *gpu;
    int64_t nodes, gpus_per_node;
    bool edit_needs_nodes; /* without --nodes, a new cell would get limits for other nodes */
    bool edit_takes_nodes; /* the printed line has --nodes: it is needed, or moves no batch */
    LayoutRow *rows;       /* by TP, then PP */
    size_t row_count;
    size_t left_out; /* the layouts that only memory keeps from being rows */
    size_t example;  /* the row with the config's own TP and PP, or else the first */
    const char **notes;
    size_t note_count;
} Layouts;

void layouts_write_json(const Layouts *layouts, Text *out);
void layouts_write_text(const Layouts *layouts, Text *out);

#endif
