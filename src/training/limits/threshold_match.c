/* The threshold file's cells against the sweep's. */
#include "base/quote.h"
#include "base/suggest.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

const Rule RULE_THRESHOLD_CELLS = {
    .name = "threshold-cells",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "threshold cells that are not the sweep's",
    .why = "The threshold file needs exactly the cells that run, or for MaxText those that are declared, each with a "
           "spec for TFLOP/s and tokens/s. So an edit to the sweep needs the same edit there. It is a warning while "
           "thresholds are not enforced.",
    .wrong = "\"runs\": [\"MBS=4,GBS=256,PRECISION=FP8\"], with thresholds for \"MBS=4,GBS=128,PRECISION=FP8\"",
    .right = "\"runs\": [\"MBS=4,GBS=256,PRECISION=FP8\"], with thresholds for \"MBS=4,GBS=256,PRECISION=FP8\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

const Rule RULE_NO_GATE = {
    .name = "no-gate",
    .severity = CVSCONF_WARNING,
    .summary = "a cell that gates nothing",
    .why = "With thresholds enforced, a cell that has only info specs, or none, passes at any speed.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=FP8\": {}",
    .right = "\"MBS=4,GBS=128,PRECISION=FP8\": {\"training.throughput_per_gpu\": {\"kind\": \"min\", \"value\": 100}}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/verdict.py", ONLY_READ}},
};

/* A spare cell is taken for a missing one under its old key only where few are left to compare. */
enum { MAX_TO_PAIR = 32, MAX_EDITS = 8 };

static bool is_expected(const Config *config, const Cell *cell) {
    return cell->runs || config->suite->training->metrics->every_declared;
}

static bool is_missing(const Config *config, const Cell *cell) {
    return is_expected(config, cell) && !cell->limits;
}

static Finding *mismatch(Config *config, Place place, const char *fault) {
    const bool enforced = threshold_severity(config) == CVSCONF_ERROR;
    return finding_refused(diag_report(config->diag, &RULE_THRESHOLD_CELLS, error_if(enforced), place,
                                       "%s; CVS would %s", fault,
                                       enforced ? "refuse the config" : "refuse it with thresholds enforced"),
                           enforced);
}

static Finding *report_misnamed(Config *config, const ThresholdCell *limits, const Cell *cell) {
    Arena *arena = config->arena;
    const char *key = quoted(arena, cell->key);
    Finding *finding = mismatch(config, json_key_place(arena, limits->node),
                                arena_format(arena, "there are thresholds for %s, but the sweep's cell is %s",
                                             quoted(arena, limits->node->key), key));
    return finding_help(finding_explained_by(finding, cell->body),
                        "rename this key to %s, and check that its limits still apply", key);
}

static void pair(Cell *cell, ThresholdCell *limits) {
    cell->limits = limits;
    limits->matched = true;
}

static void pair_by_key(Config *config, ThresholdCell *limits) {
    Cell *cell = map_get(&config->training->sweep->by_key, limits->node->key);
    if (cell && is_expected(config, cell))
        pair(cell, limits);
}

static void pair_loosely(Config *config, ThresholdCell *limits) {
    Cell *cell = limits->matched ? NULL : sweep_find_loosely(config, limits->node->key);
    if (cell && cell->limits) { /* two sets of limits match it, and only the user knows which is meant */
        diag_forbid_rename(config->diag, json_key_place(config->arena, cell->limits->node));
        if (cell->body)
            diag_forbid_rename(config->diag, json_key_place(config->arena, cell->body->node));
    }
    if (!cell || !is_missing(config, cell))
        return;
    pair(cell, limits);
    Finding *finding = report_misnamed(config, limits, cell);
    finding_edit(finding, finding->place, json_quoted(config->arena, cell->key));
    if (limits->record)
        finding_edit(finding, json_key_place(config->arena, limits->record), json_quoted(config->arena, cell->key));
}

/* Changing a batch size in the sweep alone leaves one cell missing and one spare, which is one fault. */
static ThresholdCell *claim_nearest(Config *config, const Cell *cell, bool sole_pair) {
    ThresholdCell *nearest = NULL;
    size_t least = MAX_EDITS + 1 + sole_pair;
    for (size_t i = 0; i < config->training->thresholds->count; i++) {
        ThresholdCell *limits = &config->training->thresholds->cells[i];
        if (limits->matched || (!sole_pair && map_get(&config->training->sweep->by_key, limits->node->key)))
            continue;
        const size_t distance = edit_distance(cell->key, limits->node->key, MAX_EDITS);
        if (distance < least) {
            nearest = limits;
            least = distance;
        }
    }
    if (nearest)
        nearest->matched = true;
    return nearest;
}

