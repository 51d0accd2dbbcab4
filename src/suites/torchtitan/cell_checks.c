/* Whether CVS can read each cell's key and body, and what in a body it ignores. */
#include "base/quote.h"
#include "suites/torchtitan/checks.h"

static void check_name(const Config *config, const Value *body) {
    const Value *name = ((const TitanParams *)body->members)->name;
    if (!name) {
        finding_refused(report_missing(config->diag, CVSCONF_ERROR, body, field_named(body->field, "name"),
                                       "CVS would refuse the file"),
                        true);
    } else if (!name->node->faulty && name->node->type != CVSCONF_STRING) {
        Finding *finding =
            config_error(config, &RULE_WRONG_TYPE, name, "name must be a string; CVS would refuse the file");
        finding_help(finding_refused(finding, true), "write %s", field_advice(config->arena, name->field));
        if (name->node->type == CVSCONF_NUMBER)
            finding_edit(finding, finding->place, json_quoted(config->arena, name->text));
    }
}

static void check_quoted(const Config *config, const Value *value) {
    if (given(value) && value->node->type != CVSCONF_STRING)
        report_unquoted(config, value);
}

static void check_ignored(const Config *config, const Value *in_body, const Value *used) {
    if (usable(in_body) && usable(used) && !str_equal(in_body->text, used->text))
        finding_help(config_warning(config, &RULE_SWEEP_BODY, in_body,
                                    "CVS ignores %s in a cell's body, and would use %s", in_body->key,
                                    quoted(config->arena, used->text)),
                     "delete it, and set it in train_params");
}

static void check_cell(const Config *config, const Cell *cell) {
    const TitanCell *own = titan_cell(cell);
    const TitanParams *body = cell->body->members;
    if (is_default_cell(cell)) {
        check_quoted(config, body->micro_batch_size);
        check_quoted(config, body->global_batch_size);
    } else {
        batch_key_check(config, cell, &own->key);
    }
    if (usable(cell->body))
        check_name(config, cell->body);
    check_ignored(config, body->training_iterations, own->params.training_iterations);
    check_ignored(config, body->torchtitan_root, own->params.torchtitan_root);
    check_ignored(config, body->nic_type, own->params.nic_type);
}

static void check_cells(const Config *config) {
    for (size_t i = 0; i < config->training->sweep->declared_count; i++)
        check_cell(config, &config->training->sweep->declared[i]);
}

const Check CHECK_TITAN_CELLS = {
    .of_config = check_cells, .of_format = true, .rules = {&RULE_SWEEP_KEY, &RULE_SWEEP_BODY}};
