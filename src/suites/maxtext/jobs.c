/* From the sweep and the smoke block to jobs, and the node counts that suit them all. */
#include "base/number.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/training.h"

enum { MAX_NODES_LISTED = 1024 };

static void narrow(NodeCounts *list, NodeRange range) {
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
            narrow(&list, last = range);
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

static const Value *if_set(const Value *value) {
    return value && value->state != VALUE_ABSENT ? value : NULL;
}

const Value *job_setting(const Job *job, const char *key) {
    const MaxTextJob *own = job->detail;
    const Value *base = map_get(own->base_settings, key);
    if (base && base->field->key)
        return if_set(*(const Value *const *)((const char *)&own->training + base->field->offset));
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

/* 0 for a fraction, and for what is faulty or out of range. */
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
    const Training *training = training_of(job);
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    job->from = (JobSources){.model = training->model_name,
                             .precision = job_setting(job, "quantization"),
                             .micro_batch = training->per_device_batch_size,
                             .sequence = training->max_target_length,
                             .steps = training->steps};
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
        if (setting->field == own->training.per_device_batch_size->field)
            own->training.per_device_batch_size = setting;
        else if (setting->field == own->training.max_target_length->field)
            own->training.max_target_length = setting;
    }
    value_overlay(&own->training, cell->body);
}

static void apply_overrides(Training *training, const Value *overrides) {
    VALUE_EACH (setting, overrides) {
        if (setting->node && setting->field->key)
            *(const Value **)((char *)training + setting->field->offset) = setting;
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

/* 0 if it is unknown, or depends on the nodes. */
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
    own->training = fields->train_params.maxtext_config;
    if (cell)
        apply_cell(own, cell);
    if (kind == JOB_SMOKE) {
        own->overrides = smoke_overrides(config->arena, fields->smoke.self);
        own->training.steps = fields->smoke.steps;
        own->training.per_device_batch_size = fields->smoke.per_device_batch_size;
        own->training.max_target_length = fields->smoke.max_target_length;
    } else if (kind == JOB_CHECKPOINT) {
        own->overrides = fields->checkpoint_resume.smoke_model_overrides.self;
        apply_overrides(&own->training, own->overrides);
        own->training.steps = fields->checkpoint_resume.steps_before_ckpt;
    }
    own->layout = layout_of(&own->training, config->training->hardware.gpus_per_node);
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

void maxtext_resolve(Config *config) {
    const JsonNode *hcas = config->training->common->container.env.NCCL_IB_HCA->node;
    config_set_mode(config, hcas && hcas->source->role == SOURCE_CONFIG && hcas->text[0]);
    read_unknown_settings(config);
    maxtext_read_cells(config);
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
    maxtext_resolve_memory(config);
}
