/* Hashes of bytes. */
#ifndef CVSCONF_BASE_HASH_H
#define CVSCONF_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* The same in every run, so a text can be made to collide: not for picking the slot of a table. */
uint64_t hash_bytes(const char *bytes, size_t size);

/* A number that no input can foresee. It is never 0. */
uint64_t hash_new_seed(void);

/* SipHash-1-3, whose collisions cannot be found without the seed. */
uint64_t hash_seeded(uint64_t seed, const void *bytes, size_t size);

#endif