static void report_missing_cell(Config *config, const Cell *cell) {
    Arena *arena = config->arena;
    const Place place = json_place_below(arena, json_place(arena, config->training->thresholds->root), cell->key);
    Finding *finding =
        mismatch(config, place, arena_format(arena, "the cell %s has no thresholds", quoted(arena, cell->key)));
    finding_help(finding_explained_by(finding, cell->body),
                 "add it to this file with its specs, or take it out of the sweep");
}

static void report_spare_cell(Config *config, const ThresholdCell *limits) {
    Arena *arena = config->arena;
    const bool declared = map_get(&config->training->sweep->by_key, limits->node->key);
    finding_help(mismatch(config, json_key_place(arena, limits->node),
                          arena_format(arena, "there are thresholds for %s, which %s", quoted(arena, limits->node->key),
                                       declared ? "is not in runs" : "is no cell of the sweep")),
                 declared ? "trimming runs means trimming this file too: delete the cell here, or add it to runs"
                          : "delete it, or start its key with an underscore to keep it as a comment");
}

static void report_unpaired(Config *config) {
    const Sweep *sweep = config->training->sweep;
    const Thresholds *thresholds = config->training->thresholds;
    size_t missing = 0, spare = 0;
    for (size_t i = 0; i < sweep->declared_count; i++)
        missing += is_missing(config, &sweep->declared[i]);
    for (size_t i = 0; i < thresholds->count; i++)
        spare += !thresholds->cells[i].matched;
    for (size_t i = 0; missing > 0 && i < sweep->declared_count; i++) {
        const Cell *cell = &sweep->declared[i];
        if (!is_missing(config, cell))
            continue;
        ThresholdCell *old = missing <= MAX_TO_PAIR && spare <= MAX_TO_PAIR
                                 ? claim_nearest(config, cell, missing == 1 && spare == 1)
                                 : NULL;
        if (old)
            report_misnamed(config, old, cell);
        else
            report_missing_cell(config, cell);
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        if (!thresholds->cells[i].matched && thresholds->cells[i].node->type == CVSCONF_OBJECT)
            report_spare_cell(config, &thresholds->cells[i]);
    }
}

/* Returns whether all are there. */
static bool check_required_specs(Config *config, const ThresholdCell *limits) {
    bool complete = true;
    const MetricSet *set = config->suite->training->metrics;
    for (size_t i = 0; i < set->required; i++) {
        const char *name = set->metrics[i].name;
        if (!json_is(limits->node, CVSCONF_OBJECT) || json_get(limits->node, name))
            continue;
        const Place place = json_place_below(config->arena, json_place(config->arena, limits->node), name);
        finding_help(mismatch(config, place, arena_format(config->arena, "this cell has no spec for %s", name)),
                     "add \"%s\": %s", name, set->metrics[i].example ? set->metrics[i].example : SPEC_FIELD.example);
        complete = false;
    }
    return complete;
}

static void check_gating(Config *config, const ThresholdCell *limits) {
    const bool complete = check_required_specs(config, limits);
    bool gates = false;
    for (size_t i = 0; i < limits->count; i++)
        gates |= limits->specs[i].kind != KIND_INFO;
    if (!gates && !limits->idle && !limits->faulty && complete && is_on(config->training->common->enforce_thresholds))
        finding_help(diag_warning(config->diag, &RULE_NO_GATE, json_place(config->arena, limits->node),
                                  "this cell gates no metric, so any speed would pass"),
                     "add \"%s\": %s", config->suite->training->metrics->metrics[0].name, SPEC_FIELD.example);
}

void thresholds_match(Config *config) {
    const Thresholds *thresholds = config->training->thresholds;
    for (size_t i = 0; i < thresholds->count; i++)
        pair_by_key(config, &thresholds->cells[i]);
    for (size_t i = 0; i < thresholds->count; i++)
        pair_loosely(config, &thresholds->cells[i]);
    for (size_t i = 0; i < config->training->sweep->declared_count; i++) {
        Cell *cell = &config->training->sweep->declared[i];
        if (cell->id && cell->runs) /* it may share its key, and so its limits, with a declared cell */
            cell->limits = ((const Cell *)map_get(&config->training->sweep->by_key, cell->key))->limits;
        if (cell->limits && !cell->runs)
            thresholds->cells[cell->limits - thresholds->cells].idle = true;
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        if (thresholds->cells[i].matched)
            check_gating(config, &thresholds->cells[i]);
    }
    if (!config->training->sweep->runs_unknown && !thresholds->has_illegible_key)
        report_unpaired(config);
}
