/* Whether CVS can read a key of batches, and the body beside it. */
#include "base/quote.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/shared_rules.h"
#include "training/model/precision.h"

const Rule RULE_SWEEP_BODY = {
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

Finding *report_precision_spelling(const Config *config, const Value *value, const char *known) {
    Finding *finding =
        config_report_exclusive(config, &RULE_PRECISION, CVSCONF_ERROR, value,
                                "CVS does not know %s in this spelling, and may train in another precision",
                                quoted(config->arena, value->text));
    return finding_help(finding, "write %s", known);
}

static Finding *report_key(const Config *config, const Cell *cell, const BatchKey *key) {
    static const char *const faults[] = {[KEY_UNREADABLE] = "is not MBS=<count>,GBS=<count>,PRECISION=<word>",
                                         [KEY_BAD_COUNT] = "needs batch sizes from 1 to 2147483647, in digits",
                                         [KEY_MISSPELT] = "must have this exact order and case, and no spaces"};
    if (key->fault == KEY_PRECISION_MISSPELT)
        return report_precision_spelling(config, key->precision, precision_named(key->precision->text)->name);
    Finding *finding = diag_error(config->diag, &RULE_SWEEP_KEY, json_key_place(config->arena, cell->body->node),
                                  "the key %s %s; CVS would %s", quoted(config->arena, cell->key), faults[key->fault],
                                  key->loads ? "pass it to the trainer as it is" : "refuse the file");
    finding->makes_unusable = key->fault != KEY_MISSPELT;
    return finding_help(finding_refused(finding, !key->loads), "write it like \"MBS=4,GBS=128,PRECISION=BF16\"");
}

/* The finding is about the cell, and so explains those on its entry in runs and on its thresholds. */
static void check_key(const Config *config, const Cell *cell, const BatchKey *key) {
    Finding *finding = finding_about(report_key(config, cell, key), cell->body, false);
    if (cell->renamed)
        cell_offer_rename(cell, finding_help(finding, "write %s, here, in runs and in the threshold file",
                                             quoted(config->arena, cell->renamed)));
    else if (key->proper)
        finding_help(finding, "delete it: the sweep has %s too", quoted(config->arena, key->proper));
}

static Finding *check_repeat(const Config *config, const Value *in_body, const Value *in_key) {
    if (!usable(in_body))
        return NULL;
    const bool differs = !str_equal(in_body->node->text, in_key->text);
    Finding *finding =
        config_report(config, &RULE_SWEEP_BODY, error_if(differs), in_body, "%s %s the key, which says %s%s",
                      in_body->key, differs ? "contradicts" : "only repeats", quoted(config->arena, in_key->text),
                      differs ? "; CVS would refuse the file" : "");
    return finding_help(finding_refused(finding, differs), "delete it from the body: the key sets it");
}

static void check_body(const Config *config, const Cell *cell, const BatchKey *key) {
    /* CVS compares the body with the parts as they are written, and those of such a key have been trimmed. */
    if (!usable(key->micro_batch) || !usable(key->global_batch) || (key->loads && key->fault == KEY_MISSPELT))
        return;
    check_repeat(config, value_member(cell->body, "micro_batch_size"), key->micro_batch);
    check_repeat(config, value_member(cell->body, "global_batch_size"), key->global_batch);
    Finding *finding = check_repeat(config, value_member(cell->body, "precision"), key->precision);
    if (finding && finding->refused)
        finding_explained_by(finding_explained_by(finding, cell->body), key->precision);
}

void batch_key_check(const Config *config, const Cell *cell, const BatchKey *key) {
    if (key->fault != KEY_RIGHT)
        check_key(config, cell, key);
    check_body(config, cell, key);
}

void report_unquoted(const Config *config, const Value *value) {
    Finding *finding =
        config_error(config, &RULE_WRONG_TYPE, value,
                     "%s must be a string in the default combination; CVS would refuse the file", value->key);
    finding_help(finding_refused(finding, true), "quote it: \"%s\"", value->text);
    finding_edit(finding, finding->place, json_quoted(config->arena, value->text));
}
