#include "base/map.h"

#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "base/str.h"

/* FNV-1a, with the high half folded into the low bits. */
uint64_t hash_bytes(const char *bytes, size_t size) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001B3U;
    return hash ^ hash >> 32;
}

uint64_t hash_new_seed(void) {
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == (ssize_t)sizeof seed)
        return seed | 1;
    /* A sandbox may forbid that call. */
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    return ((uint64_t)now.tv_nsec << 32 ^ (uint64_t)now.tv_sec ^ (uintptr_t)&now) | 1;
}

static inline uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static inline void sip_round(uint64_t v[4]) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    sip_round(v);
    v[0] ^= word;
}

uint64_t hash_seeded(uint64_t seed, const void *bytes, size_t size) {
    uint64_t v[4] = {seed ^ 0x736F6D6570736575U, seed ^ 0x646F72616E646F6DU, seed ^ 0x6C7967656E657261U,
                     seed ^ 0x7465646279746573U};
    const unsigned char *at = bytes;
    uint64_t word;
    for (size_t i = 0; i < size / sizeof word; i++, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        absorb(v, word);
    }
    word = (uint64_t)size << 56;
    for (size_t i = 0; i < size % sizeof word; i++)
        word |= (uint64_t)at[i] << 8 * i;
    absorb(v, word);
    v[2] ^= 0xFF;
    for (int i = 0; i < 3; i++)
        sip_round(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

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
