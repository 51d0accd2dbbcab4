#include "suites/maxtext/plan.h"

#include "suites/maxtext/jobs.h"
#include "training/jobs/memory.h"
#include "training/jobs/plan.h"

static const Value *settings_from_key(const Job *job) {
    return ((const MaxTextJob *)job->detail)->from_key;
}

static void put_settings(JsonWriter *writer, Arena *arena, const Job *job) {
    const Value *const layers[] = {settings_of(job)->self, settings_from_key(job), job->cell->body};
    size_t count;
    const Value **settings = values_merged(arena, layers, COUNT_OF(layers), &count);
    json_open(writer, "maxtext_config", '{');
    for (size_t i = 0; i < count; i++)
        value_write(writer, settings[i]->key, settings[i]);
    json_close(writer, '}');
}

static void put_spec(JsonWriter *writer, const char *key, const PartitionSpec *spec) {
    json_open_inline(writer, key, '[');
    for (const Sharding *sharding = spec->of; sharding < spec->of + spec->rank; sharding++) {
        json_open(writer, NULL, '[');
        for (size_t i = 0; i < sharding->count; i++)
            json_put_string(writer, NULL, axis_name(sharding->axes[i]));
        json_close(writer, ']');
    }
    json_close(writer, ']');
}

static void put_weight(JsonWriter *writer, const Weight *weight, const int64_t *sizes) {
    const PartitionSpec spec = spec_on_mesh(weight->spec, sizes);
    int64_t shard[MAX_DIMENSIONS];
    json_open_inline(writer, weight->name, '{');
    json_put_integers(writer, "shape", weight->shape, spec.rank);
    put_spec(writer, "spec", &spec);
    if (shard_shape(weight, sizes, shard))
        json_put_integers(writer, "shard_shape", shard, spec.rank);
    else
        json_put_null(writer, "shard_shape");
    if (weight->is_router)
        json_put_string(writer, "gradient", spec.of[0].count || spec.of[1].count ? "reduce-scatter" : "all-reduce");
    json_close(writer, '}');
}

/* `sizes` is NULL where the mesh cannot be worked out. */
static void put_mesh(JsonWriter *writer, const int64_t *sizes) {
    if (!sizes) {
        json_put_null(writer, "mesh");
        return;
    }
    json_open(writer, "mesh", '{');
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (sizes[axis])
            json_put_integer(writer, axis_name(axis), sizes[axis]);
    }
    json_close(writer, '}');
}

static void put_weights(JsonWriter *writer, const Layout *layout, const int64_t *sizes) {
    if (!sizes || !layout->model) {
        json_put_null(writer, "weights");
        return;
    }
    Weight weights[MAX_WEIGHTS];
    json_open(writer, "weights", '{');
    for (size_t i = 0, count = model_weights(layout->model, layout->preset, weights); i < count; i++)
        put_weight(writer, &weights[i], sizes);
    json_close(writer, '}');
}

static void put_reshard(JsonWriter *writer, const Job *job, const Layout *layout, const int64_t *sizes) {
    PartitionSpec from, to;
    if (!sizes || !eval_reshard(settings_of(job), layout, sizes, &from, &to)) {
        json_put_null(writer, "eval_reshard");
        return;
    }
    json_open(writer, "eval_reshard", '{');
    put_spec(writer, "from", &from);
    put_spec(writer, "to", &to);
    json_close(writer, '}');
}

static void put_cell(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    const Layout *layout = job_layout(job);
    const int64_t nodes = nodes_to_show(config, layout);
    int64_t mesh[AXIS_COUNT];
    const int64_t *sizes = layout_sizes(layout, nodes, mesh) ? mesh : NULL;
    json_open(writer, NULL, '{');
    json_put_string(writer, "key", job->cell->key);
    put_settings(writer, arena, job);
    plan_put_thresholds(writer, job->cell);
    json_put_count(writer, "mesh_nodes", sizes ? nodes : 0);
    put_mesh(writer, sizes);
    put_weights(writer, layout, sizes);
    put_reshard(writer, job, layout, sizes);
    plan_put_memory(writer, config, job);
    json_close(writer, '}');
}

