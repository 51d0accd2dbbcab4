/* What configs are held to: the rules that findings name, and the fields as JSON Schema. */
#ifndef CVSCONF_RULES_H
#define CVSCONF_RULES_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NULL past the last rule. */
CVSCONF_API const char *cvsconf_rule_name(size_t index);

/* What `explain` prints for a rule. With `rule` NULL: the list of rules as text, or all of them as Markdown. */
CVSCONF_API cvsconf_status cvsconf_explain(cvsconf_context *context, const char *rule, cvsconf_format format,
                                           const cvsconf_sink *sink);

/* What `schema` prints for one of CVSCONF_CHOICES_SCHEMA: a suite, such as "megatron", or "thresholds". */
CVSCONF_API cvsconf_status cvsconf_write_schema(cvsconf_context *context, const char *name, const cvsconf_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
