/* The output of the `mesh` command. */
#ifndef CVSCONF_RENDER_MESH_H
#define CVSCONF_RENDER_MESH_H

#include "model/mesh.h"

void mesh_write_json(const Domains *domains, Text *out);
void mesh_write_text(const Domains *domains, Text *out);

#endif
