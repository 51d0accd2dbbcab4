/* From the sweep's keys and bodies to each cell's train_params. */
#include "suites/megatron/cells.h"

static void read_cell(BatchKeyReader *reader, Cell *cell, MegatronCell *own) {
    const Config *config = reader->config;
    own->params = megatron_fields(config)->train_params;
    cell->detail = own;
    if (cell->body)
        value_overlay(&own->params, cell->body);
    own->params.model_name = megatron_fields(config)->train_params.model_name; /* CVS drops a body's */
    if (is_default_cell(cell))
        return;
    own->key = batch_key_read(reader, cell);
    own->params.micro_batch_size = own->key.micro_batch;
    own->params.global_batch_size = own->key.global_batch;
    own->params.precision = own->key.precision;
}

static void select_runs(Config *config, const SweepFields *fields) {
    const bool declared = fields->combinations->first;
    if (declared && usable(fields->runs) && !fields->runs->first)
        report_empty_runs(config, fields->runs, "refuse the file", true);
    if (!declared && usable(fields->combinations) && fields->runs->first)
        finding_help(config_warning(config, &RULE_SWEEP_RUNS, fields->runs,
                                    "there are no combinations, so CVS ignores runs and trains the default cell"),
                     "declare the combinations, or delete runs");
    sweep_select(config, declared ? fields->runs : NULL);
}

void read_cells(Config *config) {
    const SweepFields *fields = &megatron_fields(config)->sweep;
    const Sweep *sweep = config->training->sweep;
    sweep_declare(config, fields->combinations);
    MegatronCell *cells = arena_array(config->arena, sweep->declared_count, sizeof *cells);
    BatchKeyReader reader = {.config = config};
    for (size_t i = 0; i < sweep->declared_count; i++)
        read_cell(&reader, &sweep->declared[i], &cells[i]);
    select_runs(config, fields);
}

const TrainParams *cell_params(const Cell *cell) {
    return &megatron_cell(cell)->params;
}
