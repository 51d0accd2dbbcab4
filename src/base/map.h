/* A hash table from strings to pointers. A zeroed Map is empty; keys are borrowed. */
#ifndef CVSCONF_BASE_MAP_H
#define CVSCONF_BASE_MAP_H

#include <stdint.h>

#include "base/arena.h"
#include "base/hash.h"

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
