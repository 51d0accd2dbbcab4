/* The list of suites, and which of them a config belongs to. */
#ifndef CVSCONF_SUITES_REGISTRY_H
#define CVSCONF_SUITES_REGISTRY_H

#include "training/training.h"

/* The suites and run names by index; NULL past the last. */
const Suite *suite_at(size_t index);
const Suite *training_suite_at(size_t index);
const char *run_name_at(size_t index);

/* The suite that has this name, or a run of this name; NULL if none does. */
const Suite *suite_named(const char *name);

/* The suite that trains nothing and takes the document for its own, or NULL. Several such are joined into one. */
const Suite *suite_owning(Arena *arena, const JsonNode *root);

/* The training suite that a file's name mentions first, or NULL. */
const Suite *suite_in_file_name(const char *file_name);

/* The suite of a training config in today's format. `asked` may be NULL. It does not outweigh another suite's own keys:
 * that suite reports the contradiction once, where the asked one would find a fault in every block. */
const Suite *training_suite_of(const JsonNode *root, const char *file_name, const Suite *asked);

#endif
