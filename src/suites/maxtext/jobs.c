#include "suites/maxtext/jobs.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/known_settings.h"
#include "training/training.h"

/* From the sweep's keys to settings. */

static const Field QUANTIZATION = {.key = "quantization", .type = FIELD_STRING};

typedef struct {
    Config *config;
    Cell *cell;
    Value *settings; /* an object */
    size_t unreadable, labels;
} KeyReader;

/* A cell's key gets only one finding, so the reading of a huge key stops after this many faults. */
enum { MAX_FAULTS = 16 };

const char *maxtext_fp8_of_key(const char *gpu_name) {
    return str_starts_any_case(gpu_name, "mi35") ? "fp8" : "nanoo_fp8";
}

/* The quantization for a precision, or NULL. */
static const char *quantization_for(const Config *config, const char *precision) {
    if (str_equal_any_case(precision, "FP8"))
        return maxtext_fp8_of_key(config->training->common->gpu_name->text);
    return str_equal_any_case(precision, "BF16") ? "" : NULL;
}

#define report_key(reader, severity, ...)                                                                              \
    diag_report((reader)->config->diag, &RULE_SWEEP_KEY, severity,                                                     \
                json_key_place((reader)->config->arena, (reader)->cell->body->node), __VA_ARGS__)

/* `text` is NULL where CVS cannot read the part. */
static void set_from_key(KeyReader *reader, const char *part, const Field *field, const char *text) {
    Arena *arena = reader->config->arena;
    if (text) {
        Value **tail = &reader->settings->first;
        while (*tail && (*tail)->field != field)
            tail = &(*tail)->next;
        Value *value = schema_value(arena, field, reader->settings, text);
        value->node = reader->cell->body->node;
        value->in_key = true;
        value->next = *tail ? (*tail)->next : NULL;
        *tail = value;
    } else if (reader->unreadable++ < MAX_FAULTS && !json_get(reader->cell->body->node, field->key)) {
        const bool precision = field == &QUANTIZATION;
        finding_help(report_key(reader, CVSCONF_ERROR, "CVS cannot read %s, and would %s under this label",
                                quoted(arena, part), precision ? "train in BF16" : "use maxtext_config's value"),
                     "use %s, or set %s in this cell's body", precision ? "BF16 or FP8" : "digits, above 0",
                     field->key);
    }
}

static void read_part(KeyReader *reader, const char *part) {
    Arena *arena = reader->config->arena;
    const MaxTextSettings *base = &maxtext_fields(reader->config)->train_params.maxtext_config;
    char *rest = arena_string(arena, part);
    const char *name = str_trimmed(arena, str_split(&rest, '='));
    if (!rest)
        return;
    const char *text = str_trimmed(arena, rest);
    int64_t count;
    if (str_equal_any_case(name, "BS"))
        set_from_key(reader, part, base->per_device_batch_size->field, parse_count(text, &count) ? text : NULL);
    else if (str_equal_any_case(name, "SL"))
        set_from_key(reader, part, base->max_target_length->field, parse_count(text, &count) ? text : NULL);
    else if (str_equal_any_case(name, "PRECISION"))
        set_from_key(reader, part, &QUANTIZATION, quantization_for(reader->config, text));
    else if (reader->labels++ == 0)
        finding_help(report_key(reader, CVSCONF_WARNING, "%s looks like a setting, but to CVS it is only a label",
                                quoted(arena, part)),
                     "a key sets BS, PRECISION and SL; put other settings in the cell's body");
}

static Value *read_key(Config *config, Cell *cell) {
    if (!cell->body)
        return NULL;
    KeyReader reader = {config, cell, .settings = arena_alloc(config->arena, sizeof(Value))};
    reader.settings->owner = cell->body;
    for (char *rest = arena_string(config->arena, cell->key); rest;)
        read_part(&reader, str_split(&rest, ','));
    return reader.settings;
}

