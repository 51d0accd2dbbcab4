/* From the sweep's keys and bodies to each cell's train_params. */
#include "suites/torchtitan/torchtitan.h"

static const Value *own_or_default(Arena *arena, const Cell *cell, const char *key, const char *fallback) {
    const Value *own = value_member(cell->body, key);
    return own ? own : schema_value(arena, field_named(cell->body->field, key), cell->body, fallback);
}

/* It takes nothing from train_params. */
static BatchKey read_default_batches(Arena *arena, const Cell *cell) {
    return (BatchKey){.micro_batch = own_or_default(arena, cell, "micro_batch_size", DEFAULT_CELL_MICRO_BATCH),
                      .global_batch = own_or_default(arena, cell, "global_batch_size", DEFAULT_CELL_GLOBAL_BATCH),
                      .precision = own_or_default(arena, cell, "precision", DEFAULT_CELL_PRECISION)};
}

static void read_cell(BatchKeyReader *reader, Cell *cell, TitanCell *own) {
    const Config *config = reader->config;
    const TitanParams *shared = &titan_fields(config)->train_params;
    TitanParams *params = &own->params;
    cell->detail = own;
    titan_read_params(config, cell->body->members);
    *params = *shared;
    value_overlay(params, cell->body);
    titan_forget_foreign_settings(config, cell->body, params);
    /* CVS ignores a body's. */
    params->training_iterations = shared->training_iterations;
    params->torchtitan_root = shared->torchtitan_root;
    params->nic_type = shared->nic_type;

    own->key = is_default_cell(cell) ? read_default_batches(config->arena, cell) : batch_key_read(reader, cell);
    params->micro_batch_size = own->key.micro_batch;
    params->global_batch_size = own->key.global_batch;
    params->precision = own->key.precision;
    if (own->key.fault == KEY_RIGHT) {
        titan_read_count(config, params->micro_batch_size);
        titan_read_count(config, params->global_batch_size);
    }
}

/* CVS keeps a space at the end of a count. */
static const char *as_written(const Value *value) {
    return value->node ? value->node->text : value->text;
}

/* Its thresholds and results go by its batches, like any other cell's. */
static void rekey_default_cell(Config *config) {
    Cell *cell = map_get(&config->training->sweep->by_key, DEFAULT_CELL);
    if (!cell)
        return;
    const BatchKey *key = &titan_cell(cell)->key;
    if (usable(cell->body) && usable(key->micro_batch) && usable(key->global_batch) && usable(key->precision))
        sweep_rekey(config, cell,
                    sweep_key(config->arena, as_written(key->micro_batch), as_written(key->global_batch),
                              key->precision->text));
    else
        config->training->sweep->runs_unknown = true;
}

static void report_no_cells(Config *config, const Value *combinations) {
    Finding *finding = config_error(config, &RULE_SWEEP_RUNS, combinations,
                                    "sweep.combinations is empty, and this suite has no cell of its own to train");
    finding_help(finding_refused(finding, titan_fields(config)->sweep.runs->first),
                 "declare one, such as \"MBS=1,GBS=128,PRECISION=BF16\": {\"name\": \"bf16\"}, and list it in runs");
    finding_makes_unusable(finding);
}

void titan_read_cells(Config *config) {
    const SweepFields *fields = &titan_fields(config)->sweep;
    Sweep *sweep = config->training->sweep;
    sweep_declare(config, fields->combinations);
    if (!fields->combinations->first) {
        if (usable(fields->combinations))
            report_no_cells(config, fields->combinations);
        *sweep = (Sweep){
            .cells = fields->combinations, .declared = sweep->declared, .runs = sweep->runs, .runs_unknown = true};
        return;
    }
    TitanCell *cells = arena_array(config->arena, sweep->declared_count, sizeof *cells);
    BatchKeyReader reader = {config, .precision_in_any_case = true};
    for (size_t i = 0; i < sweep->declared_count; i++)
        read_cell(&reader, &sweep->declared[i], &cells[i]);
    if (usable(fields->runs) && !fields->runs->first)
        report_empty_runs(config, fields->runs, "train no cell", false);
    sweep_select(config, fields->runs);
    rekey_default_cell(config);
}
