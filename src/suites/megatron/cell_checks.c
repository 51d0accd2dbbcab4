/* Whether CVS can read each cell's key, body and precision. */
#include "base/quote.h"
#include "suites/megatron/cells.h"
#include "suites/megatron/checks.h"

static const Rule RULE_SWEEP_BODY = {
    .name = "sweep-body",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a cell's body that repeats or contradicts its key",
    .why = "The key sets the batch sizes and the precision. CVS refuses a body that says otherwise; one that says the "
           "same is a warning, since the next edit will make them differ. So is another model_name, which CVS drops.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=FP8\": {\"global_batch_size\": \"256\"}",
    .right = "\"MBS=4,GBS=256,PRECISION=FP8\": {}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN}},
};

static Finding *report_precision_spelling(const Config *config, const Value *value, const Precision *known) {
    Finding *finding =
        config_report_exclusive(config, &RULE_PRECISION, CVSCONF_ERROR, value,
                                "CVS does not know %s in this spelling, and may train in another precision",
                                quoted(config->arena, value->text));
    return finding_help(finding, "write %s", known->name);
}

static void check_precision(const Config *config, const Value *value) {
    if (!usable(value))
        return;
    const Precision *known = precision_named(str_trimmed(config->arena, value->text));
    if (known && !str_equal(known->name, value->text)) {
        Finding *finding = report_precision_spelling(config, value, known);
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

static Finding *report_key(const Config *config, const Cell *cell) {
    static const char *const faults[] = {[KEY_UNREADABLE] = "is not MBS=<count>,GBS=<count>,PRECISION=<word>",
                                         [KEY_BAD_COUNT] = "needs batch sizes from 1 to 2147483647, in digits",
                                         [KEY_MISSPELT] = "must have this exact order and case, and no spaces"};
    const MegatronCell *own = megatron_cell(cell);
    if (own->fault == KEY_PRECISION_MISSPELT)
        return report_precision_spelling(config, own->params.precision, precision_named(own->params.precision->text));
    Finding *finding = diag_error(config->diag, &RULE_SWEEP_KEY, json_key_place(config->arena, cell->body->node),
                                  "the key %s %s; CVS would %s", quoted(config->arena, cell->key), faults[own->fault],
                                  own->exact ? "pass it to the trainer as it is" : "refuse the file");
    finding->makes_unusable = own->fault != KEY_MISSPELT;
    return finding_help(finding_refused(finding, !own->exact), "write it like \"MBS=4,GBS=128,PRECISION=BF16\"");
}

/* The finding is about the cell, and so explains those on its entry in runs and on its thresholds. */
static void check_key(const Config *config, const Cell *cell) {
    const MegatronCell *own = megatron_cell(cell);
    if (own->fault == KEY_RIGHT) {
        check_precision(config, own->params.precision);
        return;
    }
    Finding *finding = finding_about(report_key(config, cell), cell->body, false);
    if (cell->renamed)
        cell_offer_rename(cell, finding_help(finding, "write %s, here, in runs and in the threshold file",
                                             quoted(config->arena, cell->renamed)));
    else if (own->proper)
        finding_help(finding, "delete it: the sweep has %s too", quoted(config->arena, own->proper));
}

static Finding *check_repeat(const Config *config, const Value *in_body, const Value *in_key) {
    if (!usable(in_body))
        return NULL;
    const bool differs = !str_equal(in_body->text, in_key->text);
    Finding *finding =
        config_report(config, &RULE_SWEEP_BODY, error_if(differs), in_body, "%s %s the key, which says %s%s",
                      in_body->key, differs ? "contradicts" : "only repeats", quoted(config->arena, in_key->text),
                      differs ? "; CVS would refuse the file" : "");
    return finding_help(finding_refused(finding, differs), "delete it from the body: the key sets it");
}

static void check_body(const Config *config, const Cell *cell) {
    const TrainParams *body = cell->body->members, *params = cell_params(cell);
    if (!usable(params->micro_batch_size) || !usable(params->global_batch_size))
        return;
    check_repeat(config, body->micro_batch_size, params->micro_batch_size);
    check_repeat(config, body->global_batch_size, params->global_batch_size);
    Finding *finding = check_repeat(config, body->precision, params->precision);
    if (finding && finding->refused)
        finding_explained_by(finding_explained_by(finding, cell->body), params->precision);
}

static void report_unquoted(const Config *config, const Value *value) {
    Finding *finding =
        config_error(config, &RULE_WRONG_TYPE, value,
                     "%s must be a string in the default combination; CVS would refuse the file", value->key);
    finding_help(finding_refused(finding, true), "quote it: \"%s\"", value->text);
    finding_edit(finding, finding->place, json_quoted(config->arena, value->text));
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
    for (size_t i = 0; i < config->sweep->declared_count; i++) {
        const Cell *cell = &config->sweep->declared[i];
        check_model_name(config, cell);
        if (is_default_cell(cell)) {
            check_default_cell(config, cell);
        } else {
            check_key(config, cell);
            check_body(config, cell);
        }
    }
    check_precision(config, megatron_fields(config)->smoke.precision);
}

const Check CHECK_MEGATRON_CELLS = {
    .of_config = check_cells, .of_format = true, .rules = {&RULE_SWEEP_KEY, &RULE_PRECISION, &RULE_SWEEP_BODY}};
