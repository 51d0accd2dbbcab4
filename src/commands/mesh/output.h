/* The output of the `mesh` command. */
#ifndef CVSCONF_COMMANDS_MESH_OUTPUT_H
#define CVSCONF_COMMANDS_MESH_OUTPUT_H

#include "training/model/mesh.h"

void mesh_write_json(const Domains *domains, Text *out);
void mesh_write_text(const Domains *domains, Text *out);

#endif
