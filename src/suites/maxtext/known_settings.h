/* The settings that MaxText knows, their types, and how it reads a value from CVS's YAML file. */
#ifndef CVSCONF_SUITES_MAXTEXT_KNOWN_SETTINGS_H
#define CVSCONF_SUITES_MAXTEXT_KNOWN_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#include "document/json/json.h"

typedef enum { YAML_NULL, YAML_BOOL, YAML_NUMBER, YAML_STRING, YAML_COLLECTION, YAML_UNKNOWN, YAML_BROKEN } YamlType;

typedef struct {
    YamlType type;
    const char *text; /* without quotes and comment; for YAML_BROKEN, a phrase that names the fault */
    double number;    /* also a bool, as 0 or 1 */
} Yaml;

/* What MaxText reads from a value that CVS has written to its YAML file without quotes. */
Yaml yaml_read(Arena *arena, const JsonNode *node);

#define CHOICES(name, words) SETTING_##name,
typedef enum {
    SETTING_ANY, /* also a list, a setting that may be null, and an unknown key */
    SETTING_BOOL,
    SETTING_INT,
    SETTING_NUMBER,
    SETTING_STRING,
#include "suites/maxtext/known_choices.def"
} SettingType;
#undef CHOICES

SettingType maxtext_key_type(const char *key);

/* Whether MaxText would take `yaml` for the setting `key`. */
bool maxtext_key_takes(const char *key, Yaml yaml);

/* The values that a type allows, with commas between them; NULL if it is no choice. */
const char *maxtext_choices(SettingType type);

const char *maxtext_key_at(size_t index); /* NULL past the last */
bool maxtext_knows(const char *key);

/* The closest known key, or NULL; NULL too if `key` is known. */
const char *maxtext_key_meant(const char *key);

/* Whether `key` is a near miss of `meant` and of no other known key. */
bool maxtext_key_surely_means(const char *key, const char *meant);

#endif
