/* Hashes, and a hash table from strings to pointers. */
#ifndef CVSCONF_BASE_MAP_H
#define CVSCONF_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* A hash that is equal in every run. Texts can be made to collide, so it must not pick the slot of a table. */
uint64_t hash_bytes(const char *bytes, size_t size);

/* A number that no input can foresee. It is never 0. */
uint64_t hash_new_seed(void);

/* SipHash-1-3, whose collisions cannot be found without the seed. */
uint64_t hash_seeded(uint64_t seed, const void *bytes, size_t size);

/* A zeroed Map is empty. Keys are borrowed. */
typedef struct {
    struct MapEntry *entries;
    size_t count;
    size_t capacity;
    uint64_t seed; /* 0 until keys collide */
} Map;

/* Makes room for `count` keys in all, which saves growing step by step. */
void map_reserve(Arena *arena, Map *map, size_t count);

void *map_get(const Map *map, const char *key);

/* Where the value of `key` is kept, NULL at first. Valid until the next key is added. */
void **map_slot(Arena *arena, Map *map, const char *key);

/* Empties the map, and gives its memory back if that is much. */
void map_release(Map *map);

#endif
