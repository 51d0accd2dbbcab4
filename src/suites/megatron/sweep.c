/* From the sweep, the smoke block and the checkpoint block to jobs. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/megatron.h"

enum { MICRO_BATCH, GLOBAL_BATCH, PRECISION, PARTS };

typedef struct {
    Value **of[PARTS];
} BatchValues;

static BatchValues batch_values(TrainParams *params) {
    return (BatchValues){{&params->micro_batch_size, &params->global_batch_size, &params->precision}};
}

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

/* Returns the finding about the precision's letter case, if that is its fault. */
static Finding *check_precision(Config *config, Value *value) {
    if (!usable(value))
        return NULL;
    const Precision *known = precision_named(str_trimmed(config->arena, value->text));
    if (known && str_equal(known->name, value->text))
        return NULL;
    const char *word = quoted(config->arena, value->text);
    if (known) {
        value->fault = config_error(config, RULE_PRECISION, value,
                                    "CVS does not know %s in this spelling, and may train in another precision", word);
        if (!value->in_key)
            finding_edit(value->fault, value->fault->place, json_quoted(config->arena, known->name));
        return finding_help(value->fault, "write %s", known->name);
    }
    const bool certain = megatron_of(config)->backend == BACKEND_MEGATRON_LM || !value->text[0];
    value->fault = config_report(config, RULE_PRECISION, error_if(certain), value, "unknown precision %s; %s", word,
                                 certain ? "another one would run under that label"
                                         : "it runs only if a Primus image adds a recipe for it");
    finding_help(value->fault, "use %s", precision_list(config->arena, ~0U));
    return NULL;
}

static Finding *report_key(Config *config, Cell *cell, const char *fault, bool refused) {
    cell->fault = diag_error(&config->diag, RULE_SWEEP_KEY, json_key_place(config->arena, cell->body->node),
                             "the key %s %s; CVS would %s", quoted(config->arena, cell->key), fault,
                             refused ? "refuse the file" : "pass it to the trainer as it is");
    return finding_help(finding_refused(cell->fault, refused), "write it like \"MBS=4,GBS=128,PRECISION=BF16\"");
}

/* `taken` holds the keys that other cells are being renamed to. */
static void offer_rename(Config *config, Cell *cell, const char *proper, Map *taken) {
    void **slot = map_slot(config->arena, taken, proper);
    if (*slot || map_get(&config->sweep.by_key, proper)) {
        finding_help(cell->fault, "delete it: the sweep has %s too", quoted(config->arena, proper));
        return;
    }
    *slot = cell;
    cell->renamed = proper;
    finding_help(cell->fault, "write %s, here, in runs and in the threshold file", quoted(config->arena, proper));
    cell_follow_rename(cell, json_key_place(config->arena, cell->body->node), cell->key);
}

static void check_repeat(Config *config, const Value *in_body, const Value *in_key) {
    if (!usable(in_body))
        return;
    const bool differs = !str_equal(in_body->text, in_key->text);
    if (differs && in_key->fault)
        return;
    Finding *finding =
        config_report(config, RULE_SWEEP_BODY, error_if(differs), in_body, "%s %s the key, which says %s%s",
                      in_body->key, differs ? "contradicts" : "only repeats", quoted(config->arena, in_key->text),
                      differs ? "; CVS would refuse the file" : "");
    finding_help(finding_refused(finding, differs), "delete it from the body: the key sets it");
}

static Value *value_in_key(Arena *arena, const Cell *cell, const Field *field, const char *text) {
    Value *value = schema_value(arena, field, cell->body, text);
    value->node = cell->body->node;
    value->in_key = true;
    value->state = usable(value) ? VALUE_GIVEN : VALUE_FAULTY;
    return value;
}

static void read_key(Config *config, Cell *cell, TrainParams *params, Map *taken) {
    Arena *arena = config->arena;
    const BatchValues values = batch_values(params);
    const char *parts[PARTS] = {0};
    const bool split = split_key(arena, cell->key, parts) && str_consists_of(parts[PRECISION], ALPHANUMERIC "_-.");
    for (size_t i = 0; i < PARTS; i++) {
        *values.of[i] = value_in_key(arena, cell, (*values.of[i])->field, split ? parts[i] : "");
        if (!split)
            (*values.of[i])->state = VALUE_FAULTY;
    }
    if (!split) {
        report_key(config, cell, "is not MBS=<count>,GBS=<count>,PRECISION=<word>", true);
        return;
    }
    const bool exact =
        str_equal(cell->key, sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], parts[PRECISION]));
    if (!usable(params->micro_batch_size) || !usable(params->global_batch_size)) {
        report_key(config, cell, "needs batch sizes from 1 to 2147483647, in digits", !exact);
        return;
    }
    const Precision *known = precision_named(parts[PRECISION]);
    if (!exact)
        params->precision->fault = report_key(config, cell, "must have this exact order and case, and no spaces", true);
    else
        cell->fault = check_precision(config, params->precision);
    if (cell->fault)
        offer_rename(config, cell,
                     sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], known ? known->name : parts[PRECISION]),
                     taken);
    const BatchValues in_body = batch_values(cell->body->members);
    for (size_t i = 0; i < PARTS; i++)
        check_repeat(config, *in_body.of[i], *values.of[i]);
}

