/* Changing the configs that a user owns. */
#ifndef CVSCONF_EDIT_H
#define CVSCONF_EDIT_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes each config among `paths`, or below those that are folders, in place and with its threshold file. The changes
 * are the options GPU, NODES, CLUSTER_FILE, VALUES, SET, UNSET, ADD_CELL and REMOVE_CELL; at least one is needed. It
 * writes all files or none. The sink, which may be NULL, is told what changed and which findings are left. With the
 * option DIFF nothing is written: the sink gets a patch, and the notices get the rest. */
CVSCONF_API cvsconf_status cvsconf_edit(cvsconf_context *context, const char *const *paths, size_t count,
                                        const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
