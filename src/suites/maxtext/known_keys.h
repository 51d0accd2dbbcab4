/* The settings that MaxText knows. */
#ifndef CVSCONF_SUITES_MAXTEXT_KNOWN_KEYS_H
#define CVSCONF_SUITES_MAXTEXT_KNOWN_KEYS_H

#include <stdbool.h>
#include <stddef.h>

const char *maxtext_key_at(size_t index); /* NULL past the last */
bool maxtext_knows(const char *key);

/* The closest known key, or NULL; NULL too if `key` is known. */
const char *maxtext_key_meant(const char *key);

/* Whether `key` is a near miss of `meant` and of no other. */
bool maxtext_key_surely_means(const char *key, const char *meant);

#endif
