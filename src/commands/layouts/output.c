/* Writes the layouts as JSON or text. */
#include "commands/layouts/output.h"

#include <math.h>

#include "base/quote.h"
#include "base/str.h"
#include "training/jobs/plan.h"

enum { MIN_WIDTH_FOR_BARS = 72 };

static void put_gib(JsonWriter *writer, const char *key, double gib) {
    json_put_number(writer, key, gib > 0 ? gib : NAN);
}

static void put_row(JsonWriter *writer, const Layouts *layouts, const LayoutRow *row) {
    json_open(writer, NULL, '{');
    json_put_count(writer, "tp", row->tp);
    json_put_count(writer, "pp", row->pp);
    json_put_count(writer, "dp", row->dp);
    json_put_string(writer, "mesh", row->mesh);
    json_put_count(writer, "micro_batch_size", row->micro_batch);
    json_put_count(writer, "global_batch_size", row->global_batch);
    json_put_string(writer, "precision", row->precision);
    put_gib(writer, "bound_gib", row->use.memory.bound_gib);
    put_gib(writer, "estimate_gib", row->use.memory.estimate_gib);
    put_gib(writer, "capacity_gib", row->use.capacity_gib);
    json_put_bool(writer, "tight", row->use.verdict == MEMORY_TIGHT);
    json_put_bool(writer, "replaces", row->replaces);
    json_open_inline(writer, "edit", '[');
    for (const char *const *argument = row->edit; *argument; argument++)
        json_put_string(writer, NULL, *argument);
    if (layouts->edit_needs_nodes) {
        json_put_string(writer, NULL, "--nodes");
        json_put_string(writer, NULL, arena_format(writer->out->arena, "%lld", (long long)layouts->nodes));
    }
    json_close(writer, ']');
    json_close(writer, '}');
}

void layouts_write_json(const Layouts *layouts, Text *out) {
    JsonWriter writer = json_open_output(out);
    json_put_string(&writer, "suite", layouts->suite);
    json_put_string(&writer, "backend", layouts->backend);
    json_put_integer(&writer, "nodes", layouts->nodes);
    json_open(&writer, "layouts", '[');
    for (size_t i = 0; i < layouts->row_count; i++)
        put_row(&writer, layouts, &layouts->rows[i]);
    json_close(&writer, ']');
    json_put_integer(&writer, "left_out", (int64_t)layouts->left_out);
    json_open(&writer, "notes", '[');
    for (size_t i = 0; i < layouts->note_count; i++)
        json_put_string(&writer, NULL, layouts->notes[i]);
    json_close_all(&writer, "]}");
}

static void say(Text *out, const char *words) {
    text_labelled(out, 0, "", words);
}

static void write_heading(const Layouts *layouts, Text *out) {
    Arena *arena = out->arena;
    const LayoutRow *row = layouts->row_count ? layouts->rows : &(LayoutRow){0};
    say(out, arena_format(arena, "%s%s%s with %s, on %s of %lld %s%s%s", layouts->model ? layouts->model : "The model",
                          row->precision ? " in " : "", row->precision ? row->precision : "", layouts->backend,
                          nodes_text(arena, layouts->nodes), (long long)layouts->gpus_per_node,
                          layouts->gpu && layouts->gpu[0] ? layouts->gpu : "GPUs", row->mesh ? ", as " : "",
                          row->mesh ? row->mesh : ""));
    text_add_char(out, '\n');
}

static void add_count(Table *table, int64_t count) {
    table_add(table, "%s", count ? arena_format(table->arena, "%lld", (long long)count) : "?");
}

static bool has_only_bounds(const Layouts *layouts) {
    for (const LayoutRow *row = layouts->rows; row < layouts->rows + layouts->row_count; row++) {
        if (row->use.memory.estimate_gib > 0 || row->use.memory.bound_gib <= 0)
            return false;
    }
    return true;
}

static void add_memory(Table *table, const MemoryUse *use, double gib, bool with_bar) {
    if (gib <= 0)
        table_add(table, "unknown");
    else if (use->capacity_gib <= 0)
        table_add(table, "%.0f GiB", gib);
    else
        table_add(table, "%s%3.0f of %.0f GiB",
                  with_bar ? memory_bar(table->arena, use->memory, use->capacity_gib) : "", gib, use->capacity_gib);
}

static void write_rows(const Layouts *layouts, Text *out) {
    const bool has_sizes = layouts->rows[0].tp || layouts->rows[0].global_batch;
    const bool bounds = has_only_bounds(layouts);
    Table table = table_new(out->arena, str_concat(out->arena, has_sizes ? "TP|PP|DP|MBS|GBS|" : "Batch per GPU|",
                                                   bounds ? "Least memory" : "Memory estimate", " per GPU|"));
    bool replaces = false;
    for (const LayoutRow *row = layouts->rows; row < layouts->rows + layouts->row_count; row++) {
        const int64_t counts[] = {row->tp, row->pp, row->dp, row->micro_batch, row->global_batch};
        for (size_t i = 0; has_sizes && i < COUNT_OF(counts); i++)
            add_count(&table, counts[i]);
        if (!has_sizes)
            add_count(&table, row->micro_batch);
        add_memory(&table, &row->use, bounds ? row->use.memory.bound_gib : row->use.memory.estimate_gib,
                   !text_width(out) || text_width(out) >= MIN_WIDTH_FOR_BARS);
        table_add(&table, "%s", row->replaces ? "*" : "");
        replaces |= row->replaces;
    }
    table_write(&table, 2, out);
    text_add_char(out, '\n');
    if (replaces)
        say(out, "* The row's key is taken by another cell, which its --remove-cell removes.");
    say(out, bounds ? "A job needs more than the least memory, so the micro batches leave room. The rows do not "
                      "say what is fast."
                    : "The rows say what fits, not what is fast.");
}

static void write_edit_line(const Layouts *layouts, const LayoutRow *row, Text *out) {
    Arena *arena = out->arena;
    text_add_char(out, '\n');
    if (layouts->row_count == 1)
        text_line(out, "To add it as a cell:");
    else
        text_line(out, "To add a row%s as a cell, here that of TP %lld and PP %lld:", row->replaces ? " with *" : "",
                  (long long)row->tp, (long long)row->pp);
    Text line = text_new(arena);
    text_printf(&line, "cvsconf edit %s", shell_config_path(arena, layouts->path));
    for (const char *const *argument = row->edit; *argument; argument++)
        text_printf(&line, " %s", shell_word(arena, *argument));
    if (layouts->edit_takes_nodes)
        text_printf(&line, " --nodes %lld", (long long)layouts->nodes);
    text_command(out, "  ", text_string(&line));
}

/* A line for a row whose key is taken, and one for a row whose key is free. The config's own layout comes last. */
static void write_edit_lines(const Layouts *layouts, Text *out) {
    const LayoutRow *example = &layouts->rows[layouts->example], *other = layouts->rows;
    while (other < layouts->rows + layouts->row_count && other->replaces == example->replaces)
        other++;
    if (other < layouts->rows + layouts->row_count)
        write_edit_line(layouts, other, out);
    write_edit_line(layouts, example, out);
}

void layouts_write_text(const Layouts *layouts, Text *out) {
    write_heading(layouts, out);
    if (layouts->row_count)
        write_rows(layouts, out);
    else
        say(out, "No layout passes every check.");
    for (size_t i = 0; i < layouts->note_count; i++)
        say(out, str_concat(out->arena, layouts->notes[i], ".", ""));
    if (layouts->row_count)
        write_edit_lines(layouts, out);
}
