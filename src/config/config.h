/* One loaded config, and what a suite must offer to load one. */
#ifndef CVSCONF_CONFIG_CONFIG_H
#define CVSCONF_CONFIG_CONFIG_H

#include "config/cluster.h"
#include "config/fields.h"
#include "config/options.h"
#include "edit/splice.h"
#include "model/node_counts.h"
#include "schema/reader.h"
#include "training/sweep.h"
#include "training/thresholds.h"

/* A file that is given from memory. Where `bytes` is NULL, the file is read. */
typedef struct {
    const char *path;
    FileRead file;
} Given;

typedef struct Suite Suite;

typedef struct Config {
    Arena *arena;
    Options *options;   /* only while it loads */
    const Given *given; /* by SourceRole; only while it loads */
    Diag diag;
    Source *sources[SOURCE_ROLES]; /* NULL where there is none */
    JsonNode *root;
    const Suite *suite; /* NULL if the file is no config that can be checked */
    bool distributed;
    bool valid;
    const char *user;
    Cluster cluster;
    int64_t nodes;   /* that the jobs run on; 0 if unknown */
    NodeCounts fits; /* on which every job can run */
    Common *common;  /* the start of the suite's own struct */
    const Gpu *gpu;  /* NULL if unknown */
    struct Volume *volumes;
    size_t volume_count;
    bool volumes_in_doubt; /* one is faulty, and may be the one that a path needs */
    Sweep sweep;
    Thresholds thresholds;
} Config;

/* A template on its way to the user's folder. */
typedef struct {
    Arena *arena;
    const char *name;
    Draft config;
    Draft *thresholds;
    size_t threshold_count;
    Text *changes; /* a line for each that the user did not spell out */
} Template;

struct Suite {
    const char *name;
    const char *modes[2]; /* its single and its distributed suite */
    const Field *root;
    bool lenient; /* see Reader */
    const MetricSet *metrics;

    /* NULL in the suite that takes what no other has claimed. */
    bool (*claims)(const JsonNode *root, const char *file_name);
    /* Reports a config in a format that CVS has left behind, and returns whether it is one. */
    bool (*report_older_format)(Config *config);
    /* Fills `common`, `distributed`, `sweep` and `thresholds`, and reports every fault of format. */
    void (*load)(Config *config);
    /* Fills `fits`, and reports what would go wrong after loading. */
    void (*check_launch)(Config *config);

    const char *(*backend)(const Config *config);
    /* These write the cells, of a config that has no error of format. */
    void (*write_json)(const Config *config, JsonWriter *writer);
    void (*write_text)(const Config *config, Text *out);

    /* The backends that a template serves, ending with NULL. */
    const char *const *(*template_backends)(const JsonNode *root);
    /* Optional: changes a template for a GPU. */
    void (*adapt_to_gpu)(Template *template, const Gpu *gpu);
    /* Changes a template, loaded as `config`, to run on so many nodes, or fails the work. */
    void (*adapt_to_nodes)(Template *template, Config *config, int64_t nodes);
};

/* Report at a Value. */
#define config_report(config, rule, severity, value, ...)                                                              \
    diag_report(&(config)->diag, rule, severity, value_place((config)->arena, value), __VA_ARGS__)
#define config_error(config, rule, ...) config_report(config, rule, CVSCONF_ERROR, __VA_ARGS__)
#define config_warning(config, rule, ...) config_report(config, rule, CVSCONF_WARNING, __VA_ARGS__)
#define config_note(config, rule, ...) config_report(config, rule, CVSCONF_NOTE, __VA_ARGS__)

/* Reports for rules that share a value: it gets the first finding of the highest severity, and no other. */
#define config_judge(config, rule, severity, value, ...)                                                               \
    diag_report_first(&(config)->diag, &(value)->fault, rule, severity, value_place((config)->arena, value),           \
                      __VA_ARGS__)

static inline bool has_error(const Value *value) {
    return value->fault && value->fault->severity == CVSCONF_ERROR;
}

/* Lays the config over the cluster's container, resolves placeholders, and reads the fields into the suite's struct. */
void config_read_fields(Config *config, Common *target);

/* "megatron_single" and the like, or NULL. */
const char *config_suite_name(const Config *config);

typedef enum { MODE_UNSTATED, MODE_SINGLE, MODE_DISTRIBUTED } Mode;

Mode mode_of_file_name(const char *path);
Mode config_mode_asked(const Config *config);

/* Whether the options name another trainer's suite. `by` is the part of the file that says otherwise. */
bool other_suite_asked(const Config *config);
void report_suite_contradicted(Config *config, const char *by);

/* Settles the mode, and with it the node count. */
void config_set_mode(Config *config, bool distributed);

/* The nodes that the context names, whatever the suite makes of them; 0 if it names none. */
int64_t config_context_nodes(const Config *config);

#endif
