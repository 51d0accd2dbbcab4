/* What a suite offers. docs/architecture.md says how to add one. */
#ifndef CVSCONF_CONFIG_SUITE_H
#define CVSCONF_CONFIG_SUITE_H

#include "base/text.h"
#include "document/json/writer.h"
#include "document/schema/field.h"
#include "training/model/gpu.h"

struct Config;
struct Job;

/* A check only adds findings. Either function may be NULL. */
typedef struct {
    void (*of_config)(const struct Config *config);
    void (*of_job)(const struct Config *config, const struct Job *job);
    bool of_format;        /* its errors leave the config unfit for `show` and `gate`; else they come at launch */
    const Rule *rules[12]; /* that it reports; this is how `explain` and --ignore learn of a rule */
} Check;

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

typedef struct Suite {
    const char *name;
    const char *modes[2]; /* its single and its distributed suite */
    const struct Recognition *recognition;
    const Field *root; /* its struct starts with Common */
    const struct MetricSet *metrics;

    /* Sets the mode, declares the sweep and makes the jobs. It reports only what it cannot read. */
    void (*resolve)(struct Config *config);

    /* Its own, and the shared ones that not every suite has; ending with NULL. */
    const Check *const *checks;

    /* All that follows is optional. First, where CVS's loader for this suite is more forgiving than Megatron's. */
    bool drops_nested_comments;
    bool null_is_absent;           /* for an optional block or list */
    bool loads_unknown_runs;       /* an entry of runs that names no cell fails later, if at all */
    bool takes_any_threshold_name; /* so another GPU's prefix is only a warning */
    bool runs_without_token;       /* so a missing token file is only a warning */

    /* The pointers below which alone its loader looks for <changeme>, and then in any letter case; ending with NULL. */
    const char *const *changeme_refused_in;

    bool single_runs_on_each_node; /* so a single config with several nodes is only a warning */

    bool exports_own_network; /* a distributed job replaces the network variables that only the cluster file sets */

    /* How its runs are read and judged; see runs/judge/format.h. Without it, `gate` and `calibrate` are unsupported. */
    const struct LogFormat *logs;

    /* Takes out of the tree what CVS drops, and rewrites what it reads as another value, before it looks for
     * placeholders. */
    void (*drop_unused)(struct Config *config);

    const char *image_example; /* as JSON */

    /* Better help for a string that still holds <changeme>, or NULL. */
    const char *(*placeholder_help)(const struct Config *config, const JsonNode *node);

    /* By default it is the suite's name. */
    const char *(*backend)(const struct Config *config);
    const char *const *backends; /* among which the image chooses, ending with NULL */

    /* Adds its models, for `list --models` and the schema: the same ones, in the same order, for any GPU. */
    void (*add_models)(Arena *arena, const Gpu *gpu, KnownModels *models);

    /* These write the cells for `show`. By default they are as training/jobs/job_plan.h writes them. */
    void (*write_json)(const struct Config *config, JsonWriter *writer);
    void (*write_text)(const struct Config *config, Text *out);

    /* Lets cells be renamed and batches be changed; see training/jobs/sweep_format.h. */
    const struct SweepFormat *sweep_format;

    /* Which of a site's values it has a use for; see training/jobs/site_values.h. */
    const struct SiteValues *site_values;

    /* Lets `migrate` convert its older formats; see suites/conversion/migration.h. */
    const struct Converter *converters;

    /* With `sweep_format`, gives `layouts`: the key of a cell with the config's own batches and precision. */
    const char *(*usual_key)(const struct Config *config);
} Suite;

#endif
