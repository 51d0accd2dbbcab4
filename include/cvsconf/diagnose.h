/* Whether training runs finished, and why not, told from their logs alone. */
#ifndef CVSCONF_DIAGNOSE_H
#define CVSCONF_DIAGNOSE_H

#include "context.h"
#include "value.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvsconf_diagnosis cvsconf_diagnosis;

/* Reads the logs at `count` paths, each a log or a folder. It obeys the options CLUSTER_FILE and THREADS. A failed run
 * is CVSCONF_OK; no run at all is CVSCONF_READ_FAILED. What could not be read is named in the notices. */
CVSCONF_API cvsconf_status cvsconf_diagnose(cvsconf_context *context, const char *const *paths, size_t count,
                                            cvsconf_diagnosis **diagnosis);

CVSCONF_API void cvsconf_diagnosis_free(cvsconf_diagnosis *diagnosis);
CVSCONF_API size_t cvsconf_diagnosis_failed_runs(const cvsconf_diagnosis *diagnosis);

/* False if a path held no log, or a log or a folder could not be read: a failed run may then be missing. */
CVSCONF_API bool cvsconf_diagnosis_complete(const cvsconf_diagnosis *diagnosis);

/* The tree that `diagnose --format json` prints. */
CVSCONF_API cvsconf_status cvsconf_diagnosis_tree(cvsconf_context *context, cvsconf_diagnosis *diagnosis,
                                                  const cvsconf_value **tree);

/* What `diagnose` prints, as text or JSON. */
CVSCONF_API cvsconf_status cvsconf_write_diagnosis(cvsconf_context *context, const cvsconf_diagnosis *diagnosis,
                                                   cvsconf_format format, const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
