/* What a config can run on its nodes: each TP and PP that passes every check, with its batches and its memory. */
#ifndef CVSCONF_LAYOUTS_H
#define CVSCONF_LAYOUTS_H

#include "config.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvsconf_layouts cvsconf_layouts;

/* A distributed config must have been loaded with the option NODES or CLUSTER_FILE, or the status is
 * CVSCONF_BAD_ARGUMENT. Format errors are CVSCONF_BAD_INPUT, except in its cells and its threshold file. Finding no
 * layout is CVSCONF_OK. The result may outlive the config and the context. */
CVSCONF_API cvsconf_status cvsconf_layouts_new(cvsconf_context *context, const cvsconf_config *config,
                                               cvsconf_layouts **layouts);
CVSCONF_API void cvsconf_layouts_free(cvsconf_layouts *layouts);

/* The tree that `layouts --format json` prints; NULL for NULL. */
CVSCONF_API const cvsconf_value *cvsconf_layouts_tree(const cvsconf_layouts *layouts);

/* What `layouts` prints, as text or JSON. */
CVSCONF_API cvsconf_status cvsconf_write_layouts(cvsconf_context *context, const cvsconf_layouts *layouts,
                                                 cvsconf_format format, const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
