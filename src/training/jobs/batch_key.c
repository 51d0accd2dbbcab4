/* Reads and checks a cell's key of the form MBS=<count>,GBS=<count>,PRECISION=<word>. */
#include "training/jobs/batch_key.h"

#include "base/quote.h"
#include "training/jobs/shared_rules.h"
#include "training/model/precision.h"

enum { MICRO_BATCH, GLOBAL_BATCH, PRECISION, PARTS };

const char *sweep_key(Arena *arena, const char *micro_batch, const char *global_batch, const char *precision) {
    Text key = text_new(arena);
    const char *const pieces[] = {"MBS=", micro_batch, ",GBS=", global_batch, ",PRECISION=", precision};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        text_add(&key, pieces[i]);
    return text_string(&key);
}

/* Finds the three parts in any order, letter case and spacing. */
static bool split_key(Arena *arena, const char *key, const char *parts[PARTS]) {
    static const char *const names[PARTS] = {"MBS", "GBS", "PRECISION"};
    size_t count = 0;
    for (char *rest = arena_string(arena, key); rest && count <= PARTS; count++) {
        char *value = str_split(&rest, ',');
        const char *name = str_trimmed(arena, str_split(&value, '='));
        for (size_t i = 0; value && i < PARTS; i++) {
            if (str_equal_any_case(name, names[i]))
                parts[i] = str_trimmed(arena, value);
        }
    }
    return count == PARTS && parts[MICRO_BATCH] && parts[GLOBAL_BATCH] && parts[PRECISION];
}

/* The loader wants these three names, and after each any text without a comma. */
static bool loader_accepts(const char *key) {
    static const char *const names[PARTS] = {"MBS=", ",GBS=", ",PRECISION="};
    for (size_t i = 0; i < PARTS; i++) {
        const size_t length = strlen(names[i]);
        if (!str_starts(key, names[i]) || !key[length] || key[length] == ',')
            return false;
        key += length + strcspn(key + length, ",");
    }
    return !*key;
}

/* `text` is NULL where the key cannot be read. */
static const Value *value_in_key(Arena *arena, const Cell *cell, const Field *field, const char *text) {
    Value *value = schema_value(arena, field, cell->body, text ? text : "");
    value->node = cell->body->node;
    value->in_key = true;
    value->state = text && usable(value) ? VALUE_GIVEN : VALUE_FAULTY;
    return value;
}

static KeyFault read_key(const BatchKeyReader *reader, const Cell *cell, BatchKey *own) {
    static const char *const rows[PARTS] = {"micro_batch_size", "global_batch_size", "precision"};
    Arena *arena = reader->config->arena;
    const char *parts[PARTS] = {0};
    const bool split = split_key(arena, cell->key, parts) && str_is_alphanumeric(parts[PRECISION], "_-.");
    const Value **const values[PARTS] = {&own->micro_batch, &own->global_batch, &own->precision};
    for (size_t i = 0; i < PARTS; i++)
        *values[i] = value_in_key(arena, cell, field_named(cell->body->field, rows[i]), split ? parts[i] : NULL);
    if (!split)
        return KEY_UNREADABLE;
    const bool exact =
        str_equal(cell->key, sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], parts[PRECISION]));
    if (!usable(own->micro_batch) || !usable(own->global_batch))
        return KEY_BAD_COUNT;
    const Precision *known = precision_named(parts[PRECISION]);
    if (exact && (!known || reader->precision_in_any_case || str_equal(known->name, parts[PRECISION])))
        return KEY_RIGHT;
    own->proper = sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], known ? known->name : parts[PRECISION]);
    return exact ? KEY_PRECISION_MISSPELT : KEY_MISSPELT;
}

BatchKey batch_key_read(BatchKeyReader *reader, Cell *cell) {
    const Config *config = reader->config;
    BatchKey key = {.loads = loader_accepts(cell->key)};
    key.fault = read_key(reader, cell, &key);
    const Cell *rival = key.proper ? map_get(&reader->taken, key.proper) : NULL;
    if (rival)
        diag_forbid_rename(config->diag, json_key_place(config->arena, rival->body->node));
    if (key.proper && !rival && !map_get(&config->training->sweep->by_key, key.proper)) {
        *map_slot(config->arena, &reader->taken, key.proper) = cell;
        cell->renamed = key.proper;
    }
    return key;
}

void report_empty_runs(Config *config, const Value *runs, const char *effect, bool refused) {
    Finding *finding = config_error(config, &RULE_SWEEP_RUNS, runs, "sweep.runs is %s; CVS would %s",
                                    given(runs) ? "empty" : "missing", effect);
    const Value *first = config->training->sweep->cells->first;
    finding_help(finding_refused(finding, refused), "list the keys to run, such as [%s]",
                 quoted(config->arena, first ? first->key : "MBS=1,GBS=128,PRECISION=BF16"));
    config->training->sweep->runs_unknown = true;
}

const char *batch_key_of_job(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch) {
    return sweep_key(arena, arena_format(arena, "%lld", (long long)micro_batch),
                     arena_format(arena, "%lld", (long long)global_batch), job->from.precision->text);
}

/* ---- Whether CVS can read the key, and the body beside it ---- */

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

/* A key's finding is about the whole cell, so it hides the findings on the cell's entry in runs and on its thresholds.
 */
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
    /* CVS compares the body with the key's parts as they are written. Those of a misspelt key have been trimmed here,
     * so they are not compared. */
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
