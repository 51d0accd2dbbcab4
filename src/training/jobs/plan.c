/* What `show` says of a training config's jobs, as JSON and as text. */
#include "training/jobs/plan.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/secrets.h"
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"

/* ---- Parts for any suite ---- */

void plan_put_node_counts(JsonWriter *writer, const Config *config) {
    json_put_count(writer, "nodes", config->nodes);
    if (config->training->fits.known)
        json_put_integers(writer, "fits_nodes", config->training->fits.counts, config->training->fits.count);
    else
        json_put_null(writer, "fits_nodes");
}

void plan_put_domains(JsonWriter *writer, const char *key, const Domains *domains) {
    json_open_inline(writer, key, '[');
    for (int64_t domain = 0; domain < domains->count; domain++) {
        json_open(writer, NULL, '[');
        for (int64_t place = 0; place < domains->axis->size; place++)
            json_put_integer(writer, NULL, domain_member(domains, domain, place));
        json_close(writer, ']');
    }
    json_close(writer, ']');
}

void plan_put_thresholds(JsonWriter *writer, const Cell *cell) {
    json_open(writer, "thresholds", '{');
    JSON_EACH (spec, cell->limits ? cell->limits->node : NULL) {
        if (!json_is_comment(spec))
            json_put_node(writer, spec->key, spec);
    }
    json_close(writer, '}');
}

Table plan_section(Text *out, const char *title) {
    text_add_char(out, '\n');
    text_say(out, BOLD, "%s", title);
    text_add_char(out, '\n');
    return (Table){.arena = out->arena, .columns = 2};
}

void plan_add(Table *table, const char *label, const char *value) {
    table_add(table, "%s", label);
    table_style(table, DIM);
    table_add(table, "%s", value);
}

void plan_write_section(const Table *table, Text *out) {
    table_write(table, 2, out);
}

void plan_add_gates(Table *table, const Config *config, const Cell *cell) {
    const char *label = is_on(config->training->common->enforce_thresholds) ? "gates" : "gates (not enforced)";
    if (!cell->limits || cell->limits->count == 0)
        plan_add(table, label, "none");
    for (size_t i = 0; cell->limits && i < cell->limits->count; i++) {
        const Spec *spec = &cell->limits->specs[i];
        const bool has_unit = spec->metric->unit[0] && (spec->kind == KIND_MIN || spec->kind == KIND_MAX);
        plan_add(table, i ? "" : label,
                 arena_format(table->arena, "%s %s%s%s%s", spec->metric->name + strlen(METRIC_PREFIX),
                              spec_text(table->arena, spec), has_unit ? " " : "", has_unit ? spec->metric->unit : "",
                              spec->optional ? " (optional)" : ""));
    }
}

const char *plan_value_text(Arena *arena, const Value *value) {
    if (value->text[0] && value->field->type != FIELD_BOOL)
        return secrets_masked_value(arena, value->key, value->text);
    Text text = text_new(arena);
    JsonWriter writer = {.out = &text, .depth = 1, .inline_depth = 1, .masks = true};
    value_write(&writer, NULL, value);
    return text_string(&text);
}

void plan_add_overrides(Table *table, const Cell *cell) {
    for (const Value *value = cell->body ? cell->body->first : NULL; value; value = value->next) {
        plan_add(table, value == cell->body->first ? "overrides" : "",
                 str_concat(table->arena, value->key, " = ", plan_value_text(table->arena, value)));
    }
}

/* ---- A job's memory ---- */

enum { BAR_CELLS = 20 };

void plan_put_memory(JsonWriter *writer, const Config *config, const Job *job) {
    const int64_t nodes = memory_nodes(config, job);
    const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
    if (use.memory.bound_gib <= 0 || use.capacity_gib <= 0) {
        json_put_null(writer, "memory");
        return;
    }
    json_open(writer, "memory", '{');
    json_put_integer(writer, "nodes", nodes);
    json_put_number(writer, "bound_gib", use.memory.bound_gib);
    json_put_number(writer, "estimate_gib", use.memory.estimate_gib > 0 ? use.memory.estimate_gib : NAN);
    json_put_number(writer, "capacity_gib", use.capacity_gib);
    json_close(writer, '}');
}

