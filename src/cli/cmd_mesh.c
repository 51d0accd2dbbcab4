#include "cli.h"

static int run(Call *call) {
    if (!call->values[FLAG_GROUP])
        return usage_error(call->command, "mesh needs --group AXIS");
    cvsconf_mesh *mesh = NULL;
    cvsconf_status status = cvsconf_mesh_new(call->context, call->operands[0], call->values[FLAG_GROUP], &mesh);
    if (status == CVSCONF_OK)
        status = cvsconf_write_mesh(call->context, mesh, call->format, &call->out);
    cvsconf_mesh_free(mesh);
    return conclude(call, status);
}

const Command MESH_COMMAND = {
    .name = "mesh",
    .operands = "NAME=SIZE,...",
    .least = 1,
    .most = 1,
    .flags = TAKES(GROUP) | TAKES(WORLD) | TAKES(RANKS) | TAKES(GPUS_PER_NODE),
    .formats = "text json",
    .summary = "show which ranks of a device mesh form a group",
    .description =
        "Gives each rank's domain along the axis of --group, that domain's root and the rank's place in it, and says "
        "whether a domain crosses nodes. The last axis moves fastest. One size may be -1: it takes what is left of "
        "--world.",
    .examples = "cvsconf mesh expert=4,tensor=2 --group expert --gpus-per-node 4",
    .run = run,
};
