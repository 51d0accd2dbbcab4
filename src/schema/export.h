/* The field tables as JSON Schema 2020-12. */
#ifndef CVSCONF_SCHEMA_EXPORT_H
#define CVSCONF_SCHEMA_EXPORT_H

#include "schema/value.h"

/* Opens a schema document, which the caller closes. */
JsonWriter export_open(Text *out, const char *title);

/* The keywords that describe `field`, into an open object. `lenient` is as in Reader. */
void export_keywords(JsonWriter *writer, const Field *field, bool lenient);

/* The keyword that lets comments through. */
void export_comments(JsonWriter *writer);

void export_config(Text *out, const Field *root, bool lenient);

#endif