const char *memory_bar(Arena *arena, Memory memory, double capacity) {
    Text bar = text_new(arena);
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        const double middle = (cell + 0.5) / BAR_CELLS * capacity;
        text_add(&bar, middle <= memory.bound_gib ? "\u2588" : middle <= memory.estimate_gib ? "\u2592" : "\u00b7");
    }
    text_add(&bar, " ");
    return text_string(&bar);
}

void plan_add_memory(Table *table, const Config *config, const Job *job, bool with_bar) {
    Arena *arena = table->arena;
    const int64_t nodes = memory_nodes(config, job);
    const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
    const Memory memory = use.memory;
    if (memory.bound_gib <= 0 || use.capacity_gib <= 0)
        return;
    plan_add(
        table, "memory",
        arena_format(arena, "%sat least %.0f GiB%s of %.0f GiB per GPU%s",
                     with_bar ? memory_bar(arena, memory, use.capacity_gib) : "", memory.bound_gib,
                     memory.estimate_gib > 0 ? arena_format(arena, ", estimate %.0f GiB,", memory.estimate_gib) : "",
                     use.capacity_gib, config->nodes ? "" : arena_format(arena, ", on %s", nodes_text(arena, nodes))));
    table_style(table, use.verdict == MEMORY_ERROR ? RED : use.verdict == MEMORY_WARNING ? YELLOW : PLAIN);
}

/* ---- The figures of a job that has TP, PP and a global batch ---- */

/* A job's DP and gradient accumulation steps; 0 where unknown. */
typedef struct {
    int64_t replicas, accumulation;
} JobPlan;

enum { MAX_GROUP_KINDS = 6 };

/* Fills `groups` with the job's groups along tp, cp if it is above 1, dp, pp, ep and edp, as far as they can be worked
 * out, and returns how many. Ranks run through TP fastest, then CP, DP and PP, and a mesh names its slowest axis first.
 * The expert groups are a second mesh over the same ranks, with EP cut out of DP. */
static size_t job_groups(Arena *arena, const Config *config, const Job *job, Domains groups[MAX_GROUP_KINDS]) {
    const Hardware *hardware = &config->training->hardware;
    const int64_t replicas = job_replicas(job, hardware, config->nodes);
    const int64_t gpus = job_gpus(config, job, config->nodes);
    if (!replicas || gpus > LIMIT_RANKS)
        return 0;
    enum { AXES = 4, CP = 2 };
    const Axis both[2 * AXES] = {{"pp", job->pp}, {"dp", replicas},
                                 {"cp", job->cp}, {"tp", job->tp},
                                 {"pp", job->pp}, {"edp", gpus / job_expert_gpus(job)},
                                 {"ep", job->ep}, {"tp", job->experts_ignore_tp ? 1 : job->tp}};
    const Axis *axes = memcpy(arena_alloc(arena, sizeof both), both, sizeof both);
    const Mesh dense = {axes, AXES, .gpus_per_node = job_gpus_per_node(job, hardware)};
    const Mesh experts = {axes + AXES, AXES, .gpus_per_node = dense.gpus_per_node};
    size_t count = 0;
    for (size_t axis = AXES; axis-- > 0;) {
        if (axis != CP || job->cp > 1)
            groups[count++] = domains_along(dense, axis);
    }
    if (gpus % job_expert_gpus(job) != 0)
        return count;
    groups[count++] = domains_along(experts, 2);
    groups[count++] = domains_along(experts, 1);
    return count;
}

