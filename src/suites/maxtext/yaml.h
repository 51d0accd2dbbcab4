/* What MaxText reads from a value that CVS has written to its YAML file without quotes. */
#ifndef CVSCONF_SUITES_MAXTEXT_YAML_H
#define CVSCONF_SUITES_MAXTEXT_YAML_H

#include "document/json/json.h"

typedef enum { YAML_NULL, YAML_BOOL, YAML_NUMBER, YAML_STRING, YAML_COLLECTION, YAML_UNKNOWN, YAML_BROKEN } YamlType;

typedef struct {
    YamlType type;
    const char *text; /* without quotes and comment; if it is broken, what it has that breaks it */
    double number;    /* also a bool, as 0 or 1 */
} Yaml;

Yaml yaml_read(Arena *arena, const JsonNode *node);

#endif
