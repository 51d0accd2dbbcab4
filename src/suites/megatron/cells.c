/* Reads each cell's train_params from its key and body, and checks that CVS can read them too. */
#include "suites/megatron/cells.h"

#include "base/quote.h"
#include "base/str.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/shared_rules.h"
#include "training/model/precision.h"

/* The `detail` of a Cell. */
typedef struct {
    TrainParams params;
    BatchKey key; /* not set in the default cell */
} MegatronCell;

static const MegatronCell *megatron_cell(const Cell *cell) {
    return cell->detail;
}

static void read_cell(BatchKeyReader *reader, Cell *cell, MegatronCell *own) {
    const Config *config = reader->config;
    own->params = megatron_fields(config)->train_params;
    cell->detail = own;
    if (cell->body)
        value_overlay(&own->params, cell->body);
    own->params.model_name = megatron_fields(config)->train_params.model_name; /* CVS ignores a model_name in a body */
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

void megatron_read_cells(Config *config) {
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

static const char *first_usable(const Value *own, const Value *of_cell, const char *fallback) {
    return usable(own) && own->text[0] ? own->text : usable(of_cell) && of_cell->text[0] ? of_cell->text : fallback;
}

/* A config with a sweep need not have batches or a precision in train_params; its first cell's are then used. */
const char *megatron_usual_key(const Config *config) {
    const TrainParams *own = &megatron_fields(config)->train_params;
    const TrainParams *cell = config->training->sweep->run_count ? cell_params(config->training->sweep->runs[0]) : own;
    const char *written = first_usable(own->precision, cell->precision, "BF16");
    const Precision *precision = precision_named(written);
    return sweep_key(config->arena, first_usable(own->micro_batch_size, cell->micro_batch_size, "1"),
                     first_usable(own->global_batch_size, cell->global_batch_size, "1"),
                     precision ? precision->name : written);
}

/* Whether CVS can read each cell's key and body. */

static void check_precision(const Config *config, const Value *value) {
    if (!usable(value))
        return;
    const Precision *known = precision_named(str_trimmed(config->arena, value->text));
    if (known && !str_equal(known->name, value->text)) {
        Finding *finding = report_precision_spelling(config, value, known->name);
        finding_edit(finding, finding->place, json_quoted(config->arena, known->name));
    } else if (!known) {
        const bool certain = megatron_backend(config) == BACKEND_MEGATRON_LM || !value->text[0];
        finding_help(config_report_exclusive(config, &RULE_PRECISION, error_if(certain), value,
                                             "unknown precision %s; %s", quoted(config->arena, value->text),
                                             certain ? "another one would run under that label"
                                                     : "it runs only if a Primus image adds a recipe for it"),
                     "use %s", precision_list(config->arena, ~0U));
    }
}

/* The default cell takes its batch from train_params, or from its body if the sweep declares it. */
static void check_default_cell(const Config *config, const Cell *cell) {
    const TrainParams *params = cell_params(cell);
    const Value *const values[] = {params->micro_batch_size, params->global_batch_size, params->precision};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const Value *value = values[i];
        const bool in_body = cell->body && value != params->precision;
        const Value *home = in_body ? cell->body : value->owner;
        if (usable(home) && (value->state == VALUE_ABSENT || value->owner != home))
            finding_refused(report_missing(config->diag, CVSCONF_ERROR, home, value->field,
                                           "the default cell needs it, having no key to take it from"),
                            !cell->body || in_body);
        else if (in_body && usable(value) && value->node->type != CVSCONF_STRING)
            report_unquoted(config, value);
    }
    check_precision(config, params->precision);
}

static void check_model_name(const Config *config, const Cell *cell) {
    const Value *own = cell->body ? ((const TrainParams *)cell->body->members)->model_name : NULL;
    const Value *used = cell_params(cell)->model_name;
    if (usable(own) && usable(used) && !str_equal(own->text, used->text))
        finding_help(config_warning(config, &RULE_SWEEP_BODY, own, "CVS drops a model_name here, and would use %s",
                                    quoted(config->arena, used->text)),
                     "delete it, and give the other model a config of its own");
}

static void check_cells(const Config *config) {
    for (size_t i = 0; i < config->training->sweep->declared_count; i++) {
        const Cell *cell = &config->training->sweep->declared[i];
        check_model_name(config, cell);
        if (is_default_cell(cell)) {
            check_default_cell(config, cell);
        } else {
            const BatchKey *key = &megatron_cell(cell)->key;
            if (key->fault == KEY_RIGHT)
                check_precision(config, key->precision);
            batch_key_check(config, cell, key);
        }
    }
    check_precision(config, megatron_fields(config)->smoke.precision);
}

const Check CHECK_MEGATRON_CELLS = {
    .of_config = check_cells, .of_format = true, .rules = {&RULE_SWEEP_KEY, &RULE_PRECISION, &RULE_SWEEP_BODY}};
