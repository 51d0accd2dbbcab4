/* What a suite offers. docs/architecture.md says how to add one. */
#ifndef CVSCONF_CONFIG_SUITE_H
#define CVSCONF_CONFIG_SUITE_H

#include "base/str.h"
#include "base/text.h"
#include "document/json/writer.h"
#include "document/schema/field.h"

struct Config;
struct Job;

/* A check only adds findings. Either function may be NULL. */
typedef struct {
    void (*of_config)(const struct Config *config);
    void (*of_job)(const struct Config *config, const struct Job *job); /* for each job of a training config */
    bool of_format;        /* its errors leave the config unfit for `show` and `gate`; else they come at launch */
    const Rule *rules[12]; /* that it reports; this is how `explain` and --ignore learn of a rule */
} Check;

/* A value of a config that the checks across a site compare, under a constant name that suites share. */
typedef struct {
    const char *name;
    const struct Value *value;
    const char *text; /* what is compared */
} SiteFact;

#define FACT_GID_INDEX "NCCL_IB_GID_INDEX"
#define FACT_ADAPTERS "NCCL_IB_HCA"          /* RDMA devices that a run uses, in that variable's form */
#define FACT_INTERFACES "NCCL_SOCKET_IFNAME" /* in that variable's form */
#define FACT_TESTED_ADAPTER "tested adapter" /* one of the RDMA devices that preflight tests */
#define FACT_MPI_INTERFACE "MPI interface"
#define FACT_GPUS "GPUs in a node"
#define FACT_GPUS_USED "GPUs used in a node"
#define FACT_ROCM_VERSION "ROCm version"
#define FACT_ROCM_PATTERN "ROCm pattern"
#define FACT_NIC_TABLE "NIC table" /* thor, connectx or ainic, where RCCL's references are kept under that name */

typedef struct {
    Arena *arena;
    SiteFact *items;
    size_t count;
} SiteFacts;

/* Adds a fact, unless its value is not usable. */
void facts_add(SiteFacts *facts, const char *name, const struct Value *value);

/* For a fact that is worked out from `value`, to which a finding then points. */
void facts_add_text(SiteFacts *facts, const char *name, const struct Value *value, const char *text);

/* How a suite writes one of a site's values. */
typedef enum {
    SITE_AS_GIVEN,
    SITE_NUMBER,    /* from 0 */
    SITE_NAME_LIST, /* a JSON list of whole names */
    SITE_ONE_NAME,
    SITE_PORT_LIST, /* NAME:PORT with commas between them; the key may name network interfaces instead, which stay */
    SITE_IN_SCRIPT  /* the key names a script on the nodes, which sets the variable */
} SiteForm;

/* Stands for a variable in the SiteKey that takes the count of --nodes or the cluster file. */
#define SITE_NODES "nodes"

/* A key that `copy` and `edit` fill from a variable that the user sets under a training config's container.env. */
typedef struct {
    const char *variable, *key; /* the key is dotted */
    SiteForm form;
    enum { SITE_ALWAYS, SITE_IF_BLOCK_IS_THERE, SITE_IF_KEY_IS_SET } when;
} SiteKey;

/* The order in which CVS's documentation has the suites run. */
typedef enum {
    STAGE_PLATFORM = -5,
    STAGE_HEALTH,
    STAGE_PREFLIGHT,
    STAGE_IBPERF,
    STAGE_RCCL,
    STAGE_TRAINING
} AcceptanceStage;

typedef struct Suite {
    const char *name;
    const char *const *run_names; /* what `cvs run` takes, ending with NULL */
    const Field *root;
    const Check *const *checks; /* its own, and the shared ones that not every suite has; ending with NULL */

    /* All that follows is optional. */
    const struct TrainingSuite *training; /* see training/training.h */

    AcceptanceStage stage;

    /* Whether a document is this suite's. By default it is if it holds an object under a key of `root`. A training
     * suite has a Recognition instead. */
    bool (*owns)(const JsonNode *root);

    /* Whether the config has what the run of that name needs, so that `show` offers it. By default it has. */
    bool (*offers_run)(const struct Config *config, const char *run_name);

    /* Takes out of the tree what CVS drops, and rewrites what it reads as another value, before it looks for
     * placeholders. */
    void (*drop_unused)(struct Config *config);

    /* The text of a {token} that CVS resolves for this suite, beside {user-id} and the paths; NULL for any other. */
    const char *(*placeholder_text)(const struct Config *config, const char *token);

    /* Better help for a string that still holds <changeme>, or NULL. */
    const char *(*placeholder_help)(const struct Config *config, const JsonNode *node);

    const char *image_example; /* as JSON, for container.image, whose row several suites share */

    /* The pointers below which alone its loader looks for <changeme>, and then in any letter case; ending with NULL. */
    const char *const *changeme_refused_in;

    bool drops_nested_comments; /* its loader does, and not only those at the root */
    bool null_is_absent;        /* for an optional block or list */

    /* Adds what load/site.c is to compare with the other configs of its site. */
    void (*add_facts)(const struct Config *config, SiteFacts *facts);

    const SiteKey *site_keys; /* the last has no variable */

    /* Says what `copy` or `edit` has left as it was, though it no longer suits the config. */
    void (*tell_outdated)(const struct Config *before, const struct Config *after, Text *out);

    /* These add to what `show` prints. A training suite's write its cells, in place of training/jobs/plan.h. */
    void (*write_json)(const struct Config *config, JsonWriter *writer);
    void (*write_text)(const struct Config *config, Text *out);

    const struct Suite *const *parts; /* set by suites_joined() alone */
} Suite;

static inline bool is_bring_up(const Suite *suite) {
    return suite->root->flags & FIELD_BRING_UP;
}

/* Whether `name` is that of the suite, of one of its parts, or of one of its runs. */
bool suite_has_name(const Suite *suite, const char *name);

/* One suite that stands for the several whose root keys a file holds. `parts` ends with NULL. It has the rows, checks
 * and run names of them all, and reads strings and comments as the first does. */
const Suite *suites_joined(Arena *arena, const Suite *const *parts);

/* The parts of a joined suite, or else the suite itself at index 0; NULL past the last. */
const Suite *suite_part(const Suite *suite, size_t index);

#endif
