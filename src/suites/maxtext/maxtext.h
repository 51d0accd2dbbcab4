/* The JAX MaxText suite. */
#ifndef CVSCONF_SUITES_MAXTEXT_MAXTEXT_H
#define CVSCONF_SUITES_MAXTEXT_MAXTEXT_H

#include "config/config.h"
#include "suites/maxtext/layout.h"

/* One launch of MaxText: a cell, or the smoke test, which has maxtext_config with its own steps. */
typedef struct {
    const Cell *cell;      /* NULL for the smoke test */
    const Value *from_key; /* an object of the settings that the cell's key makes, or NULL */
    Training training;
} Run;

typedef struct {
    MaxTextFields settings;
    Run *runs; /* the cells in the order of runs, then the smoke test */
    size_t run_count;
} MaxText;

extern const Suite MAXTEXT_SUITE;

static inline MaxText *maxtext_of(const Config *config) {
    return (MaxText *)config->common;
}

static inline Layout run_layout(const Config *config, const Run *run) {
    return layout_of(&run->training, value_integer(config->common->gpus_per_node));
}

/* load.c */
void maxtext_load(Config *config);

/* sweep.c: checks the sweep, and makes the runs. */
void maxtext_expand_sweep(Config *config);

/* value_to_blame() for the cell's body. */
Value *run_blame(const Run *run, Value *const *values, size_t count);
#define BLAME(run, ...) run_blame(run, (Value *[]){__VA_ARGS__}, COUNT_OF(((Value *[]){__VA_ARGS__})))

/* launch.c */
void maxtext_check_launch(Config *config);

/* The node count that a layout is shown for: the config's, else the least above 1 that fits. */
int64_t nodes_to_show(const Config *config, const Layout *layout);

void check_setting_keys(Config *config);                               /* settings.c */
void check_error_patterns(Config *config);                             /* patterns.c */
void check_settings(Config *config, const Run *run);                   /* settings.c */
void check_mesh(Config *config, const Run *run, const Layout *layout); /* mesh.c */
void check_eval(Config *config, const Run *run, const Layout *layout); /* eval.c */

/* settings.c */
void note_recent(Config *config, const Value *value, const char *feature);

/* plan_json.c, plan_text.c */
void maxtext_write_json(const Config *config, JsonWriter *writer);
void maxtext_write_text(const Config *config, Text *out);

/* How the router's gradient is summed, given its spec on the mesh. */
static inline const char *router_gradient(const PartitionSpec *spec) {
    return spec->of[0].count || spec->of[1].count ? "reduce-scatter" : "all-reduce";
}

#endif
