/* The threshold file: for each cell, a spec for each metric. */
#ifndef CVSCONF_TRAINING_LIMITS_THRESHOLDS_H
#define CVSCONF_TRAINING_LIMITS_THRESHOLDS_H

#include "base/file.h"
#include "config/options.h"
#include "document/schema/value.h"

struct Config;

#define THRESHOLDS_SUFFIX "threshold.json"
#define METRIC_PREFIX "training."
#define ORIGINS_KEY "_origins"

/* 1.0.0 and 1.1.0 wrote no record of origins, but a sentence that starts with one of these. */
#define CALIBRATED "Calibrated by cvsconf from "
#define RESCALED "Rescaled to "

/* What a metric measures, where the check of its limits needs to know. */
typedef enum {
    QUANTITY_OTHER,
    QUANTITY_TFLOPS,
    QUANTITY_TOKENS_PER_GPU,
    QUANTITY_STEP_MS,
    QUANTITY_MEMORY_SHARE,
    QUANTITY_MEMORY_GIB
} Quantity;

/* What a good run's figure does when the same cell runs on more nodes. */
typedef enum { FIGURE_STAYS, FIGURE_FALLS, FIGURE_RISES } NodeEffect;

typedef struct {
    const char *name; /* with METRIC_PREFIX */
    const char *unit;
    int needs; /* what must hold for it to be measured; the suite's own code */
    Quantity quantity;
    const char *example; /* a spec to suggest, where a floor of 100 makes no sense */
    NodeEffect with_more_nodes;
    const char *known_as; /* optional: what another suite calls it, without METRIC_PREFIX */
} Metric;

typedef struct MetricSet {
    const Metric *metrics;
    size_t count;
    size_t required;         /* so many of the first must have a spec in every cell */
    bool every_declared;     /* the file has a cell for each declared one, not only for those that run */
    bool skips_missing;      /* CVS passes over a metric that it has no value for */
    bool info_may_be_absent; /* it does so only for a spec of the kind info */
    /* Optional: why this config can never measure the metric, or NULL. */
    const char *(*why_absent)(const struct Config *config, const Metric *metric);
} MetricSet;

typedef enum { KIND_MIN, KIND_MAX, KIND_WITHIN, KIND_MIN_RATIO, KIND_INFO } Kind;

/* A valid spec. */
typedef struct {
    const JsonNode *node;
    const Metric *metric;
    Kind kind;
    double value;
    double tolerance_pct;
    const Metric *reference; /* NULL where the reference is a number */
    double reference_number;
    bool optional;
} Spec;

typedef struct ThresholdCell {
    const JsonNode *node;
    const JsonNode *record; /* its line in the record of origins, or NULL */
    Spec *specs;
    size_t count;
    bool faulty;  /* the cell or one of its specs */
    bool matched; /* with a cell of the sweep */
    bool idle;    /* that cell does not run, so it need gate nothing */
} ThresholdCell;

typedef struct Thresholds {
    const JsonNode *root; /* NULL unless the file could be parsed */
    ThresholdCell *cells;
    size_t count;
    bool has_record;          /* of origins */
    const JsonNode *sentence; /* what 1.0.0 and 1.1.0 wrote in place of a record, or NULL */
    bool says_uncalibrated;   /* its comment is a template's */
    bool has_illegible_key;   /* which may be that of any cell */
} Thresholds;

extern const Field SPEC_FIELD;

/* Finds and reads the file, checks its specs, and matches its cells with the sweep's. */
void thresholds_load(struct Config *config);

/* The names in `folder` that end in THRESHOLDS_SUFFIX. With an empty threshold_json, CVS needs exactly one. */
typedef struct {
    const char *first, *second;
    size_t count;
} ThresholdNames;
ThresholdNames threshold_names_in(Folder folder);

const Metric *metric_named(const MetricSet *set, const char *name);

/* The cell's spec for a metric, or NULL. `limits` may be NULL. */
const Spec *spec_for(const ThresholdCell *limits, const Metric *metric);

/* The limit as ">= 100" and the like. */
const char *spec_text(Arena *arena, const Spec *spec);

/* The sentence that 1.0.0 or 1.1.0 wrote into a threshold file in place of a record, or NULL. */
const JsonNode *old_sentence(const JsonNode *root);

/* Until `arena` ends, loads with these options list a folder only once. No threshold file may be added meanwhile. */
void remember_threshold_folders(Arena *arena, Options *options);

extern const Rule RULE_THRESHOLD_FILE, RULE_THRESHOLD_GPU;

extern const Rule RULE_THRESHOLD_CELLS, RULE_NO_GATE;

extern const Rule RULE_RATIO_REFERENCE, RULE_UNKNOWN_METRIC, RULE_ABSENT_METRIC;

#endif
