/* One loaded config. A load first fills it in, and then hands it to the checks as a constant. */
#ifndef CVSCONF_CONFIG_CONFIG_H
#define CVSCONF_CONFIG_CONFIG_H

#include "config/cluster.h"
#include "config/fields.h"
#include "config/options.h"
#include "config/suite.h"
#include "document/findings/findings.h"
#include "document/schema/reader.h"
#include "training/model/node_counts.h"

/* A file that is given from memory. Where `bytes` is NULL, the file is read. */
typedef struct {
    const char *path;
    FileRead file;
} Given;

typedef struct Config {
    Arena *arena;
    Options *options;   /* only while it loads */
    const Given *given; /* by SourceRole; only while it loads */
    Diag *diag;         /* only while it loads */
    Findings findings;  /* only afterwards */
    bool valid;

    Source *sources[SOURCE_ROLES]; /* NULL where there is none */
    JsonNode *root;                /* as CVS sees it: merged with the cluster file's, and with placeholders resolved */
    const Suite *suite;            /* NULL if the file is no config that can be checked */
    const char *user;
    const char *assumed_backend; /* as in Options */
    Cluster cluster;
    const Common *common; /* the start of the suite's own struct of fields */
    const Gpu *gpu;       /* NULL if unknown */
    Hardware hardware;    /* set with the mode */
    bool distributed;
    bool given_several_nodes; /* by the context, whatever its mode */
    bool beside_distributed;  /* it is a single config, and the nodes are those of others that the call checks */
    int64_t nodes;            /* that the jobs run on; 0 if unknown */

    /* The folders above this one fill these in. */
    const struct Volumes *volumes;
    struct Sweep *sweep;
    struct Thresholds *thresholds;
    struct Job *jobs; /* the cells in the order of runs, then the smoke test, then the checkpoint test */
    size_t job_count;
    NodeCounts fits;                     /* on which every job can run */
    const struct Job *job_without_nodes; /* the first that leaves no node count, or NULL */
    NodeCounts fits_before;              /* on which the jobs before that one run */
    const char *skipped;                 /* for the summary line: what some job was not checked for, or NULL */
} Config;

/* Report at a Value. */
#define config_report(config, rule, severity, value, ...)                                                              \
    finding_about(diag_report((config)->diag, rule, severity, value_place((config)->arena, value), __VA_ARGS__),       \
                  value, false)
#define config_error(config, rule, ...) config_report(config, rule, CVSCONF_ERROR, __VA_ARGS__)
#define config_warning(config, rule, ...) config_report(config, rule, CVSCONF_WARNING, __VA_ARGS__)
#define config_note(config, rule, ...) config_report(config, rule, CVSCONF_NOTE, __VA_ARGS__)

/* The same for rules that describe one fault in several ways: of these, a value has only its worst listed. */
#define config_report_exclusive(config, rule, severity, value, ...)                                                    \
    finding_about(config_report(config, rule, severity, value, __VA_ARGS__), value, true)

/* Lays the config over the cluster's container, resolves placeholders, and reads the suite's fields into `common`. */
void config_read_fields(Config *config);

/* What belongs at `node` in this suite's configs, as a phrase. */
const char *config_advice(Arena *arena, const Config *config, const JsonNode *node);

/* The member of `paths` that has this key, or NULL. */
const Value *config_path(const Config *config, const char *key);

/* "megatron_single" and the like, or NULL. */
const char *config_suite_name(const Config *config);

#define ONE_HOST_FILE "one_host.json"
#define ONE_HOST_ADVICE "A single-node config needs a cluster file with one host; " ONE_HOST_FILE " stands for that."
#define JOB_STEP_ADVICE "Start it with srun, one task on each node, and add a --workspace folder that the nodes share."

/* Whether it is a single-node config, and the cluster file at hand has several hosts. Where none is given,
 * `site_has_nodes` says that the user's own is likely to. */
bool config_needs_one_host_file(const Config *config, bool site_has_nodes);

/* The shell line that has CVS run it: with its cluster file, or cluster.json, or else ONE_HOST_FILE. */
const char *config_run_command(Arena *arena, const Config *config, bool site_has_nodes);

/* The trainer that CVS starts. */
const char *config_backend(const Config *config);

/* The nodes that the context names, whatever the suite makes of them; 0 if it names none. */
int64_t config_context_nodes(const Config *config);

/* Makes the source of one of the files, unless an earlier reading of this config has. */
void config_set_source(Config *config, SourceRole role, const char *path, FileRead file);

#endif
