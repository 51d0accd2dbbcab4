/* Whether CVS can read each cell's key, body and precision. */
#include "base/quote.h"
#include "suites/megatron/cells.h"
#include "suites/megatron/checks.h"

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

/* The default cell takes its batch from train_params; one that is declared, from its body. */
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
