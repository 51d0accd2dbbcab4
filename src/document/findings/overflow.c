#include "document/findings/overflow.h"

#include <string.h>

struct Overflow {
    Arena *arena;
    Tally **tallies;
    size_t tally_count;
    Finding latest;
    Tally *latest_tally; /* NULL once `latest` is settled */
    uint64_t seed;
    uint64_t *seen; /* a hash table of the fingerprints of rule and place; 0 in a free slot */
    size_t seen_count, seen_capacity;
};

Overflow *overflow_new(Arena *arena) {
    Overflow *overflow = arena_alloc(arena, sizeof *overflow);
    overflow->arena = arena;
    overflow->seed = hash_new_seed();
    return overflow;
}

Tally *overflow_tally(Overflow *overflow, const Diag *diag, const Rule *rule, cvsconf_severity severity, Place place) {
    for (size_t i = 0; i < overflow->tally_count; i++) {
        Tally *tally = overflow->tallies[i];
        if (tally->rule == rule && tally->severity == severity && tally->role == place.source->role &&
            tally->at_launch == diag->at_launch)
            return tally;
    }
    Tally *tally = arena_alloc(overflow->arena, sizeof *tally);
    *tally = (Tally){.rule = rule, .severity = severity, .role = place.source->role, .at_launch = diag->at_launch};
    ARENA_PUSH(overflow->arena, overflow->tallies, overflow->tally_count, tally);
    return tally;
}

static uint64_t *slot_of(const Overflow *overflow, uint64_t fingerprint) {
    size_t at = (size_t)(fingerprint % overflow->seen_capacity);
    while (overflow->seen[at] && overflow->seen[at] != fingerprint)
        at = at + 1 < overflow->seen_capacity ? at + 1 : 0;
    return &overflow->seen[at];
}

static void grow_seen(Overflow *overflow) {
    uint64_t *const old = overflow->seen;
    const size_t old_capacity = overflow->seen_capacity;
    overflow->seen_capacity += old_capacity / 2 + 1024;
    overflow->seen = arena_array(overflow->arena, overflow->seen_capacity, sizeof *old);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i])
            *slot_of(overflow, old[i]) = old[i];
    }
    arena_release(old, old_capacity * sizeof *old);
}

static bool is_new(Overflow *overflow, const Tally *tally, Place place) {
    const uint64_t parts[] = {(uintptr_t)tally->rule, tally->role, place.start,
                              hash_seeded(overflow->seed, place.pointer, strlen(place.pointer))};
    const uint64_t fingerprint = hash_seeded(overflow->seed, parts, sizeof parts) | UINT64_C(1) << 63;
    if (overflow->seen_count >= overflow->seen_capacity / 8 * 7)
        grow_seen(overflow);
    uint64_t *slot = slot_of(overflow, fingerprint);
    if (*slot)
        return false;
    *slot = fingerprint;
    overflow->seen_count++;
    return true;
}

Finding *overflow_count(Overflow *overflow, Tally *tally, Place place) {
    overflow_settle(overflow);
    overflow->latest_tally = is_new(overflow, tally, place) ? tally : NULL;
    return &overflow->latest;
}

void overflow_settle(Overflow *overflow) {
    const Finding *latest = &overflow->latest;
    Tally *tally = overflow->latest_tally;
    if (!tally)
        return;
    overflow->latest_tally = NULL;
    tally->counted[latest->refused].count++;
    tally->counted[latest->refused].fixable += latest->has_unstored_edit;
    /* What decides a verdict must not get lost, so a stored finding of the same kind carries it. */
    tally->last_stored->makes_unusable |= latest->makes_unusable;
    tally->last_stored->assumed |= latest->assumed;
    tally->last_stored->refused |= latest->refused;
}

Counter overflow_counter(const Overflow *overflow, uint32_t offset) {
    const Finding *latest = &overflow->latest;
    Tally *tally = overflow->latest_tally;
    if (!tally || latest->place.start != offset || latest->assumed)
        return (Counter){0};
    return (Counter){&tally->counted[latest->refused].count,
                     latest->has_unstored_edit ? &tally->counted[latest->refused].fixable : NULL};
}

static void forget_counts(Overflow *overflow) {
    for (size_t i = 0; i < overflow->tally_count; i++)
        memset(overflow->tallies[i]->counted, 0, sizeof overflow->tallies[i]->counted);
    arena_release(overflow->seen, overflow->seen_capacity * sizeof *overflow->seen);
    overflow->seen = NULL;
    overflow->seen_count = overflow->seen_capacity = 0;
}

void overflow_add_counts(Overflow *overflow, RuleList silenced, Findings *findings) {
    for (size_t i = 0; i < overflow->tally_count; i++) {
        const Tally *tally = overflow->tallies[i];
        for (size_t refused = rule_list_has(silenced, tally->rule); refused < COUNT_OF(tally->counted); refused++) {
            const size_t count = tally->counted[refused].count;
            findings->unstored += count;
            findings->errors += tally->severity == CVSCONF_ERROR ? count : 0;
            findings->warnings += tally->severity == CVSCONF_WARNING ? count : 0;
            findings->format_errors += tally->severity == CVSCONF_ERROR && !tally->at_launch ? count : 0;
            findings->fixable += tally->counted[refused].fixable;
        }
    }
    forget_counts(overflow);
}