static JobPlan job_plan(const Config *config, const Job *job) {
    const Hardware *hardware = &config->training->hardware;
    JobPlan plan = {.replicas = job->fixed_dp ? job->fixed_dp : job_replicas(job, hardware, config->nodes)};
    if (plan.replicas && job->micro_batch && job->global_batch % (job->micro_batch * plan.replicas) == 0)
        plan.accumulation = job->global_batch / (job->micro_batch * plan.replicas);
    return plan;
}

/* ---- The jobs as JSON ---- */

void plan_put_params(JsonWriter *writer, const void *params) {
    const Block *block = (*(const Value *const *)params)->field->block;
    json_open(writer, "train_params", '{');
    for (const Field *field = block->fields; field < block->fields + block->count; field++)
        value_write(writer, field->key, *(const Value *const *)((const char *)params + field->offset));
    json_close(writer, '}');
}

static void put_logs(JsonWriter *writer, Arena *arena, const Config *config, const PlanParts *parts, const Job *job) {
    json_open(writer, "logs", '[');
    for (int64_t node = 0; parts->log_path && (node == 0 || node < config->nodes); node++)
        json_put_string(writer, NULL, parts->log_path(arena, config, job, node));
    json_close(writer, ']');
}

static void put_groups(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    Domains groups[MAX_GROUP_KINDS];
    const size_t count = job_groups(arena, config, job, groups);
    if (count == 0) {
        json_put_null(writer, "groups");
        return;
    }
    json_open(writer, "groups", '{');
    for (size_t i = 0; i < count; i++)
        plan_put_domains(writer, groups[i].axis->name, &groups[i]);
    json_close(writer, '}');
}

static int64_t parameters_of(const PlanParts *parts, const Job *job) {
    if (!job->model || !job->model->hidden)
        return 0;
    return parts->parameters ? parts->parameters(job) : model_parameters(job->model);
}

static void put_launch(JsonWriter *writer, const Config *config, const PlanParts *parts, const Job *job) {
    const JobPlan plan = job_plan(config, job);
    json_open_inline(writer, "parallel", '{');
    json_put_count(writer, "tp", job->tp);
    json_put_count(writer, "pp", job->pp);
    json_put_count(writer, "dp", plan.replicas);
    json_put_count(writer, "ep", job->ep);
    if (job->cp != 1 || parts->always_cp)
        json_put_count(writer, "cp", job->cp);
    json_close(writer, '}');
    json_put_count(writer, "sequence_length", job->sequence);
    json_put_count(writer, "gradient_accumulation_steps", plan.accumulation);
    json_put_count(writer, "tokens_per_step", job->global_batch * job->sequence);
    json_put_count(writer, "parameters", parameters_of(parts, job));
    json_put_number(writer, "flops_per_token", job->flops_per_token > 0 ? job->flops_per_token : NAN);
    plan_put_memory(writer, config, job);
}

static void put_job(JsonWriter *writer, Arena *arena, const Config *config, const PlanParts *parts, const Job *job) {
    const char *id = job_id(arena, job);
    json_open(writer, NULL, '{');
    json_put_string(writer, "key", job->cell ? job->cell->key : id);
    json_put_string(writer, "id", id);
    if (parts->name && parts->name(job))
        json_put_string(writer, "name", parts->name(job));
    json_put_count(writer, "micro_batch_size", job->micro_batch);
    json_put_count(writer, "global_batch_size", job->global_batch);
    json_put_string(writer, "precision", value_string(job->from.precision));
    json_put_count(writer, "training_iterations", job->steps);
    if (job->cell && parts->put_settings)
        parts->put_settings(writer, job);
    if (job->cell)
        plan_put_thresholds(writer, job->cell);
    put_launch(writer, config, parts, job);
    if (parts->put_launch)
        parts->put_launch(writer, arena, job);
    put_groups(writer, arena, config, job);
    put_logs(writer, arena, config, parts, job);
    json_close(writer, '}');
}

