/* One loaded config. A load first fills it in, and then hands it to the checks as a constant. */
#ifndef CVSCONF_CONFIG_CONFIG_H
#define CVSCONF_CONFIG_CONFIG_H

#include "config/cluster.h"
#include "config/options.h"
#include "config/suite.h"
#include "document/findings/findings.h"
#include "document/schema/reader.h"

/* A file that is given from memory. Where `bytes` is NULL, the file is read. */
typedef struct {
    const char *path;
    FileRead file;
} InputFile;

typedef struct Config {
    Arena *arena;
    Options *options;       /* only while it loads */
    const InputFile *given; /* by SourceRole; only while it loads */
    Diag *diag;             /* only while it loads */
    Findings findings;      /* only afterwards */
    bool valid;

    Source *sources[SOURCE_ROLES]; /* NULL where there is none */
    JsonNode *root;                /* as CVS sees it: merged with the cluster file's, and with placeholders resolved */
    const Suite *suite;            /* NULL if the file is no config that can be checked */
    const char *run_name;          /* of the suite's run names, the one that it is checked for; NULL if for all */
    const char *user;
    Cluster cluster;
    int64_t nodes;      /* that it runs on; 0 if unknown */
    const void *fields; /* the struct that the suite's root table has filled; see config_fields() */
    const Value *self;  /* the root, as the first member of `fields` has it */

    struct TrainingConfig *training; /* see training/training.h */
} Config;

/* These report a finding at a Value. */
#define config_report(config, rule, severity, value, ...)                                                              \
    finding_about(diag_report((config)->diag, rule, severity, value_place((config)->arena, value), __VA_ARGS__),       \
                  value, false)
#define config_error(config, rule, ...) config_report(config, rule, CVSCONF_ERROR, __VA_ARGS__)
#define config_warning(config, rule, ...) config_report(config, rule, CVSCONF_WARNING, __VA_ARGS__)
#define config_note(config, rule, ...) config_report(config, rule, CVSCONF_NOTE, __VA_ARGS__)

/* config_report() for rules that describe one fault in several ways: only the gravest on a value is listed. */
#define config_report_exclusive(config, rule, severity, value, ...)                                                    \
    finding_about(config_report(config, rule, severity, value, __VA_ARGS__), value, true)

/* The struct of fields of `suite`, which is the config's suite or one of its parts; else NULL. */
const void *config_fields(const Config *config, const Suite *suite);

/* What belongs at `node` in this suite's configs, as a phrase. */
const char *config_advice(Arena *arena, const Config *config, const JsonNode *node);

/* The config's run name, such as "megatron_single", or else its suite's name; NULL without a suite. */
const char *config_suite_name(const Config *config);

/* Whether the options name another suite than the config's. `by` is the part of the file that says otherwise. */
bool other_suite_asked(const Config *config);
void report_suite_contradicted(const Config *config, const char *by);

#define ONE_HOST_FILE "one_host.json"
#define JOB_STEP_ADVICE "Start it with srun, one task on each node, and add a --workspace folder that the nodes share."

/* The shell lines that have CVS run it, ending with NULL: one for its run name, or else one for each of its suite's.
 * They name ONE_HOST_FILE if `on_one_host`, else its cluster file, else cluster.json. */
const char *const *config_run_commands(Arena *arena, const Config *config, bool on_one_host);

/* The nodes that the context names, whatever the suite makes of them; 0 if it names none. */
int64_t config_context_nodes(const Config *config);

/* Makes the source of one of the files, unless an earlier reading of this config has. */
void config_set_source(Config *config, SourceRole role, const char *path, FileRead file);

extern const Rule RULE_SUITE_MISMATCH, RULE_OLDER_FORMAT;

#endif
