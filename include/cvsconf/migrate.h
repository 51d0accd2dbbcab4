/* Converting configs from the formats that CVS has left behind. */
#ifndef CVSCONF_MIGRATE_H
#define CVSCONF_MIGRATE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Converts the older configs among `paths`, or below those that are folders, with their threshold files, into new files
 * in `folder`. It obeys the option FORCE, never changes an original, and writes all its files or none. The sink, which
 * may be NULL, is told what became of each old value and what is left to fill in. */
CVSCONF_API cvsconf_status cvsconf_migrate(cvsconf_context *context, const char *const *paths, size_t count,
                                           const char *folder, const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
