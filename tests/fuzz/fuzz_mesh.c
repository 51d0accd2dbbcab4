/* The words of the mesh command. A mesh that is accepted puts each rank where its domain has it. */
#include "cvsconf/cvsconf.h"
#include "fuzz.h"

enum { MAX_RANKS_TO_WALK = 4096 };

static void check(cvsconf_context *context, const cvsconf_mesh *mesh) {
    for (size_t rank = 0; rank < cvsconf_mesh_world_size(mesh); rank++)
        REQUIRE(cvsconf_mesh_member(mesh, cvsconf_mesh_domain_of(mesh, rank), cvsconf_mesh_place_of(mesh, rank)) ==
                rank);
    REQUIRE(cvsconf_write_mesh(context, mesh, CVSCONF_FORMAT_TEXT, &TERMINAL_SINK) == CVSCONF_OK);
    REQUIRE(cvsconf_write_mesh(context, mesh, CVSCONF_FORMAT_JSON, &TERMINAL_SINK) == CVSCONF_OK);
}

void fuzz(Arena *arena, Bytes input) {
    static const cvsconf_option options[] = {CVSCONF_OPTION_WORLD, CVSCONF_OPTION_RANKS, CVSCONF_OPTION_GPUS_PER_NODE};
    const char *axes = next_part(arena, &input).bytes, *group = next_part(arena, &input).bytes;
    cvsconf_context *context = cvsconf_context_new();
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const Bytes part = next_part(arena, &input);
        REQUIRE(cvsconf_set_option(context, options[i], part.size > 0 ? part.bytes : NULL) == CVSCONF_OK);
    }
    cvsconf_mesh *mesh;
    const cvsconf_status status = cvsconf_mesh_new(context, axes, group, &mesh);
    REQUIRE(status == CVSCONF_OK || status == CVSCONF_BAD_ARGUMENT || status == CVSCONF_BAD_INPUT);
    if (mesh && cvsconf_mesh_world_size(mesh) <= MAX_RANKS_TO_WALK)
        check(context, mesh);
    cvsconf_mesh_free(mesh);
    cvsconf_context_free(context);
}
