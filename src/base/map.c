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

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* Eight bytes at a time, which saves 3% of the instructions for a MaxText config. The last word overlaps. */
static uint64_t hash_key(const char *key) {
    const size_t size = strlen(key);
    uint64_t hash = size, word;
    if (size < sizeof word)
        return hash_bytes(key, size);
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, key + at, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, key + size - sizeof word, sizeof word);
    return mix(mix(hash, word), 0);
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
    return map->count ? probe(map, key, hash_key(key))->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const char *key) {
    map_reserve(arena, map, map->count + 1);
    const uint64_t hash = hash_key(key);
    MapEntry *entry = probe(map, key, hash);
    if (!entry->key) {
        *entry = (MapEntry){key, NULL, hash};
        map->count++;
    }
    return &entry->value;
}
