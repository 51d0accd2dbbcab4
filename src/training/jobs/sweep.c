/* Declares a config's cells, and picks those that run. */
#include "training/jobs/sweep.h"

#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

const Rule RULE_SWEEP_KEY = {
    .name = "sweep-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a cell key that CVS cannot read",
    .why = "A Megatron key is exactly MBS=, GBS= and PRECISION= in this order and case, even for a cell that does not "
           "run. In a MaxText key CVS drops a value that it cannot read, and trains something else under that label. "
           "Such a part, as BS=0.5 or SL=8k, is an error unless the body sets the field.",
    .wrong = "\"GBS=128, MBS=4, PRECISION=FP8\": {}",
    .right = "\"MBS=4,GBS=128,PRECISION=FP8\": {}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

const Rule RULE_SWEEP_RUNS = {
    .name = "sweep-runs",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "runs that do not match the declared cells",
    .why = "Each entry of runs must be the key of a cell, to the letter, and a Megatron sweep needs at least one. An "
           "entry that is repeated, or left over with no cells, is a warning.",
    .wrong = "\"combinations\": {\"MBS=4,GBS=128,PRECISION=FP8\": {}},\n\"runs\": [\"MBS=4,GBS=64,PRECISION=FP8\"]",
    .right = "\"combinations\": {\"MBS=4,GBS=128,PRECISION=FP8\": {}},\n\"runs\": [\"MBS=4,GBS=128,PRECISION=FP8\"]",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

/* Comparing each unknown name with each cell is quadratic, so a large sweep gets no suggestions. */
enum { MAX_CELLS_TO_SUGGEST_FROM = 500 };

void sweep_declare(Config *config, const Value *cells) {
    Sweep *sweep = config->training->sweep;
    const size_t most = given(cells) ? cells->node->count : 0;
    sweep->cells = cells;
    sweep->runs_unknown = cells && !usable(cells);
    sweep->declared = arena_array(config->arena, most + 1, sizeof(Cell));
    sweep->runs = arena_array(config->arena, most + 1, sizeof(Cell *));
    for (const Value *body = cells ? cells->first : NULL; body; body = body->next)
        sweep->declared[sweep->declared_count++] = (Cell){.key = body->key, .body = body};
    if (sweep->declared_count == 0 && !sweep->runs_unknown)
        sweep->declared[sweep->declared_count++] = (Cell){.key = DEFAULT_CELL};
    map_reserve(config->arena, &sweep->by_key, sweep->declared_count);
    for (size_t i = 0; i < sweep->declared_count; i++)
        *map_slot(config->arena, &sweep->by_key, sweep->declared[i].key) = &sweep->declared[i];
}

void sweep_rekey(Config *config, Cell *cell, const char *key) {
    Sweep *sweep = config->training->sweep;
    *map_slot(config->arena, &sweep->by_key, cell->key) = NULL;
    cell->id = cell->key;
    cell->key = key;
    void **slot = map_slot(config->arena, &sweep->by_key, key);
    const Cell *twin = *slot;
    if (!twin || !twin->runs)
        *slot = cell;
    sweep->by_loose_key = (Map){0};
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *loose_key(Arena *arena, const char *key) {
    char *rest = str_upper(arena, key);
    char *end = rest;
    for (const char *c = rest; *c; c++) {
        if (!is_space(*c))
            *end++ = *c;
    }
    *end = '\0';
    char **parts = NULL;
    size_t count = 0;
    while (rest)
        ARENA_PUSH(arena, parts, count, str_split(&rest, ','));
    qsort(parts, count, sizeof *parts, by_text);
    Text loose = text_new(arena);
    for (size_t i = 0; i < count; i++)
        text_printf(&loose, "%s,", parts[i]);
    return text_string(&loose);
}

Cell *sweep_find_loosely(Config *config, const char *key) {
    Sweep *sweep = config->training->sweep;
    void *const ambiguous = sweep;
    for (size_t i = sweep->by_loose_key.count ? sweep->declared_count : 0; i < sweep->declared_count; i++) {
        void **slot = map_slot(config->arena, &sweep->by_loose_key, loose_key(config->arena, sweep->declared[i].key));
        *slot = *slot ? ambiguous : &sweep->declared[i];
    }
    void *found = map_get(&sweep->by_loose_key, loose_key(config->arena, key));
    return found == ambiguous ? NULL : found;
}

static void rename_at(const Cell *cell, Finding *finding, Place place, const char *written) {
    if (!str_equal(written, cell->renamed))
        finding_edit(finding, place, json_quoted(finding->arena, cell->renamed));
}

void cell_offer_rename(const Cell *cell, Finding *finding) {
    Arena *arena = finding->arena;
    rename_at(cell, finding, json_key_place(arena, cell->body->node), cell->key);
    for (size_t i = 0; i < cell->mention_count; i++)
        rename_at(cell, finding, value_place(arena, cell->mentions[i]), cell->mentions[i]->text);
    if (cell->limits)
        rename_at(cell, finding, json_key_place(arena, cell->limits->node), cell->limits->node->key);
    if (cell->limits && cell->limits->record)
        rename_at(cell, finding, json_key_place(arena, cell->limits->record), cell->limits->record->key);
}

static const char *nearest_cell(const Config *config, const char *key) {
    const Sweep *sweep = config->training->sweep;
    Suggestion suggestion = {.word = key};
    if (sweep->declared_count > MAX_CELLS_TO_SUGGEST_FROM || !diag_wants_advice(config->diag))
        return NULL;
    for (size_t i = 0; i < sweep->declared_count; i++)
        suggestion_offer(&suggestion, sweep->declared[i].key);
    return suggestion.best;
}

static Cell *cell_of_run(Config *config, const Value *run) {
    Arena *arena = config->arena;
    Cell *cell = map_get(&config->training->sweep->by_key, run->text);
    const bool exact = cell;
    if (!exact)
        cell = sweep_find_loosely(config, run->text);
    if (cell && cell->renamed)
        ARENA_PUSH(arena, cell->mentions, cell->mention_count, run);
    if (exact)
        return cell;
    Finding *finding = config_error(config, &RULE_SWEEP_RUNS, run, "%s names no cell of the sweep, so it cannot run",
                                    quoted(arena, run->text));
    finding_suggest(finding_refused(finding, !config->suite->training->loads_unknown_runs),
                    cell ? cell->key : nearest_cell(config, run->text),
                    "declare a cell with this key, or delete the entry");
    if (cell)
        finding_edit(finding_explained_by(finding, cell->body), finding->place, json_quoted(arena, cell->key));
    else
        finding_makes_unusable(finding);
    return cell;
}

static void run_cell(Sweep *sweep, Cell *cell) {
    cell->runs = true;
    sweep->runs[sweep->run_count++] = cell;
}

void sweep_select(Config *config, const Value *runs) {
    Sweep *sweep = config->training->sweep;
    sweep->runs_unknown |= runs && runs->state == VALUE_FAULTY;
    if (sweep->runs_unknown)
        return;
    for (size_t i = 0; !(runs && runs->first) && i < sweep->declared_count; i++)
        run_cell(sweep, &sweep->declared[i]);
    for (const Value *run = runs ? runs->first : NULL; run; run = run->next) {
        Cell *cell = usable(run) ? cell_of_run(config, run) : NULL;
        sweep->runs_unknown |= !cell;
        if (cell && !cell->runs)
            run_cell(sweep, cell);
        else if (cell)
            finding_help(config_warning(config, &RULE_SWEEP_RUNS, run,
                                        "%s is listed twice; the second run would overwrite the first one's logs",
                                        quoted(config->arena, run->text)),
                         "delete one of the two");
    }
}
