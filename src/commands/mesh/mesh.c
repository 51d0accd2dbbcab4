#include "commands/call.h"
#include "commands/mesh/output.h"
#include "commands/mesh/parse.h"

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

static void write_mesh(const WriteCall *command, Text *out) {
    const cvsconf_mesh *mesh = command->subject;
    require_argument(out->arena, mesh, "the mesh");
    require_text_or_json(out->arena, command->format);
    (command->format == CVSCONF_FORMAT_JSON ? mesh_write_json : mesh_write_text)(&mesh->domains, out);
}

cvsconf_status cvsconf_write_mesh(cvsconf_context *context, const cvsconf_mesh *mesh, cvsconf_format format,
                                  const cvsconf_sink *sink) {
    return call_write((WriteCall){write_mesh, context, sink, format, .subject = mesh});
}
