#include "commands/mesh/output.h"

#include "base/str.h"
#include "base/table.h"
#include "training/jobs/plan.h"

enum { MAX_NODES = 16, MAX_GPUS = 16, MAX_DOMAINS = 16, KEPT_AT_END = 2 };

static void put_by_rank(JsonWriter *json, const char *key, const Domains *domains,
                        int64_t (*of)(const Domains *, int64_t)) {
    json_open_inline(json, key, '[');
    for (int64_t rank = 0; rank < domains->world; rank++)
        json_put_integer(json, NULL, of(domains, rank));
    json_close(json, ']');
}

void mesh_write_json(const Domains *domains, Text *out) {
    JsonWriter json = json_open_output(out);
    json_put_integer(&json, "world_size", domains->world);
    json_put_integer(&json, "num_domains", domains->count);
    put_by_rank(&json, "root_rank", domains, root_of);
    put_by_rank(&json, "rank_within_group", domains, place_in_domain);
    plan_put_domains(&json, "domains", domains);
    json_put_bool(&json, "crosses_nodes", domains_crossing_nodes(domains) > 0);
    json_close(&json, '}');
}

static Style style_of(int64_t domain) {
    static const Style colors[] = {GREEN, BLUE, YELLOW, MAGENTA, CYAN, RED};
    return colors[(size_t)domain % COUNT_OF(colors)];
}

/* Of more than `most` things only the first and the last are shown. Returns whether `*index` has jumped the gap. */
static bool skip_middle(int64_t *index, int64_t count, int64_t most) {
    const bool at_gap = count > most && *index == most - KEPT_AT_END - 1;
    if (at_gap)
        *index = count - KEPT_AT_END;
    return at_gap;
}

static void draw_node(const Domains *domains, int64_t node, int64_t columns, int width, Text *out) {
    text_say(out, DIM, "  node %-*lld", width, (long long)node);
    for (int64_t gpu = 0; gpu < columns; gpu++) {
        if (skip_middle(&gpu, columns, MAX_GPUS))
            text_add(out, " ...");
        const int64_t rank = node * columns + gpu;
        if (rank < domains->world)
            text_say(out, style_of(domain_of(domains, rank)), "  %*lld", width, (long long)domain_of(domains, rank));
    }
    text_add_char(out, '\n');
}

static void draw_nodes(const Domains *domains, Text *out) {
    const int64_t columns = domains->mesh.gpus_per_node < domains->world ? domains->mesh.gpus_per_node : domains->world;
    const int64_t nodes = (domains->world + columns - 1) / columns;
    const int width =
        (int)strlen(arena_format(out->arena, "%lld", (long long)(nodes > domains->count ? nodes : domains->count) - 1));
    text_add(out, "\nThe domain of each GPU, in the order of ranks:\n");
    for (int64_t node = 0; node < nodes; node++) {
        if (skip_middle(&node, nodes, MAX_NODES))
            text_line(out, "  ... %lld more nodes", (long long)nodes - MAX_NODES + 1);
        draw_node(domains, node, columns, width, out);
    }
}

static void list_domains(const Domains *domains, Text *out) {
    Table table = table_new(out->arena, "domain|root|ranks, in their order within the group");
    for (int64_t domain = 0; domain < domains->count; domain++) {
        const bool gap = skip_middle(&domain, domains->count, MAX_DOMAINS);
        for (size_t column = 0; gap && column < table.columns; column++)
            table_add(&table, "...");
        Text members = text_new(out->arena);
        domain_describe(domains, domain, &members);
        table_add(&table, "%lld", (long long)domain);
        table_style(&table, style_of(domain));
        table_add(&table, "%lld", (long long)domain_member(domains, domain, 0));
        table_add(&table, "%s", text_string(&members));
    }
    text_add_char(out, '\n');
    table_write(&table, 2, out);
}

void mesh_write_text(const Domains *domains, Text *out) {
    const long long crossing = domains_crossing_nodes(domains);
    text_line(out, "%lld rank%s in %lld domain%s of %lld along %s", (long long)domains->world,
              plural((size_t)domains->world), (long long)domains->count, plural((size_t)domains->count),
              (long long)domains->axis->size, domains->axis->name);
    draw_nodes(domains, out);
    list_domains(domains, out);
    text_add_char(out, '\n');
    if (crossing)
        text_say(out, YELLOW, "%lld of %lld domain%s cross%s nodes, so this traffic goes over the network.", crossing,
                 (long long)domains->count, plural((size_t)domains->count), crossing == 1 ? "es" : "");
    else
        text_say(out, GREEN, "Every domain stays inside one node.");
    text_add_char(out, '\n');
}
