#include <stdlib.h>

#include "support/support.h"

/* SplitMix64. */
uint64_t random_next(Random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

size_t random_below(Random *random, size_t bound) {
    return (size_t)(random_next(random) % bound);
}

bool is_exhaustive(void) {
    return getenv("CVSCONF_EXHAUSTIVE") != NULL;
}
