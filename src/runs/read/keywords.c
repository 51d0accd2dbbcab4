/* The text is taken as words of four bytes, so a keyword of seven covers a whole word wherever it starts, and one of
 * eleven covers two. A hash table tells of each word whether it may be the last that a keyword covers, or the one
 * before that. Logs are written in the keywords' own vocabulary, so single words would often match, but pairs seldom
 * do. A shorter keyword is sought on its own, by three of its bytes at sixteen places at once. */
#include "runs/read/keywords.h"

#include <stdint.h>

#include "base/str.h"

enum { WORD = 4, WORDS = 8, BLOCK = WORD * WORDS, SHORTEST_HASHED = 2 * WORD - 1, HASH_BITS = 15, CHAINS = 1024 };

/* Pairs are spread over groups, so that fewer words can meet by chance. A word's roles have a bit for each group in
 * which it comes last, and GROUPS bits higher for each in which it comes first. Group 0 is for words that stand alone.
 */
enum { GROUPS = 4 };
#define IN_EACH_BYTE(bits) (UINT64_C(0x0101010101010101) * (bits))

/* The last word of a keyword, if the text's words fall `offset` bytes into it. */
typedef struct KeywordPart {
    uint32_t word, word_before; /* the second is 0 if the keyword does not cover it */
    size_t offset;
    const Keyword *keyword;
    const struct KeywordPart *next; /* in its chain */
} KeywordPart;

typedef unsigned char Lanes __attribute__((vector_size(16), aligned(1), may_alias));

/* A short keyword's first, middle and last byte. A byte fits if it equals `value` once the `ignored` bits are set. */
typedef struct {
    const Keyword *keyword;
    struct {
        size_t offset;
        Lanes ignored, value;
    } bytes[3];
} Probe;

struct Keywords {
    uint8_t roles[1 << HASH_BITS];
    const KeywordPart *chains[CHAINS];
    Probe *probes;
    size_t probe_count;
    uint8_t pairs[(1 << 16) / 8];   /* a bit for each two bytes that stand side by side in some keyword */
    uint8_t triples[(1 << 16) / 8]; /* a bit for a hash of such a pair with its next byte, which is 0 at the end */
};

/* Setting one bit in each byte makes letters lower case. That it merges other bytes too only costs a comparison. */
static inline uint32_t word_at(const char *at) {
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes | 0x20202020U;
}

static inline size_t hash_of(uint32_t word) {
    return word * 0x9E3779B1U >> (32 - HASH_BITS);
}

/* The parts come from the keyword's end, since messages start as harmless lines do: "NCCL ", "torch.". */
static void add_parts(Arena *arena, Keywords *keywords, const Keyword *keyword) {
    KeywordPart *parts = arena_array(arena, WORD, sizeof *parts);
    for (size_t i = 0; i < WORD; i++) {
        const size_t offset = keyword->length - WORD - i;
        const uint32_t word = word_at(keyword->text + offset);
        const uint32_t before = offset >= WORD ? word_at(keyword->text + offset - WORD) : 0;
        const size_t hash = hash_of(word), group = before ? 1 + hash % (GROUPS - 1) : 0;
        parts[i] = (KeywordPart){word, before, offset, keyword, keywords->chains[hash % CHAINS]};
        keywords->chains[hash % CHAINS] = &parts[i];
        keywords->roles[hash] |= (uint8_t)(1U << group);
        keywords->roles[hash_of(before)] |= (uint8_t)(1U << (GROUPS + group));
    }
}

static bool is_any_digit(const Keyword *keyword, size_t offset) {
    return keyword->is_shape && keyword->text[offset] == '#';
}

static void add_probe(Arena *arena, Keywords *keywords, const Keyword *keyword) {
    Probe probe = {.keyword = keyword};
    for (size_t i = 0; i < COUNT_OF(probe.bytes); i++) {
        const size_t offset = probe.bytes[i].offset = i * (keyword->length - 1) / 2;
        const bool is_digit = is_any_digit(keyword, offset);
        const int ignored = is_digit ? 0x0f : 0x20;
        memset(&probe.bytes[i].ignored, ignored, sizeof(Lanes));
        memset(&probe.bytes[i].value, (is_digit ? '0' : keyword->text[offset]) | ignored, sizeof(Lanes));
    }
    ARENA_PUSH(arena, keywords->probes, keywords->probe_count, probe);
}

static unsigned folded(char byte) {
    return is_digit(byte) || byte == '#' ? '0' : (unsigned char)byte | 0x20U;
}

static unsigned triple_of(unsigned pair, unsigned next) {
    return (pair << 8 | next) * 0x9E3779B1U >> 16;
}

static void set_bit(uint8_t *bits, unsigned index) {
    bits[index / 8] |= (uint8_t)(1U << index % 8);
}

static bool has_bit(const uint8_t *bits, unsigned index) {
    return bits[index / 8] >> index % 8 & 1;
}

static void add_pairs(Keywords *keywords, const Keyword *keyword) {
    for (const char *at = keyword->text; at[1]; at++) {
        const unsigned pair = folded(at[0]) << 8 | folded(at[1]);
        set_bit(keywords->pairs, pair);
        set_bit(keywords->triples, triple_of(pair, at[2] ? folded(at[2]) : 0));
    }
}

bool keywords_may_join(const Keywords *keywords, char first, char second, char next) {
    const unsigned pair = folded(first) << 8 | folded(second);
    return has_bit(keywords->pairs, pair) && (has_bit(keywords->triples, triple_of(pair, folded(next))) ||
                                              has_bit(keywords->triples, triple_of(pair, 0)));
}

