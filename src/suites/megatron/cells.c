/* From the sweep's keys and bodies to each cell's train_params. */
#include "suites/megatron/cells.h"
#include "base/quote.h"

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

/* `text` is NULL where the key cannot be read. */
static const Value *value_in_key(Arena *arena, const Cell *cell, const Field *field, const char *text) {
    Value *value = schema_value(arena, field, cell->body, text ? text : "");
    value->node = cell->body->node;
    value->in_key = true;
    value->state = text && usable(value) ? VALUE_GIVEN : VALUE_FAULTY;
    return value;
}

static KeyFault read_key(Arena *arena, const Cell *cell, MegatronCell *own) {
    TrainParams *params = &own->params;
    const char *parts[PARTS] = {0};
    const bool split = split_key(arena, cell->key, parts) && str_consists_of(parts[PRECISION], ALPHANUMERIC "_-.");
    const Value **const values[PARTS] = {&params->micro_batch_size, &params->global_batch_size, &params->precision};
    for (size_t i = 0; i < PARTS; i++)
        *values[i] = value_in_key(arena, cell, (*values[i])->field, split ? parts[i] : NULL);
    if (!split)
        return KEY_UNREADABLE;
    own->exact = str_equal(cell->key, sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], parts[PRECISION]));
    if (!usable(params->micro_batch_size) || !usable(params->global_batch_size))
        return KEY_BAD_COUNT;
    const Precision *known = precision_named(parts[PRECISION]);
    if (own->exact && (!known || str_equal(known->name, parts[PRECISION])))
        return KEY_RIGHT;
    own->proper = sweep_key(arena, parts[MICRO_BATCH], parts[GLOBAL_BATCH], known ? known->name : parts[PRECISION]);
    return own->exact ? KEY_PRECISION_MISSPELT : KEY_MISSPELT;
}

/* `taken` holds the keys that other cells are being renamed to. */
static void read_cell(Config *config, Cell *cell, MegatronCell *own, Map *taken) {
    own->params = megatron_fields(config)->train_params;
    cell->detail = own;
    if (cell->body)
        value_overlay(&own->params, cell->body);
    own->params.model_name = megatron_fields(config)->train_params.model_name; /* CVS drops a body's */
    if (!is_default_cell(cell))
        own->fault = read_key(config->arena, cell, own);
    const Cell *rival = own->proper ? map_get(taken, own->proper) : NULL;
    if (rival)
        diag_forbid_rename(config->diag, json_key_place(config->arena, rival->body->node));
    if (own->proper && !rival && !map_get(&config->sweep->by_key, own->proper)) {
        *map_slot(config->arena, taken, own->proper) = cell;
        cell->renamed = own->proper;
    }
}

static void select_runs(Config *config, const SweepFields *fields) {
    const bool declared = fields->combinations->first;
    if (declared && usable(fields->runs) && !fields->runs->first) {
        Finding *finding =
            config_error(config, &RULE_SWEEP_RUNS, fields->runs, "sweep.runs is %s; CVS would refuse the file",
                         given(fields->runs) ? "empty" : "missing");
        finding_help(finding_refused(finding, true), "list the keys to run, such as [%s]",
                     quoted(config->arena, fields->combinations->first->key));
        config->sweep->runs_unknown = true;
    }
    if (!declared && usable(fields->combinations) && fields->runs->first)
        finding_help(config_warning(config, &RULE_SWEEP_RUNS, fields->runs,
                                    "there are no combinations, so CVS ignores runs and trains the default cell"),
                     "declare the combinations, or delete runs");
    sweep_select(config, declared ? fields->runs : NULL);
}

void read_cells(Config *config) {
    const SweepFields *fields = &megatron_fields(config)->sweep;
    const Sweep *sweep = config->sweep;
    sweep_declare(config, fields->combinations);
    MegatronCell *cells = arena_array(config->arena, sweep->declared_count, sizeof *cells);
    Map taken = {0};
    for (size_t i = 0; i < sweep->declared_count; i++)
        read_cell(config, &sweep->declared[i], &cells[i], &taken);
    select_runs(config, fields);
}

const TrainParams *cell_params(const Cell *cell) {
    return &megatron_cell(cell)->params;
}
