/* The `schema` command. */
#ifndef CVSCONF_LOAD_SCHEMAS_H
#define CVSCONF_LOAD_SCHEMAS_H

#include "base/text.h"

/* `name` is a suite's, or "thresholds". Any other fails the work. */
void write_schema(const char *name, Text *out);

#endif
