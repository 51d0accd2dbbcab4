/* The field tables as JSON Schema 2020-12. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_EXPORT_H
#define CVSCONF_DOCUMENT_SCHEMA_EXPORT_H

#include "document/schema/value.h"

typedef struct {
    bool null_is_absent;            /* as in Reader */
    bool takes_new_keys;            /* an unknown key is no fault, as in a bring-up config */
    RuleList rules;                 /* that a config may silence */
    const char *const *model_names; /* to offer for each model_name, ending with NULL; or NULL */
} ExportOptions;

/* Opens a schema document, which the caller closes. */
JsonWriter export_open(Text *out, const char *title);

/* The keywords that describe `field`, into an open object. */
void export_keywords(JsonWriter *writer, const Field *field, const ExportOptions *options);

/* The keyword that lets comments through. */
void export_comments(JsonWriter *writer);

void export_config(Text *out, const Field *root, const ExportOptions *options);

#endif
