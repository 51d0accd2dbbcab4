/* The `schema` command. */
#ifndef CVSCONF_COMMANDS_SCHEMA_SCHEMA_H
#define CVSCONF_COMMANDS_SCHEMA_SCHEMA_H

#include "base/text.h"

/* `name` is a suite's, or "thresholds". Any other fails the work. */
void write_schema(const char *name, Text *out);

#endif
