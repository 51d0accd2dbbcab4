/* Which ranks of a device mesh share a communicator along one axis. */
#ifndef CVSCONF_MESH_H
#define CVSCONF_MESH_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvsconf_mesh cvsconf_mesh;

/* `axes` is NAME=SIZE,... and `group` one of the names. It obeys the options WORLD, RANKS and GPUS_PER_NODE. Numbers
 * that do not agree with each other are CVSCONF_BAD_INPUT. */
CVSCONF_API cvsconf_status cvsconf_mesh_new(cvsconf_context *context, const char *axes, const char *group,
                                            cvsconf_mesh **mesh);
CVSCONF_API void cvsconf_mesh_free(cvsconf_mesh *mesh);

CVSCONF_API size_t cvsconf_mesh_world_size(const cvsconf_mesh *mesh);
CVSCONF_API size_t cvsconf_mesh_domain_count(const cvsconf_mesh *mesh);
CVSCONF_API bool cvsconf_mesh_crosses_nodes(const cvsconf_mesh *mesh);

/* These give SIZE_MAX for an argument out of range. A domain's root is its member at place 0. */
CVSCONF_API size_t cvsconf_mesh_domain_of(const cvsconf_mesh *mesh, size_t rank);
CVSCONF_API size_t cvsconf_mesh_place_of(const cvsconf_mesh *mesh, size_t rank);
CVSCONF_API size_t cvsconf_mesh_member(const cvsconf_mesh *mesh, size_t domain, size_t place);

/* What `mesh` prints, as text or JSON. */
CVSCONF_API cvsconf_status cvsconf_write_mesh(cvsconf_context *context, const cvsconf_mesh *mesh, cvsconf_format format,
                                              const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