/* Declares the cells, each with the settings of its key as its `detail`, and picks those that run. */
static void read_cells(Config *config) {
    const Sweep *sweep = config->training->sweep;
    sweep_declare(config, maxtext_fields(config)->sweeps);
    for (size_t i = 0; i < sweep->declared_count; i++)
        sweep->declared[i].detail = read_key(config, &sweep->declared[i]);
    sweep_select(config, maxtext_fields(config)->runs);
}

/* A job's settings, in layers: maxtext_config, the cell's key, its body, and a test's own. */

static const Value *if_set(const Value *value) {
    return value && value->state != VALUE_ABSENT ? value : NULL;
}

const Value *job_setting(const Job *job, const char *key) {
    const MaxTextJob *own = job->detail;
    const Value *base = map_get(own->base_settings, key);
    if (base && base->field->key)
        return if_set(*(const Value *const *)((const char *)&own->settings + base->field->offset));
    const Value *const layers[] = {own->overrides, own->body, own->from_key};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        const Value *value = layers[i] ? if_set(value_member(layers[i], key)) : NULL;
        if (value)
            return value;
    }
    return if_set(base);
}

double job_setting_number(const Job *job, const char *key, double fallback) {
    const char *text = value_string(job_setting(job, key));
    double number;
    if (!text)
        return fallback;
    if (parse_number(text, &number))
        return number;
    return str_find_any_case(text, TRUE_WORDS) ? 1 : str_find_any_case(text, FALSE_WORDS) ? 0 : fallback;
}

static int layer_rank(const MaxTextJob *own, const Value *value) {
    if (!given(value))
        return 0;
    return value->owner == own->overrides ? 3 : value->owner == own->body ? 2 : 1;
}

const Value *setting_blame(const Job *job, const Value *const *values, size_t count) {
    const Value *blamed = values[0];
    for (size_t i = 1; i < count; i++) {
        if (layer_rank(job->detail, values[i]) > layer_rank(job->detail, blamed))
            blamed = values[i];
    }
    return blamed;
}

/* A count, or `fallback` if it is absent; 0 if it is a fraction, faulty or out of range. */
static int64_t whole_number(const Value *value, int64_t fallback) {
    if (value->state == VALUE_ABSENT)
        return fallback;
    const bool in_range = usable(value) && value->number >= 1 && value->number <= INT32_MAX;
    return in_range && (double)(int64_t)value->number == value->number ? (int64_t)value->number : 0;
}

/* NULL for a quantization that is neither off nor FP8. */
static const Precision *precision_of(const Value *quantization) {
    if (!quantization)
        return precision_named("BF16");
    if (!usable(quantization))
        return NULL;
    const char *text = quantization->text;
    if (strstr(text, "fp8"))
        return precision_named(strstr(text, "mxfp8") ? "MXFP8" : "FP8");
    return !text[0] || str_equal(text, "null") || str_equal_any_case(text, "none") ? precision_named("BF16") : NULL;
}

static void set_figures(const Config *config, Job *job) {
    const MaxTextSettings *settings = settings_of(job);
    const MaxTextModel *model = maxtext_model_named(value_string(settings->model_name));
    job->from = (JobSources){.model = settings->model_name,
                             .precision = job_setting(job, "quantization"),
                             .micro_batch = settings->per_device_batch_size,
                             .sequence = settings->max_target_length,
                             .steps = settings->steps};
    job->model = model ? model->shape : NULL;
    job->precision = precision_of(job->from.precision);
    job->micro_batch = whole_number(job->from.micro_batch, MAXTEXT_DEFAULT_BATCH);
    job->sequence = whole_number(job->from.sequence, MAXTEXT_DEFAULT_LENGTH);
    job->steps = value_integer(job->from.steps);
    const bool has_cost = job->model && !job->model->other_attention_weights;
    job->flops_per_token = has_cost && job->sequence ? flops_per_token(job->model, job->sequence) : 0;
    job->peak_tflops =
        config->training->gpu && job->precision ? config->training->gpu->peak_tflops[job->precision->width] : 0;
}

