/* A job's memory as `show` gives it. */
#include "training/jobs/memory.h"
#include "training/jobs/plan.h"
#include <math.h>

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
