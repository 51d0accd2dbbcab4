/* The cells as `show --format json` gives them. */
#include "suites/maxtext/maxtext.h"
#include "training/jobs/memory.h"
#include "training/jobs/plan.h"

static void put_settings(JsonWriter *writer, Arena *arena, const Job *job) {
    const Value *const layers[] = {training_of(job)->self, settings_from_key(job), job->cell->body};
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
        json_put_string(writer, "gradient", router_gradient(&spec));
    json_close(writer, '}');
}

/* In these, `sizes` is NULL where the mesh cannot be worked out. */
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
    if (!sizes || !eval_reshard(training_of(job), layout, sizes, &from, &to)) {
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