static void apply_cell(MaxTextJob *own, const Cell *cell) {
    if (!cell->body)
        return;
    own->from_key = cell->detail;
    own->body = cell->body;
    VALUE_EACH (setting, own->from_key) {
        if (setting->field == own->settings.per_device_batch_size->field)
            own->settings.per_device_batch_size = setting;
        else if (setting->field == own->settings.max_target_length->field)
            own->settings.max_target_length = setting;
    }
    value_overlay(&own->settings, cell->body);
}

static void apply_overrides(MaxTextSettings *settings, const Value *overrides) {
    VALUE_EACH (setting, overrides) {
        if (setting->node && setting->field->key)
            *(const Value **)((char *)settings + setting->field->offset) = setting;
    }
}

/* CVS runs the smoke test in BF16, whatever maxtext_config says. */
static const Value *smoke_overrides(Arena *arena, const Value *smoke) {
    static const Field settings[] = {{.key = "dtype", .type = FIELD_STRING, .fallback = "bfloat16"},
                                     {.key = "weight_dtype", .type = FIELD_STRING, .fallback = "bfloat16"},
                                     {.key = "quantization", .type = FIELD_STRING, .fallback = ""}};
    Value *overrides = arena_alloc(arena, sizeof *overrides);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Value *value = schema_value(arena, &settings[i], smoke, settings[i].fallback);
        value->next = overrides->first;
        overrides->first = value;
    }
    return overrides;
}

static const Map *members_by_key(Arena *arena, const Value *object) {
    Map *map = arena_alloc(arena, sizeof *map);
    map_reserve(arena, map, object->field->block->count);
    for (Value *member = object->first; member; member = member->next)
        *map_slot(arena, map, member->key) = member;
    return map;
}

/* The size of an axis; 0 if it is unknown, or depends on the nodes. */
static int64_t fixed_size(const Layout *layout, size_t axis) {
    if (!layout->preset || !sizes_make(&layout->ici, layout->gpus_per_node) || layout->dcn.sizes[axis] == FILL)
        return 0;
    if (!layout->ici.sizes[axis]) /* the mesh lacks the axis */
        return 1;
    return saturating_product(size_in(&layout->ici, axis, layout->gpus_per_node), layout->dcn.sizes[axis]);
}

/* `cell` is the one whose settings the job has, or NULL. */
static void add_job(Config *config, const Map *base_settings, JobKind kind, const Cell *cell) {
    const MaxTextFields *fields = maxtext_fields(config);
    MaxTextJob *own = arena_alloc(config->arena, sizeof *own);
    own->params = &fields->train_params;
    own->base_settings = base_settings;
    own->settings = fields->train_params.maxtext_config;
    if (cell)
        apply_cell(own, cell);
    if (kind == JOB_SMOKE) {
        own->overrides = smoke_overrides(config->arena, fields->smoke.self);
        own->settings.steps = fields->smoke.steps;
        own->settings.per_device_batch_size = fields->smoke.per_device_batch_size;
        own->settings.max_target_length = fields->smoke.max_target_length;
    } else if (kind == JOB_CHECKPOINT) {
        own->overrides = fields->checkpoint_resume.smoke_model_overrides.self;
        apply_overrides(&own->settings, own->overrides);
        own->settings.steps = fields->checkpoint_resume.steps_before_ckpt;
    }
    own->layout = layout_of(&own->settings, config->training->hardware.gpus_per_node);
    Job *job = job_add(config, kind, kind == JOB_CELL ? cell : NULL);
    job->detail = own;
    job->mesh_tp = fixed_size(&own->layout, AXIS_tensor);
    job->mesh_pp = fixed_size(&own->layout, AXIS_stage);
    set_figures(config, job);
}

static const Cell *checkpoint_cell(const Config *config) {
    const char *key = value_string(maxtext_fields(config)->checkpoint_resume.sweep);
    const Cell *named = key ? map_get(&config->training->sweep->by_key, key) : NULL;
    return named && named->runs ? named : config->training->sweep->runs[0];
}

/* The node counts that suit all the jobs. */

enum { MAX_NODES_LISTED = 1024 };

static void keep_counts_in(NodeCounts *list, NodeRange range) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (node_range_has(range, list->counts[i]))
            list->counts[kept++] = list->counts[i];
    }
    list->count = kept;
}

