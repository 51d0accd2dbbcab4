/* Judging a finished run, and taking thresholds from a good one.
 *
 * A config of a suite whose logs cannot be read is CVSCONF_UNSUPPORTED. One with format errors is CVSCONF_BAD_INPUT,
 * and those errors go to the notices; what would only have shown at launch does not matter any more. */
#ifndef CVSCONF_RESULTS_H
#define CVSCONF_RESULTS_H

#include "config.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Results borrow from their config, so free them first. */
typedef struct cvsconf_results cvsconf_results;

/* Reads each cell's log, and applies the thresholds. It obeys the options LOGS, PARTIAL_LOGS, THREADS, BASELINE and
 * MAX_REGRESSION, which needs a BASELINE. Without LOGS, it judges each run of RUN_LOGS, and the results are a table of
 * runs. A failed gate is CVSCONF_OK. */
CVSCONF_API cvsconf_status cvsconf_gate(cvsconf_context *context, const cvsconf_config *config,
                                        cvsconf_results **results);

/* Judges each config among `paths`, or below those that are folders. These results own their configs. One file
 * alone is as cvsconf_load() and cvsconf_gate(). Otherwise the results are a site's: a config that cannot be judged
 * fails it, with the reason in the tree, and the others are still judged. */
CVSCONF_API cvsconf_status cvsconf_gate_paths(cvsconf_context *context, const char *const *paths, size_t count,
                                              cvsconf_results **results);

/* Applies one cell's thresholds to `count` metrics of the caller's, named like "training.tokens_per_gpu". */
CVSCONF_API cvsconf_status cvsconf_judge(cvsconf_context *context, const cvsconf_config *config, const char *cell,
                                         const char *const *names, const double *values, size_t count,
                                         cvsconf_results **results);

CVSCONF_API void cvsconf_results_free(cvsconf_results *results);
CVSCONF_API bool cvsconf_results_passed(const cvsconf_results *results);

/* False if a path of a site could not be read, or held no config. Such a site has not passed. */
CVSCONF_API bool cvsconf_results_complete(const cvsconf_results *results);

/* The tree that `gate --format json` prints. */
CVSCONF_API cvsconf_status cvsconf_results_tree(cvsconf_context *context, cvsconf_results *results,
                                                const cvsconf_value **tree);

/* What `gate` prints, as text, JSON, JUnit XML, Markdown or HTML. */
CVSCONF_API cvsconf_status cvsconf_write_results(cvsconf_context *context, const cvsconf_results *results,
                                                 cvsconf_format format, const cvsconf_sink *sink);

/* Writes a threshold file to `path`, or with NULL to the sink. It obeys the options LOGS, RUN_LOGS, PARTIAL_LOGS,
 * THREADS, MARGIN and FORCE. A failed run is CVSCONF_BAD_INPUT, and so are runs on different numbers of nodes or with
 * speeds far apart. A path that another config uses is CVSCONF_BAD_ARGUMENT. Of the faults of the config's own
 * threshold file, only bad JSON stops it. */
CVSCONF_API cvsconf_status cvsconf_calibrate(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                             const cvsconf_sink *sink);

/* Rewrites the threshold file of each config among `paths`, or below those that are folders. A config that shares its
 * file gets one of its own. Besides the options of cvsconf_calibrate() it obeys DIFF, as cvsconf_edit() does. The sink,
 * which may be NULL, gets each old limit beside the new. A config is left as it is if it has errors, if its runs are
 * refused, or if without FORCE a measured or hand-set limit would be looser by more than the margin. That is
 * CVSCONF_OK: the others are written, the notices say why, and `complete` is false. */
CVSCONF_API cvsconf_status cvsconf_calibrate_in_place(cvsconf_context *context, const char *const *paths, size_t count,
                                                      const cvsconf_sink *sink, bool *complete);

/* Each run's figures, the outliers and the limits. It may outlive its config and its context. */
typedef struct cvsconf_calibration cvsconf_calibration;

/* Calibrates as cvsconf_calibrate() does, and also returns the figures. With neither a path nor a sink, no file is
 * written. */
CVSCONF_API cvsconf_status cvsconf_calibrate_runs(cvsconf_context *context, const cvsconf_config *config,
                                                  const char *path, const cvsconf_sink *sink,
                                                  cvsconf_calibration **calibration);
CVSCONF_API const cvsconf_value *cvsconf_calibration_tree(const cvsconf_calibration *calibration);
CVSCONF_API void cvsconf_calibration_free(cvsconf_calibration *calibration);

#ifdef __cplusplus
}
#endif

#endif