static void put_jobs(JsonWriter *writer, const Config *config, const PlanParts *parts, const char *key, size_t from,
                     size_t to) {
    Arena *scratch = arena_child(writer->out->arena);
    json_open(writer, key, '[');
    for (size_t i = from; i < to; i++, arena_clear(scratch))
        put_job(writer, scratch, config, parts, &config->training->jobs[i]);
    json_close(writer, ']');
}

void jobs_write_json(const Config *config, const PlanParts *parts, JsonWriter *writer) {
    put_jobs(writer, config, parts, "cells", 0, config->training->sweep->run_count);
    put_jobs(writer, config, parts, "other_jobs", config->training->sweep->run_count, config->training->job_count);
}

/* ---- The jobs as text ---- */

static void add_count(Table *table, int64_t count) {
    table_add(table, count ? "%lld" : "-", (long long)count);
}

static void write_jobs(const Config *config, Text *out) {
    plan_section(out, "Jobs");
    bool with_cp = false;
    for (size_t i = 0; i < config->training->job_count; i++)
        with_cp |= config->training->jobs[i].cp != 1;
    Table table = table_new(out->arena, str_concat(out->arena, "job|MBS|GBS|precision|steps|TP|PP|",
                                                   with_cp ? "CP|" : "", "DP|EP|accumulation|tokens/step"));
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        const JobPlan plan = job_plan(config, job);
        table_add(&table, "%s", job_title(job));
        add_count(&table, job->micro_batch);
        add_count(&table, job->global_batch);
        table_add(&table, "%s", job->from.precision ? job->from.precision->text : "-");
        add_count(&table, job->steps);
        add_count(&table, job->tp);
        add_count(&table, job->pp);
        if (with_cp)
            add_count(&table, job->cp);
        add_count(&table, plan.replicas);
        add_count(&table, job->ep);
        add_count(&table, plan.accumulation);
        add_count(&table, job->global_batch * job->sequence);
    }
    plan_write_section(&table, out);
}

static void add_groups(Table *table, const Config *config, const Job *job) {
    Domains groups[MAX_GROUP_KINDS];
    const size_t count = job_groups(table->arena, config, job, groups);
    const char *label = "groups";
    for (const Domains *kind = groups; kind < groups + count; kind++) {
        /* Without experts, the last two kinds only repeat the others. */
        if (kind->axis->size == 1 || (job->ep == 1 && kind->mesh.axes != groups->mesh.axes))
            continue;
        Text text = text_new(table->arena);
        text_printf(&text, "%s: %lld group%s of %lld ranks, first ", kind->axis->name, (long long)kind->count,
                    plural((size_t)kind->count), (long long)kind->axis->size);
        domain_describe(kind, 0, &text);
        text_add(&text, domains_crossing_nodes(kind) ? ", crossing nodes" : ", each inside a node");
        plan_add(table, label, text_string(&text));
        label = "";
    }
}

static void write_details(Arena *arena, const Config *config, const PlanParts *parts, const Job *job, Text *out) {
    Table table = plan_section(out, job_title(job));
    table.arena = arena;
    if (job->sequence)
        plan_add(&table, "trains",
                 arena_format(arena, "%s%son sequences of %lld tokens", job->model ? job->model->title : "",
                              job->model ? ", " : "", (long long)job->sequence));
    plan_add_memory(&table, config, job, text_on_terminal(out));
    add_groups(&table, config, job);
    if (job->cell) {
        plan_add_overrides(&table, job->cell);
        plan_add_gates(&table, config, job->cell);
    }
    const int64_t node = config->nodes > 1 && !parts->steps_on_each_node ? config->nodes - 1 : 0;
    if (parts->log_path)
        plan_add(&table, node ? "log with the steps" : "log", parts->log_path(arena, config, job, node));
    plan_write_section(&table, out);
}

void jobs_write_text(const Config *config, const PlanParts *parts, Text *out) {
    Arena *scratch = arena_child(out->arena);
    write_jobs(config, out);
    for (size_t i = 0; i < config->training->job_count; i++, arena_clear(scratch))
        write_details(scratch, config, parts, &config->training->jobs[i], out);
}