static void find_fits(Config *config) {
    NodeCounts list = {.count = config->training->distributed ? MAX_NODES_LISTED : 1,
                       .known = !config->training->sweep->runs_unknown};
    list.counts = arena_grow(config->arena, NULL, 0, list.count * sizeof *list.counts);
    for (size_t i = 0; i < list.count; i++)
        list.counts[i] = (int64_t)i + 1;
    NodeRange last = {.least = 1};
    for (const Job *job = config->training->jobs;
         job < config->training->jobs + config->training->job_count && list.count; job++) {
        const Layout *layout = job_layout(job);
        const NodeRange range = layout->preset ? layout_node_range(layout) : last;
        list.known &= layout->preset != NULL;
        if (range.least != last.least || range.room != last.room || range.not_on_one != last.not_on_one)
            keep_counts_in(&list, last = range);
        /* A job that suits no count by itself has a finding of its own. */
        if (!list.count && range.least && range.least <= MAX_NODES_LISTED && layout->dcn.fills < 2)
            config->training->job_without_nodes = job;
    }
    config->training->fits = list;
}

int64_t nodes_to_show(const Config *config, const Layout *layout) {
    const NodeCounts *fits = &config->training->fits;
    if (config->nodes)
        return config->nodes;
    return fits->count ? fits->counts[fits->count > 1 && fits->counts[0] == 1] : layout->dcn.product;
}

/* Keys that MaxText does not know. */

static void report_unknown_setting(const Config *config, const Value *setting) {
    const char *meant = diag_wants_advice(config->diag) ? maxtext_key_meant(setting->key) : NULL;
    Finding *finding = diag_warning(config->diag, &RULE_UNKNOWN_KEY, json_key_place(config->arena, setting->node),
                                    "unknown key %s; MaxText would refuse it, unless the image's version knows it",
                                    quoted(config->arena, setting->key));
    finding_suggest(finding, meant, "delete it, or check it against base.yml in the image");
    if (meant && maxtext_key_surely_means(setting->key, meant) &&
        is_sole_misspelling(setting->node, setting->owner->field, meant) &&
        maxtext_key_takes(meant, yaml_read(config->arena, setting->node)))
        finding_edit(finding, finding->place, json_quoted(config->arena, meant));
    /* The intended setting is marked as faulty, so that no check relies on its default. */
    Value *intended =
        finding->edits && !config->diag->assume_nothing ? (Value *)value_member(setting->owner, meant) : NULL;
    if (intended && intended->state == VALUE_ABSENT) {
        intended->state = VALUE_FAULTY;
        finding_assumed(finding);
    }
}

static void report_if_unknown(const Config *config, const Value *setting, bool in_body) {
    (void)in_body;
    if (!maxtext_knows(setting->key))
        report_unknown_setting(config, setting);
}

void maxtext_resolve_jobs(Config *config) {
    const JsonNode *hcas = config->training->common->container.env.NCCL_IB_HCA->node;
    config_set_mode(config, hcas && hcas->source->role == SOURCE_CONFIG && hcas->text[0]);
    maxtext_visit_other_settings(config, report_if_unknown);
    read_cells(config);
    jobs_reserve(config);
    const Map *base_settings = members_by_key(config->arena, maxtext_fields(config)->train_params.maxtext_config.self);
    for (size_t i = 0; i < config->training->sweep->run_count; i++)
        add_job(config, base_settings, JOB_CELL, config->training->sweep->runs[i]);
    for (const Cell *cell = config->training->sweep->declared;
         cell < config->training->sweep->declared + config->training->sweep->declared_count; cell++) {
        if (!cell->runs)
            add_job(config, base_settings, JOB_CELL, cell);
    }
    if (is_on(maxtext_fields(config)->smoke.enabled))
        add_job(config, base_settings, JOB_SMOKE, NULL);
    if (is_on(maxtext_fields(config)->checkpoint_resume.enabled) && config->training->sweep->run_count)
        add_job(config, base_settings, JOB_CHECKPOINT, checkpoint_cell(config));
    find_fits(config);
}