void maxtext_write_json(const Config *config, JsonWriter *writer) {
    Arena *scratch = arena_child(writer->out->arena);
    json_open(writer, "cells", '[');
    for (size_t i = 0; i < config->training->sweep->run_count; i++, arena_clear(scratch))
        put_cell(writer, scratch, config, &config->training->jobs[i]);
    json_close(writer, ']');
    json_open(writer, "other_jobs", '[');
    for (size_t i = config->training->sweep->run_count; i < config->training->job_count; i++) {
        json_open(writer, NULL, '{');
        json_put_string(writer, "key", job_id(scratch, &config->training->jobs[i]));
        plan_put_memory(writer, config, &config->training->jobs[i]);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static const char *shape_text(Arena *arena, const int64_t *shape, size_t rank) {
    Text text = text_new(arena);
    for (size_t i = 0; i < rank; i++)
        text_printf(&text, "%s%lld", i ? " x " : "", (long long)shape[i]);
    return text_string(&text);
}

/* A PartitionSpec as JAX prints it, with "-" for a dimension that is not sharded. */
static const char *spec_text_of(Arena *arena, const PartitionSpec *spec) {
    Text text = text_new(arena);
    for (const Sharding *sharding = spec->of; sharding < spec->of + spec->rank; sharding++) {
        text_add(&text, sharding == spec->of ? "(" : ", ");
        text_add(&text, sharding->count ? "" : "-");
        for (size_t i = 0; i < sharding->count; i++)
            text_printf(&text, "%s%s", i ? "+" : "", axis_name(sharding->axes[i]));
    }
    text_add_char(&text, ')');
    return text_string(&text);
}

static void add_mesh(Table *table, const Layout *layout, int64_t nodes, const int64_t *sizes) {
    Arena *arena = table->arena;
    plan_add(table, "mesh",
             arena_format(arena, "%s rules, on %s", layout->preset->name[0] ? layout->preset->name : "default",
                          nodes_text(arena, nodes)));
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        const long long inside = size_in(&layout->ici, axis, layout->gpus_per_node);
        if (sizes[axis] > 1)
            plan_add(table, "",
                     arena_format(arena, "%s %lld = %lld inside a node x %lld across nodes", axis_name(axis),
                                  (long long)sizes[axis], inside, sizes[axis] / inside));
    }
}

static void add_router(Table *table, const Weight *router, const int64_t *sizes) {
    const PartitionSpec spec = spec_on_mesh(router->spec, sizes);
    if (spec.of[0].count)
        plan_add(table, "router",
                 arena_format(table->arena, "sharded on %s, so its gradient is reduce-scattered",
                              sharding_text(table->arena, &spec.of[0], sizes)));
    else
        plan_add(table, "router", "replicated on every GPU, so its gradient is all-reduced");
}

static void add_reshard(Table *table, const Job *job, const Layout *layout, const int64_t *sizes) {
    PartitionSpec from, to;
    if (eval_reshard(settings_of(job), layout, sizes, &from, &to))
        plan_add(table, "eval reshard",
                 arena_format(table->arena, "[batch, length] from %s to %s, warmed before the clock starts",
                              spec_text_of(table->arena, &from), spec_text_of(table->arena, &to)));
}

static void write_weights(Arena *arena, const Weight *weights, size_t count, const int64_t *sizes, Text *out) {
    Table table = table_new(arena, "weight|shape|partition spec|shard on each GPU");
    for (const Weight *weight = weights; weight < weights + count; weight++) {
        const PartitionSpec spec = spec_on_mesh(weight->spec, sizes);
        int64_t shard[MAX_DIMENSIONS];
        table_add(&table, "%s", weight->name);
        table_add(&table, "%s", shape_text(arena, weight->shape, spec.rank));
        table_add(&table, "%s", spec_text_of(arena, &spec));
        table_add(&table, "%s",
                  shard_shape(weight, sizes, shard) ? shape_text(arena, shard, spec.rank) : "does not divide");
    }
    text_add_char(out, '\n');
    plan_write_section(&table, out);
}

static void add_key_settings(Table *table, const Job *job) {
    Text text = text_new(table->arena);
    for (const Value *setting = settings_from_key(job) ? settings_from_key(job)->first : NULL; setting;
         setting = setting->next)
        text_printf(&text, "%s%s = %s", text.size ? ", " : "", setting->key, plan_value_text(table->arena, setting));
    if (text.size)
        plan_add(table, "from the key", text_string(&text));
}

static void write_cell(Arena *arena, const Config *config, const Job *job, Text *out) {
    const Layout *layout = job_layout(job);
    const int64_t nodes = nodes_to_show(config, layout);
    int64_t sizes[AXIS_COUNT];
    Weight weights[MAX_WEIGHTS];
    const bool has_mesh = layout_sizes(layout, nodes, sizes);
    const size_t count = has_mesh && layout->model ? model_weights(layout->model, layout->preset, weights) : 0;
    Table table = plan_section(out, job->cell->key);
    table.arena = arena;
    add_key_settings(&table, job);
    plan_add_overrides(&table, job->cell);
    plan_add(&table, "steps", settings_of(job)->steps->text);
    plan_add_memory(&table, config, job, text_on_terminal(out));
    plan_add_gates(&table, config, job->cell);
    if (has_mesh) {
        add_mesh(&table, layout, nodes, sizes);
        add_reshard(&table, job, layout, sizes);
    }
    for (size_t i = 0; i < count; i++) {
        if (weights[i].is_router)
            add_router(&table, &weights[i], sizes);
    }
    plan_write_section(&table, out);
    if (count)
        write_weights(arena, weights, count, sizes, out);
}

void maxtext_write_text(const Config *config, Text *out) {
    Arena *scratch = arena_child(out->arena);
    for (size_t i = 0; i < config->training->sweep->run_count; i++, arena_clear(scratch))
        write_cell(scratch, config, &config->training->jobs[i], out);
}
