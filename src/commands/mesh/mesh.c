/* The `mesh` command: which ranks form a group along one axis of a device mesh. */
#include "base/str.h"
#include "base/table.h"
#include "commands/call.h"
#include "commands/mesh/parse.h"
#include "training/jobs/plan.h"

struct cvsconf_mesh {
    Arena *arena;
    Domains domains;
};

typedef struct {
    cvsconf_context *context;
    const char *axes, *group;
    cvsconf_mesh **result;
} MeshCall;

static void build_mesh(Arena *arena, void *data) {
    const MeshCall *call = data;
    require_argument(arena, call->axes, "the axes");
    require_argument(arena, call->group, "the group's axis");
    require_argument(arena, call->result, "the place for the result");
    const Options *options = &call->context->options;
    cvsconf_mesh *mesh = arena_alloc(arena, sizeof *mesh);
    mesh->arena = arena;
    mesh->domains = mesh_parse(
        arena, &(MeshWords){call->axes, call->group, options->world, options->ranks, options->gpus_per_node});
    *call->result = mesh;
}

cvsconf_status cvsconf_mesh_new(cvsconf_context *context, const char *axes, const char *group, cvsconf_mesh **mesh) {
    if (mesh)
        *mesh = NULL;
    return call_run(context, build_mesh, &(MeshCall){context, axes, group, mesh}, true);
}

void cvsconf_mesh_free(cvsconf_mesh *mesh) {
    if (mesh)
        arena_free(mesh->arena);
}

size_t cvsconf_mesh_world_size(const cvsconf_mesh *mesh) {
    return mesh ? (size_t)mesh->domains.world : 0;
}

size_t cvsconf_mesh_domain_count(const cvsconf_mesh *mesh) {
    return mesh ? (size_t)mesh->domains.count : 0;
}

bool cvsconf_mesh_crosses_nodes(const cvsconf_mesh *mesh) {
    return mesh && domains_crossing_nodes(&mesh->domains) > 0;
}

size_t cvsconf_mesh_domain_of(const cvsconf_mesh *mesh, size_t rank) {
    return rank < cvsconf_mesh_world_size(mesh) ? (size_t)domain_of(&mesh->domains, (int64_t)rank) : SIZE_MAX;
}

size_t cvsconf_mesh_place_of(const cvsconf_mesh *mesh, size_t rank) {
    return rank < cvsconf_mesh_world_size(mesh) ? (size_t)place_in_domain(&mesh->domains, (int64_t)rank) : SIZE_MAX;
}

size_t cvsconf_mesh_member(const cvsconf_mesh *mesh, size_t domain, size_t place) {
    if (domain >= cvsconf_mesh_domain_count(mesh) || place >= (size_t)mesh->domains.axis->size)
        return SIZE_MAX;
    return (size_t)domain_member(&mesh->domains, (int64_t)domain, (int64_t)place);
}

/* Output. */

enum { MAX_NODES = 16, MAX_GPUS = 16, MAX_DOMAINS = 16, KEPT_AT_END = 2 };

static void put_by_rank(JsonWriter *json, const char *key, const Domains *domains,
                        int64_t (*of)(const Domains *, int64_t)) {
    json_open_inline(json, key, '[');
    for (int64_t rank = 0; rank < domains->world; rank++)
        json_put_integer(json, NULL, of(domains, rank));
    json_close(json, ']');
}

static void mesh_write_json(const Domains *domains, Text *out) {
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

/* A long list is shown without its middle. Moves `*index` past that gap once it gets there, and says if it did. */
static bool skip_middle(int64_t *index, int64_t count, int64_t max_shown) {
    const bool at_gap = count > max_shown && *index == max_shown - KEPT_AT_END - 1;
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

static void mesh_write_text(const Domains *domains, Text *out) {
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

static void write_mesh(const WriteCall *call, Text *out) {
    const cvsconf_mesh *mesh = call->subject;
    require_argument(out->arena, mesh, "the mesh");
    require_text_or_json(out->arena, call->format);
    (call->format == CVSCONF_FORMAT_JSON ? mesh_write_json : mesh_write_text)(&mesh->domains, out);
}

cvsconf_status cvsconf_write_mesh(cvsconf_context *context, const cvsconf_mesh *mesh, cvsconf_format format,
                                  const cvsconf_sink *sink) {
    return call_write((WriteCall){write_mesh, context, sink, format, .subject = mesh});
}
