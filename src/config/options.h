/* The options of a context, checked and typed. */
#ifndef CVSCONF_CONFIG_OPTIONS_H
#define CVSCONF_CONFIG_OPTIONS_H

#include <stdint.h>

#include "base/str.h"
#include "document/findings/rule.h"

typedef struct {
    bool given;
    double value;
} Percentage;

typedef struct {
    const char *user;
    const char *cluster_file;
    const char *default_cluster_file; /* counts without cluster_file, and only as context */
    const char *suite;
    const char *assumed_backend; /* while the image is not filled in; no flag sets it */
    int64_t nodes;               /* 0 if not given */
    int64_t managed_nodes;       /* the user's --nodes beside --cluster_file, which is a scheduler's count; else 0 */
    bool ignores_cluster_nodes;  /* `nodes` counts even beside a cluster file; no flag sets it */
    bool takes_given_thresholds; /* those from memory count whatever threshold_json says; no flag sets it */
    bool strict;
    bool force;
    bool host;
    bool fix, diff, changed, reveal;

    RuleList ignored;
    const struct Gpu *gpu;
    const char *values_file;
    StringList assignments, unsets, added_cells, removed_cells;
    int64_t from_nodes;                        /* 0 if not given */
    const char *world, *ranks, *gpus_per_node; /* checked with the mesh that they belong to */
    const char *logs;
    StringList run_logs;
    Percentage margin, max_regression;
    const char *baseline;
    bool partial_logs;
    size_t threads;                             /* 0 if not given */
    struct ThresholdFolders *threshold_folders; /* see remember_threshold_folders(); no flag sets it */
    const struct FileSet *unsaved;              /* what --fix has changed so far, which is read in place of the disk */
    cvsconf_sink notices;
    char login[256]; /* from the password database, which is slow to ask: once is enough */
} Options;

/* The cluster file that configs are loaded with, or NULL. */
static inline const char *context_cluster_file(const Options *options) {
    return options->cluster_file ? options->cluster_file : options->default_cluster_file;
}

#endif
