#include "results/keywords.h"

#include <stdint.h>

#include "base/str.h"

/* Every line that parse_log.c reads holds one of these. Each is within one word, since a colour code may stand between
 * two. The numbers say which two of its letters are the least common together. */
#define KEYWORD_ROWS(ROW)                                                                                              \
    ROW("iteration", 3, 8)                                                                                             \
    ROW("throughput", 5, 7)                                                                                            \
    ROW("GPU/s", 2, 3)                                                                                                 \
    ROW("usages", 0, 3)                                                                                                \
    ROW("torchrun", 4, 6)                                                                                              \
    ROW("rror", 0, 1)                                                                                                  \
    ROW("ERROR", 1, 2) ROW("timeout", 2, 5) ROW("Exception", 0, 1) ROW("Hang", 0, 3) ROW("Reset", 0, 2)

typedef signed char Lanes __attribute__((vector_size(16)));

enum { LANES = sizeof(Lanes), LONGEST_KEYWORD = 10 };

static bool is_keyword(const char *at, const char *end) {
#define STARTS(word, ...)                                                                                              \
    || (*at == word[0] && (size_t)(end - at) >= sizeof word - 1 && memcmp(at, word, sizeof word - 1) == 0)
    return *at == '\0' KEYWORD_ROWS(STARTS);
}

static Lanes lanes_at(const char *at) {
    Lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* Tests 16 places at once, with whatever vector instructions the compiler's target has. */
static Lanes candidates(const char *at) {
#define MAY_START(word, i, j)                                                                                          \
    | ((lanes_at(at + i) == (signed char)word[i]) & (lanes_at(at + j) == (signed char)word[j]))
    return (lanes_at(at) == 0) KEYWORD_ROWS(MAY_START);
}

const char *find_keyword(const char *at, const char *end) {
    for (; end - at >= LANES + LONGEST_KEYWORD; at += LANES) {
        const Lanes found = candidates(at);
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        for (size_t half = 0; (halves[0] | halves[1]) && half < 2; half++) {
            for (uint64_t bits = halves[half] & 0x0101010101010101U; bits; bits &= bits - 1) {
                const size_t byte = (size_t)__builtin_ctzll(bits) / 8;
                const char *place = at + 8 * half + (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? byte : 7 - byte);
                if (is_keyword(place, end))
                    return place;
            }
        }
    }
    for (; at < end; at++) {
        if (is_keyword(at, end))
            return at;
    }
    return NULL;
}
