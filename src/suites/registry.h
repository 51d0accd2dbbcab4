/* The list of suites. */
#ifndef CVSCONF_SUITES_REGISTRY_H
#define CVSCONF_SUITES_REGISTRY_H

#include "config/config.h"

/* NULL past the last. */
const Suite *suite_at(size_t index);

/* The suite that has this name, or a mode of this name; NULL if none does. */
const Suite *suite_named(const char *name);

/* The suite that a config belongs to by its content and its file's name. */
const Suite *suite_claiming(const JsonNode *root, const char *file_name);

/* The names of all modes, ending with NULL. */
const char *const *suite_modes(Arena *arena);

/* Lets each suite report a format that it had before; returns whether one did. */
bool report_older_format(Config *config);

/* Whether a file's name mentions a suite. */
bool names_a_suite(const char *file_name);

#endif
