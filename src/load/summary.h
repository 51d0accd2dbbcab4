/* What is kept of a loaded config to compare it with the others of its site, and the findings of that comparison. */
#ifndef CVSCONF_LOAD_SUMMARY_H
#define CVSCONF_LOAD_SUMMARY_H

#include "config/config.h"
#include "training/model/shapes.h"

typedef struct ConfigSummary ConfigSummary;

/* A training config states these variables as facts, each under its own name. They end with NULL. */
extern const char *const NETWORK_FACTS[];
#define FACT_LOG_DIR "log_dir"
#define FACT_SCRIPTS_DIR "scripts_dir"

/* A SiteFact that outlasts its load. */
typedef struct {
    const char *name, *text;
} KeptFact;

typedef struct SiteFinding {
    const Rule *rule;
    cvsconf_severity severity;
    const KeptFact *fact; /* that it points at */
    const char *message, *note, *help;
    bool yields;             /* to a graver finding about the same value */
    bool warns_with_cluster; /* a cluster file shows that all the configs are for one cluster */
    struct SiteFinding *next;
} SiteFinding;

typedef struct {
    const char *folder;
    const ModelShape *shape;
    const ConfigSummary *config;
} JobLog;

struct ConfigSummary {
    const char *path;
    const Suite *suite; /* of a file of several suites, the first */
    KeptFact *facts;
    size_t fact_count;
    const char *model_name; /* NULL if unknown */
    JobLog *logs;
    size_t log_count;
    SiteFinding *findings; /* in the order in which they were found */
};

/* `path` is borrowed. */
ConfigSummary *summary_new(Arena *arena, const Config *config, const char *path);

/* The first fact of that name, or NULL. */
const KeptFact *summary_fact(const ConfigSummary *summary, const char *name);

void summary_add_finding(Arena *arena, ConfigSummary *summary, SiteFinding finding);

/* summary_report() reports a summary's findings while its config is loaded again. In both, `summary` may be NULL. */
bool summary_has_findings(const ConfigSummary *summary);
void summary_report(const ConfigSummary *summary, const Config *config);

#endif