static void report_unquoted(Config *config, const Value *value) {
    Finding *finding =
        config_error(config, RULE_WRONG_TYPE, value,
                     "%s must be a string in the default combination; CVS would refuse the file", value->key);
    finding_help(finding_refused(finding, true), "quote it: \"%s\"", value->text);
    finding_edit(finding, finding->place, json_quoted(config->arena, value->text));
}

/* The default cell takes its batch from train_params; one that is declared, from its body. */
static void read_default_cell(Config *config, const Cell *cell, TrainParams *params) {
    const BatchValues values = batch_values(params);
    for (size_t i = 0; i < PARTS; i++) {
        Value *value = *values.of[i];
        const bool in_body = cell->body && i != PRECISION;
        const Value *home = in_body ? cell->body : value->owner;
        if (usable(home) && (value->state == VALUE_ABSENT || value->owner != home))
            finding_refused(report_missing(&config->diag, CVSCONF_ERROR, home, value->field,
                                           "the default cell needs it, having no key to take it from"),
                            !cell->body || in_body);
        else if (in_body && usable(value) && value->node->type != CVSCONF_STRING)
            report_unquoted(config, value);
    }
    check_precision(config, params->precision);
}

static Job *read_cell(Config *config, Cell *cell, Job *job, Map *taken) {
    const TrainParams *base = &megatron_of(config)->settings.train_params;
    *job = (Job){.kind = JOB_CELL, .cell = cell, .params = *base};
    if (cell->body)
        value_overlay(&job->params, cell->body);
    if (!cell->body || str_equal(cell->key, DEFAULT_CELL))
        read_default_cell(config, cell, &job->params);
    else
        read_key(config, cell, &job->params, taken);
    return job;
}

static void select_runs(Config *config, const SweepFields *fields) {
    const bool declared = fields->combinations->first;
    if (declared && usable(fields->runs) && !fields->runs->first) {
        Finding *finding =
            config_error(config, RULE_SWEEP_RUNS, fields->runs, "sweep.runs is %s; CVS would refuse the file",
                         given(fields->runs) ? "empty" : "missing");
        finding_help(finding_refused(finding, true), "list the keys to run, such as [%s]",
                     quoted(config->arena, fields->combinations->first->key));
        config->sweep.in_doubt = true;
    }
    if (!declared && usable(fields->combinations) && fields->runs->first)
        finding_help(config_warning(config, RULE_SWEEP_RUNS, fields->runs,
                                    "there are no combinations, so CVS ignores runs and trains the default cell"),
                     "declare the combinations, or delete runs");
    sweep_select(config, declared ? fields->runs : NULL);
}

static void add_job(Config *config, Job job) {
    Megatron *megatron = megatron_of(config);
    job_resolve(config->arena, &job, megatron->backend);
    megatron->jobs[megatron->job_count++] = job;
}

Job smoke_job(const MegatronFields *settings) {
    Job job = {.kind = JOB_SMOKE, .params = settings->train_params};
    job.params.micro_batch_size = settings->smoke.micro_batch_size;
    job.params.global_batch_size = settings->smoke.global_batch_size;
    job.params.precision = settings->smoke.precision;
    job.params.training_iterations = settings->smoke.iters;
    return job;
}

static void add_fixed_jobs(Config *config, Megatron *megatron) {
    MegatronFields *settings = &megatron->settings;
    Value *batch = settings->smoke.global_batch_size;
    if (usable(batch) && !batch->text[0]) {
        batch->text = config->distributed ? "16" : "8";
        parse_count(batch->text, &batch->integer);
    }
    check_precision(config, settings->smoke.precision);
    Job job = smoke_job(settings);
    if (is_on(settings->smoke.enabled))
        add_job(config, job);
    job.kind = JOB_CHECKPOINT;
    job.params.training_iterations = settings->checkpoint.save_iters;
    if (checkpoint_test_runs(megatron))
        add_job(config, job);
}

void expand_sweep(Config *config) {
    Megatron *megatron = megatron_of(config);
    const Sweep *sweep = &config->sweep;
    sweep_declare(config, megatron->settings.sweep.combinations);
    Job *declared = arena_array(config->arena, sweep->declared_count, sizeof *declared);
    Map taken = {0};
    for (size_t i = 0; i < sweep->declared_count; i++)
        sweep->declared[i].detail = read_cell(config, &sweep->declared[i], &declared[i], &taken);
    select_runs(config, &megatron->settings.sweep);
    megatron->jobs = arena_array(config->arena, sweep->run_count + 2, sizeof(Job));
    for (size_t i = 0; i < sweep->run_count; i++)
        add_job(config, *(const Job *)sweep->runs[i]->detail);
    add_fixed_jobs(config, megatron);
}
