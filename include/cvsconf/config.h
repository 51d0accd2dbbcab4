/* Loading a config, and reading its findings and its plan. Strings and findings are borrowed from the config. */
#ifndef CVSCONF_CONFIG_H
#define CVSCONF_CONFIG_H

#include "context.h"
#include "value.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvsconf_config cvsconf_config;
typedef struct cvsconf_finding cvsconf_finding;

typedef enum cvsconf_severity { CVSCONF_NOTE, CVSCONF_WARNING, CVSCONF_ERROR } cvsconf_severity;

/* Loads and checks a config with its threshold file; "-" is standard input. A faulty config is CVSCONF_OK. */
CVSCONF_API cvsconf_status cvsconf_load(cvsconf_context *context, const char *path, cvsconf_config **config);

/* Loads and checks a config from a buffer. `name` stands for the path: it labels findings, can name the suite, and its
 * folder is where the threshold file is looked for, unless `thresholds` gives that file's bytes. */
CVSCONF_API cvsconf_status cvsconf_load_memory(cvsconf_context *context, const char *name, const char *bytes,
                                               size_t size, const char *thresholds, size_t thresholds_size,
                                               cvsconf_config **config);

CVSCONF_API void cvsconf_config_free(cvsconf_config *config);

/* No error, and under CVSCONF_OPTION_STRICT no warning. */
CVSCONF_API bool cvsconf_config_valid(const cvsconf_config *config);

/* "megatron_single" and the like; NULL if the file is no config of a known suite. */
CVSCONF_API const char *cvsconf_config_suite(const cvsconf_config *config);

/* The resolved config and its cells, as the tree that `show --format json` prints. CVSCONF_BAD_INPUT if the config
 * has format errors; errors that would only show at launch do not stop it. */
CVSCONF_API cvsconf_status cvsconf_config_plan(cvsconf_context *context, cvsconf_config *config,
                                               const cvsconf_value **plan);

/* Findings are in file order. An index past the last gives NULL, for which the accessors give NULL or 0.
 * A file that is dense with faults lists some thousands of them, with an error among them if it has one. */
CVSCONF_API size_t cvsconf_finding_count(const cvsconf_config *config);
CVSCONF_API const cvsconf_finding *cvsconf_finding_at(const cvsconf_config *config, size_t index);

CVSCONF_API cvsconf_severity cvsconf_finding_severity(const cvsconf_finding *finding);
CVSCONF_API const char *cvsconf_finding_rule(const cvsconf_finding *finding);
CVSCONF_API const char *cvsconf_finding_file(const cvsconf_finding *finding);
CVSCONF_API const char *cvsconf_finding_pointer(const cvsconf_finding *finding); /* RFC 6901 */
CVSCONF_API const char *cvsconf_finding_message(const cvsconf_finding *finding);
CVSCONF_API const char *cvsconf_finding_note(const cvsconf_finding *finding); /* "" if it has none */
CVSCONF_API const char *cvsconf_finding_help(const cvsconf_finding *finding);

/* From 1; columns count code points, and the end is one past the last. */
CVSCONF_API size_t cvsconf_finding_line(const cvsconf_finding *finding);
CVSCONF_API size_t cvsconf_finding_column(const cvsconf_finding *finding);
CVSCONF_API size_t cvsconf_finding_end_line(const cvsconf_finding *finding);
CVSCONF_API size_t cvsconf_finding_end_column(const cvsconf_finding *finding);

/* The finding cannot be ignored: every version of CVS would refuse the file for it, or the file exceeds a limit. */
CVSCONF_API bool cvsconf_finding_refused(const cvsconf_finding *finding);

/* The finding has exactly one right answer, which cvsconf_validate() writes under CVSCONF_OPTION_FIX. */
CVSCONF_API bool cvsconf_finding_fixable(const cvsconf_finding *finding);

/* The edits that fix a finding, in no order; make all of them or none. In its file, the bytes from `start` up to `end`
 * become `text`. Offsets count from 0; those of a UTF-16 file count in its text as UTF-8, which is how to save it.
 * Edits live as long as the config. After the last comes NULL, for which the accessors give NULL or 0. */
typedef struct cvsconf_fix_edit cvsconf_fix_edit;
CVSCONF_API const cvsconf_fix_edit *cvsconf_finding_first_edit(const cvsconf_finding *finding);
CVSCONF_API const cvsconf_fix_edit *cvsconf_fix_edit_next(const cvsconf_fix_edit *edit);
CVSCONF_API const char *cvsconf_fix_edit_file(const cvsconf_fix_edit *edit);
CVSCONF_API size_t cvsconf_fix_edit_start(const cvsconf_fix_edit *edit);
CVSCONF_API size_t cvsconf_fix_edit_end(const cvsconf_fix_edit *edit);
CVSCONF_API const char *cvsconf_fix_edit_text(const cvsconf_fix_edit *edit);

/* What `validate` prints for this one config. */
CVSCONF_API cvsconf_status cvsconf_write_findings(cvsconf_context *context, const cvsconf_config *config,
                                                  cvsconf_format format, const cvsconf_sink *sink);

/* What `show` prints, as text or JSON. It fails as cvsconf_config_plan() does. */
CVSCONF_API cvsconf_status cvsconf_write_plan(cvsconf_context *context, const cvsconf_config *config,
                                              cvsconf_format format, const cvsconf_sink *sink);

/* The `validate` command over files and folders. `*valid` is true if every config is. A path that cannot be read is
 * named in a notice, the others are still checked, and the status is CVSCONF_READ_FAILED. Under the option FIX
 * all files are fixed or, with any failure, none. Under the option DIFF the sink gets the patch, and the findings go to
 * the notices. */
CVSCONF_API cvsconf_status cvsconf_validate(cvsconf_context *context, const char *const *paths, size_t count,
                                            cvsconf_format format, const cvsconf_sink *sink, bool *valid);

#ifdef __cplusplus
}
#endif

#endif
