#include "base/map.h"

#include "base/str.h"

typedef struct MapEntry {
    const char *key;
    void *value;
    uint64_t hash;
} MapEntry;

/* A map starts with a quick hash. Once a key would lie this far from its first slot, it turns to a seeded one, for
 * which no input can be made to collide. Nothing reads a map in the order of its slots, so no output depends on it. */
enum { MAX_QUICK_PROBES = 48 };

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* Eight bytes at a time, which saves 3% of the instructions for a MaxText config. The last word overlaps. */
static uint64_t hash_key(const Map *map, const char *key) {
    const size_t size = strlen(key);
    if (map->seed)
        return hash_seeded(map->seed, key, size);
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

/* The entry of `key`, or the free one that would be; NULL if the quick hash has none near enough. */
static inline MapEntry *probe(const Map *map, const char *key, uint64_t hash) {
    for (size_t i = 0; i < MAX_QUICK_PROBES || map->seed; i++) {
        MapEntry *entry = &map->entries[((size_t)hash + i) & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && str_equal(entry->key, key)))
            return entry;
    }
    return NULL;
}

static bool copy_entries(Map *map, const Map *old) {
    for (size_t i = 0; i < old->capacity; i++) {
        MapEntry entry = old->entries[i];
        if (!entry.key)
            continue;
        if (map->seed != old->seed)
            entry.hash = hash_key(map, entry.key);
        MapEntry *slot = probe(map, entry.key, entry.hash);
        if (!slot)
            return false;
        *slot = entry;
    }
    return true;
}

/* The old entries are not released, since a shallow copy of the map may still read them. */
static void rebuild(Arena *arena, Map *map, size_t capacity, uint64_t seed) {
    Map built = {NULL, map->count, capacity, seed};
    for (;; built.seed = hash_new_seed()) {
        built.entries = arena_array(arena, capacity, sizeof *built.entries);
        if (copy_entries(&built, map))
            break;
    }
    *map = built;
}

void map_reserve(Arena *arena, Map *map, size_t count) {
    if (count * 3 <= map->capacity * 2)
        return;
    size_t capacity = 8;
    while (count * 3 > capacity * 2)
        capacity *= 2;
    rebuild(arena, map, capacity, map->seed);
}

void *map_get(const Map *map, const char *key) {
    const MapEntry *entry = map->count ? probe(map, key, hash_key(map, key)) : NULL;
    return entry ? entry->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const char *key) {
    map_reserve(arena, map, map->count + 1);
    for (;; rebuild(arena, map, map->capacity, hash_new_seed())) {
        const uint64_t hash = hash_key(map, key);
        MapEntry *entry = probe(map, key, hash);
        if (!entry)
            continue;
        if (!entry->key) {
            *entry = (MapEntry){key, NULL, hash};
            map->count++;
        }
        return &entry->value;
    }
}

void map_release(Map *map) {
    arena_release(map->entries, map->capacity * sizeof *map->entries);
    *map = (Map){0};
}
