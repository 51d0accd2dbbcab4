#include "base/map.h"

#include "base/str.h"

typedef struct MapEntry {
    const char *key;
    void *value;
    uint64_t hash;
} MapEntry;

/* FNV-1a, with the high half folded into the low bits that pick a slot. */
uint64_t hash_bytes(const char *bytes, size_t size) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001B3U;
    return hash ^ hash >> 32;
}

static MapEntry *probe(const Map *map, const char *key, uint64_t hash) {
    for (size_t i = (size_t)hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && str_equal(entry->key, key)))
            return entry;
    }
}

void map_reserve(Arena *arena, Map *map, size_t count) {
    if (count * 3 <= map->capacity * 2)
        return;
    const Map old = *map;
    for (map->capacity = 8; count * 3 > map->capacity * 2;)
        map->capacity *= 2;
    map->entries = arena_array(arena, map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].key)
            *probe(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
    }
}

void *map_get(const Map *map, const char *key) {
    return map->count ? probe(map, key, hash_bytes(key, strlen(key)))->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const char *key) {
    map_reserve(arena, map, map->count + 1);
    const uint64_t hash = hash_bytes(key, strlen(key));
    MapEntry *entry = probe(map, key, hash);
    if (!entry->key) {
        *entry = (MapEntry){key, NULL, hash};
        map->count++;
    }
    return &entry->value;
}
