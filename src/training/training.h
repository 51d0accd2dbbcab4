/* What a training suite and its configs have on top of any other's: a mode, a container, a sweep, thresholds, jobs. */
#ifndef CVSCONF_TRAINING_TRAINING_H
#define CVSCONF_TRAINING_TRAINING_H

#include "config/config.h"
#include "training/fields.h"
#include "training/model/gpu.h"
#include "training/model/node_counts.h"

/* A model that a backend takes without a finding. */
typedef struct {
    const char *backend, *name;
    unsigned precisions;          /* bits, on the GPU that was asked about; 0 if it does not run there */
    const char *tokenizer, *size; /* the tokenizer_model and model_size that choose it, where its name does not */
} KnownModel;

typedef struct {
    KnownModel *items;
    size_t count;
} KnownModels;

/* The `training` of a Suite whose struct of fields starts with Common, and whose two run names are its single and its
 * distributed mode. */
typedef struct TrainingSuite {
    const struct Recognition *recognition;
    const struct MetricSet *metrics;

    /* Sets the mode, declares the sweep (training/jobs/sweep.h) and makes the jobs. It reports only what it cannot
     * read. For batches and node counts, it sets the jobs' batch, `tp`, `pp` and `from` and calls find_node_counts(),
     * and the suite lists CHECK_SPLITS. For memory, it also sets their `model` and `memory`, and the suite lists
     * CHECK_MEMORY. */
    void (*resolve)(Config *config);

    /* All that follows is optional. First, where CVS's loader for this suite is more forgiving than Megatron's. */
    bool loads_unknown_runs;       /* an entry of runs that names no cell fails later, if at all */
    bool takes_any_threshold_name; /* so another GPU's prefix is only a warning */
    bool runs_without_token;       /* so a missing token file is only a warning */

    bool single_runs_on_each_node; /* so a single config with several nodes is only a warning */
    bool exports_own_network; /* a distributed job replaces the network variables that only the cluster file sets */

    /* How its runs are read and judged; see runs/judge/format.h. Without it, `gate` and `calibrate` are unsupported. */
    const struct LogFormat *logs;

    /* The trainer that CVS starts. By default it is the suite's name. */
    const char *(*backend)(const Config *config);
    const char *const *backends; /* among which the image chooses, ending with NULL */

    /* Adds its models, for `list --models` and the schema: the same ones, in the same order, for any GPU. */
    void (*add_models)(Arena *arena, const Gpu *gpu, KnownModels *models);

    /* Lets cells be renamed and batches be changed; see training/jobs/sweep_format.h. */
    const struct SweepFormat *sweep_format;

    /* Which of a site's values it has a use for; see training/jobs/site_values.h. */
    const struct SiteValues *site_values;

    /* Lets `migrate` convert its older formats; see suites/conversion/migration.h. */
    const struct Converter *converters;

    /* With `sweep_format`, gives `layouts`: the key of a cell with the config's own batches and precision. */
    const char *(*usual_key)(const Config *config);
} TrainingSuite;

/* The `training` of a Config. That of any other file than a training config is empty: it has no cells and no jobs. */
typedef struct TrainingConfig {
    const Common *common;        /* the start of the suite's own struct of fields */
    const char *assumed_backend; /* as in Options */
    const Gpu *gpu;              /* NULL if unknown */
    Hardware hardware;           /* set with the mode */
    bool distributed;
    bool given_several_nodes; /* by the context, whatever its mode */
    bool beside_distributed;  /* it is a single config, and the nodes are those of others that the call checks */

    /* The subfolders fill these in. */
    const struct Volumes *volumes;
    struct Sweep *sweep;
    struct Thresholds *thresholds;
    struct Job *jobs; /* the cells in the order of runs, then the smoke test, then the checkpoint test */
    size_t job_count;
    NodeCounts fits;                     /* on which every job can run */
    const struct Job *job_without_nodes; /* the first that leaves no node count, or NULL */
    NodeCounts fits_before;              /* on which the jobs before that one run */
    const char *skipped;                 /* for the summary line: what some job was not checked for, or NULL */
} TrainingConfig;

static inline bool is_training(const Config *config) {
    return config->suite && config->suite->training;
}

/* Whether the run may have more than one node. */
static inline bool may_span_nodes(const Config *config) {
    return (!is_training(config) || config->training->distributed) && config->nodes != 1;
}

/* Sets `common` and the GPU, once config_read_fields() has read the fields. */
void training_read_common(Config *config);

/* The member of `paths` that has this key, or NULL. */
const Value *config_path(const Config *config, const char *key);

/* The trainer that CVS starts. */
const char *config_backend(const Config *config);

#define ONE_HOST_ADVICE "A single-node config needs a cluster file with one host; " ONE_HOST_FILE " stands for that."

/* Whether it is a single-node config, and the cluster file at hand has several hosts. Where none is given,
 * `site_has_nodes` says that the user's own is likely to. */
bool config_needs_one_host_file(const Config *config, bool site_has_nodes);

typedef enum { MODE_UNSTATED, MODE_SINGLE, MODE_DISTRIBUTED } Mode;

Mode mode_of_file_name(const char *path);
Mode config_mode_asked(const Config *config);

/* Settles the mode, and with it the hosts and the node count. A single config ignores a default cluster's hosts. */
void config_set_mode(Config *config, bool distributed);

/* Settles the mode from the file's name, else from --suite, else from the content. CHECK_MODE_BY_NAME goes with it. */
void config_set_mode_by_name(Config *config);

extern const Check CHECK_MODE_BY_NAME;

#endif
