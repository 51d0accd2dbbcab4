/* The options of a context, checked and typed. */
#ifndef CVSCONF_CONFIG_OPTIONS_H
#define CVSCONF_CONFIG_OPTIONS_H

#include <stdint.h>

#include "diag/rule.h"
#include "model/gpu.h"

typedef struct {
    const char *user;
    const char *cluster_file;
    const char *suite;
    const char *assumed_backend; /* while the image is not filled in; no flag sets it */
    int64_t nodes;               /* 0 if not given */
    bool ignores_cluster_nodes;  /* `nodes` counts even beside a cluster file; no flag sets it */
    bool strict;
    bool force;
    bool host;
    bool fix, diff, changed;

    RuleList ignored;
    const Gpu *gpu;
    const char *values_file;
    const char **assignments, **unsets, **added_cells, **removed_cells;
    size_t assignment_count, unset_count, added_cell_count, removed_cell_count;
    const char *world, *ranks, *gpus_per_node; /* checked with the mesh that they belong to */
    const char *logs;
    const char **run_logs;
    size_t run_logs_count;
    bool has_margin;
    double margin_pct;
    const char *baseline;
    bool partial_logs;
    struct ThresholdFolders *threshold_folders; /* see remember_threshold_folders(); no flag sets it */
    cvsconf_sink notices;
    char login[256]; /* from the password database, which is slow to ask: once is enough */
} Options;

#endif
