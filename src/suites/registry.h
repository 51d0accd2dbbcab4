/* The list of suites, and which of them a config belongs to. */
#ifndef CVSCONF_SUITES_REGISTRY_H
#define CVSCONF_SUITES_REGISTRY_H

#include "config/config.h"

/* NULL past the last. */
const Suite *suite_at(size_t index);

/* The suite that has this name, or a mode of this name; NULL if none does. */
const Suite *suite_named(const char *name);

/* The names of the modes of the suites, ending with NULL. */
const char *const *suite_modes(Arena *arena);

/* The suite that a file's name mentions first, or NULL. */
const Suite *suite_in_file_name(const char *file_name);

/* The suite of a config in today's format. `asked` may be NULL. It does not outweigh another suite's own keys: that
 * suite reports the contradiction once, where the asked one would find a fault in every block. */
const Suite *suite_of_config(const JsonNode *root, const char *file_name, const Suite *asked);

#endif