void keywords_add(Arena *arena, KeywordList *list, const char *const *texts, Keyword like) {
    for (; texts && *texts; texts++) {
        like.text = *texts;
        like.length = strlen(*texts);
        if (like.length > 0)
            ARENA_PUSH(arena, list->items, list->count, like);
    }
}

const Keywords *keywords_new(Arena *arena, KeywordList list) {
    Keywords *keywords = arena_alloc(arena, sizeof *keywords);
    for (size_t i = 0; i < list.count; i++) {
        (list.items[i].length < SHORTEST_HASHED ? add_probe : add_parts)(arena, keywords, &list.items[i]);
        add_pairs(keywords, &list.items[i]);
    }
    return keywords;
}

typedef struct {
    const Keywords *keywords;
    const char *bytes;
    size_t size;
    const Keyword **found; /* NULL if only the place of one is wanted */
    size_t count;
    const char *place;
} KeywordSearch;

static bool is_at(const Keyword *keyword, const char *at) {
    if (!keyword->any_case && !keyword->is_shape)
        return memcmp(at, keyword->text, keyword->length) == 0;
    for (size_t i = 0; i < keyword->length; i++) {
        if (is_any_digit(keyword, i) ? !is_digit(at[i]) : to_lower(at[i]) != to_lower(keyword->text[i]))
            return false;
    }
    return true;
}

static size_t insert_in_order(const Keyword **found, size_t count, const Keyword *keyword) {
    size_t at = 0;
    while (at < count && found[at] < keyword)
        at++;
    if (at < count && found[at] == keyword)
        return count;
    for (size_t i = count; i > at; i--)
        found[i] = found[i - 1];
    found[at] = keyword;
    return count + 1;
}

/* `start` may have wrapped around from below 0. */
static void try_keyword(KeywordSearch *search, const Keyword *keyword, size_t start) {
    if (start >= search->size || keyword->length > search->size - start || !is_at(keyword, search->bytes + start))
        return;
    if (search->found)
        search->count = insert_in_order(search->found, search->count, keyword);
    else if (!search->place || search->bytes + start < search->place)
        search->place = search->bytes + start;
}

static void try_word(KeywordSearch *search, size_t at) {
    if (at + WORD > search->size)
        return;
    const uint32_t word = word_at(search->bytes + at), before = at ? word_at(search->bytes + at - WORD) : 0;
    for (const KeywordPart *part = search->keywords->chains[hash_of(word) % CHAINS]; part; part = part->next) {
        if (part->word == word && (part->word_before == before || !part->word_before))
            try_keyword(search, part->keyword, at - part->offset);
    }
}

/* A byte for each word of the block, with the first word's lowest. */
static inline uint64_t roles_in(const Keywords *keywords, const char *block) {
    uint64_t roles = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < WORDS; i++)
        roles |= (uint64_t)keywords->roles[hash_of(word_at(block + i * WORD))] << 8 * i;
    return roles;
}

/* Sets the lanes where the keyword may start. Vectors go by pointer, as 32-bit x86 has no one way to pass them. */
static inline void probe_at(const Probe *probe, const char *at, Lanes *fits) {
    *fits = ~(Lanes){0};
#pragma GCC unroll 3
    for (size_t i = 0; i < COUNT_OF(probe->bytes); i++)
        *fits &=
            (Lanes)((*(const Lanes *)(at + probe->bytes[i].offset) | probe->bytes[i].ignored) == probe->bytes[i].value);
}

static inline bool has_lane(const Lanes *lanes) {
    uint64_t halves[2];
    memcpy(halves, lanes, sizeof halves);
    return halves[0] | halves[1];
}

static inline void try_probe(KeywordSearch *search, const Probe *probe, const char *block, size_t at) {
    Lanes first, second;
    probe_at(probe, block, &first);
    probe_at(probe, block + sizeof first, &second);
    const Lanes either = first | second;
    for (size_t lane = has_lane(&either) ? 0 : sizeof either; lane < sizeof either; lane++) {
        if (either[lane]) {
            try_keyword(search, probe->keyword, at + lane);
            try_keyword(search, probe->keyword, at + sizeof first + lane);
        }
    }
}

/* Nearly all the time that it takes to read a log is spent here. */
static void search_blocks(KeywordSearch *search) {
    const Keywords *keywords = search->keywords;
    const Probe *const probes = keywords->probes;
    const size_t size = search->size, probe_count = keywords->probe_count;
    char padded[BLOCK + SHORTEST_HASHED] = {0};
    uint64_t earlier = 0;
    for (size_t at = 0; at < size && !search->place; at += BLOCK) {
        const char *block = search->bytes + at;
        if (size - at < sizeof padded)
            block = memcpy(padded, block, size - at);
        const uint64_t roles = roles_in(keywords, block), before = roles << 8 | earlier >> 8 * (WORDS - 1);
        earlier = roles;
        for (uint64_t met = roles & (before >> GROUPS | IN_EACH_BYTE(1)) & IN_EACH_BYTE((1 << GROUPS) - 1); met;
             met &= met - 1)
            try_word(search, at + (size_t)__builtin_ctzll(met) / 8 * WORD);
        for (size_t i = 0; i < probe_count; i++)
            try_probe(search, &probes[i], block, at);
    }
}

const char *keywords_find(const Keywords *keywords, const char *start, const char *end) {
    KeywordSearch search = {keywords, start, .size = (size_t)(end - start)};
    search_blocks(&search);
    return search.place;
}

size_t keywords_find_all(const Keywords *keywords, const char *start, const char *end, const Keyword **found) {
    KeywordSearch search = {keywords, start, (size_t)(end - start), .found = found};
    search_blocks(&search);
    return search.count;
}
