/* The templates that are built into the library. */
#ifndef CVSCONF_CATALOG_H
#define CVSCONF_CATALOG_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The path of a config template, such as "training/megatron/NAME.json"; NULL past the last. */
CVSCONF_API const char *cvsconf_template_path(size_t index);

/* What `list`, `list --models` and `list-dirs` print. `filter` is a folder of templates, or a word of a name in any
 * letter case. It and `folder` may be NULL; one that matches nothing is CVSCONF_BAD_ARGUMENT. */
CVSCONF_API cvsconf_status cvsconf_list(cvsconf_context *context, const char *filter, cvsconf_format format,
                                        const cvsconf_sink *sink);
CVSCONF_API cvsconf_status cvsconf_list_models(cvsconf_context *context, const char *filter, cvsconf_format format,
                                               const cvsconf_sink *sink);
CVSCONF_API cvsconf_status cvsconf_list_dirs(cvsconf_context *context, const char *folder, const cvsconf_sink *sink);

/* Writes a template and its threshold files to `destination`, a folder or a name that ends in ".json"; NULL is the
 * current folder. It obeys FORCE and the options that change a config, such as GPU, NODES and SET, and writes all its
 * files or none. A `name` that is a file of the caller's own is refused. The sink, which may be NULL, is told what was
 * written and what is left to fill in. */
CVSCONF_API cvsconf_status cvsconf_copy(cvsconf_context *context, const char *name, const char *destination,
                                        const cvsconf_sink *sink);

/* Writes several templates, each as cvsconf_copy() does. With more than one, `destination` must be a folder. */
CVSCONF_API cvsconf_status cvsconf_copy_several(cvsconf_context *context, const char *const *names, size_t count,
                                                const char *destination, const cvsconf_sink *sink);

/* Writes every template, unchanged and in its folders, under `folder`. With options that change a config, it writes
 * instead, flat in `folder`, each template that then gets no error or memory warning, and tells the sink of the others.
 */
CVSCONF_API cvsconf_status cvsconf_copy_all(cvsconf_context *context, const char *folder, const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
