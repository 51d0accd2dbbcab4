/* A mesh from the words of the `mesh` command. */
#ifndef CVSCONF_COMMANDS_MESH_PARSE_H
#define CVSCONF_COMMANDS_MESH_PARSE_H

#include "training/model/mesh.h"

typedef struct {
    const char *axes; /* NAME=SIZE,... */
    const char *group;
    const char *world; /* these three may be NULL */
    const char *ranks;
    const char *gpus_per_node;
} MeshWords;

/* Bad usage fails the work with CVSCONF_BAD_ARGUMENT; after that, numbers that do not agree, with CVSCONF_BAD_INPUT. */
Domains mesh_parse(Arena *arena, const MeshWords *words);

#endif
