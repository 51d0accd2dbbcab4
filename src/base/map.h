/* A hash table from strings to pointers. A zeroed Map is empty; keys are borrowed. */
#ifndef CVSCONF_BASE_MAP_H
#define CVSCONF_BASE_MAP_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    struct MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

uint64_t hash_bytes(const char *bytes, size_t size);

/* Makes room for `count` keys in all, which saves growing step by step. */
void map_reserve(Arena *arena, Map *map, size_t count);

void *map_get(const Map *map, const char *key);

/* Where the value of `key` is kept, NULL at first. Valid until the next key is added. */
void **map_slot(Arena *arena, Map *map, const char *key);

#endif
