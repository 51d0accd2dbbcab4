/* The settings that MaxText knows. */
#ifndef CVSCONF_SUITES_MAXTEXT_KNOWN_KEYS_H
#define CVSCONF_SUITES_MAXTEXT_KNOWN_KEYS_H

#include <stdbool.h>
#include <stddef.h>

#include "document/json/json.h"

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

/* values.c: whether MaxText would take `node` for the setting `key`. */
bool maxtext_key_takes(Arena *arena, const char *key, const JsonNode *node);

/* The values that a type allows, with commas between them; NULL if it is no choice. */
const char *maxtext_choices(SettingType type);

const char *maxtext_key_at(size_t index); /* NULL past the last */
bool maxtext_knows(const char *key);

/* The closest known key, or NULL; NULL too if `key` is known. */
const char *maxtext_key_meant(const char *key);

/* Whether `key` is a near miss of `meant` and of no other. */
bool maxtext_key_surely_means(const char *key, const char *meant);

#endif
