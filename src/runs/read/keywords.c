/* Only a sample of a few bytes is looked at, once in every `stride` bytes. The two are chosen so that even the shortest
 * keyword covers a whole sample, wherever it starts. A hash table tells which keywords a sample may be part of. */
#include "runs/read/keywords.h"

#include <stdint.h>

#include "base/str.h"

enum { HASH_BITS = 15, LONGEST_SAMPLE = sizeof(uint64_t), LONGEST_STRIDE = 8, CHAINS = 1024 };

/* A sample as it would be if it were taken `offset` bytes into a keyword. */
typedef struct KeywordPart {
    uint64_t sample;
    size_t offset;
    const Keyword *keyword;
    const struct KeywordPart *next; /* in its chain */
} KeywordPart;

struct Keywords {
    Keyword *list;
    size_t count;
    size_t sample_size, stride;
    uint64_t sample_mask;
    bool hash_used[1 << HASH_BITS]; /* sparse, so that nearly every sample is rejected here */
    const KeywordPart *chains[CHAINS];
    bool continues[256];    /* some keyword goes on after this byte */
    uint64_t pairs[256][4]; /* a bit for each byte that follows this one in some keyword */
};

/* Setting one bit in each byte makes letters lower case. That it merges other bytes too only costs a comparison. */
static inline uint64_t sample_of(uint64_t bytes, uint64_t mask) {
    return (bytes | 0x2020202020202020U) & mask;
}

static inline size_t hash_of(uint64_t sample) {
    return (size_t)(sample * 0x9E3779B97F4A7C15U >> (64 - HASH_BITS));
}

static uint64_t sample_at(const Keywords *keywords, const char *at) {
    uint64_t bytes = 0;
    memcpy(&bytes, at, keywords->sample_size);
    return sample_of(bytes, keywords->sample_mask);
}

/* Longer samples are seldom met by chance, and a longer stride takes fewer: each gets half of the shortest keyword. */
static void choose_sampling(Keywords *keywords) {
    size_t shortest = LONGEST_SAMPLE + LONGEST_STRIDE - 1;
    for (size_t i = 0; i < keywords->count; i++)
        shortest = keywords->list[i].length < shortest ? keywords->list[i].length : shortest;
    keywords->sample_size = shortest / 2 + 1;
    keywords->stride = shortest - keywords->sample_size + 1;
    memset(&keywords->sample_mask, 0xff, keywords->sample_size);
}

/* The parts come from the keyword's end, since messages start as harmless lines do: "NCCL ", "torch.". */
static void add_parts(Arena *arena, Keywords *keywords, const Keyword *keyword) {
    KeywordPart *parts = arena_array(arena, keywords->stride, sizeof *parts);
    for (size_t i = 0; i < keywords->stride; i++) {
        const size_t offset = keyword->length - keywords->sample_size - i;
        const uint64_t sample = sample_at(keywords, keyword->text + offset);
        const size_t hash = hash_of(sample);
        parts[i] = (KeywordPart){sample, offset, keyword, keywords->chains[hash % CHAINS]};
        keywords->chains[hash % CHAINS] = &parts[i];
        keywords->hash_used[hash] = true;
    }
}

static void add_pairs(Keywords *keywords, const Keyword *keyword) {
    for (size_t i = 1; i < keyword->length; i++) {
        const unsigned first = (unsigned char)keyword->text[i - 1] | 0x20U;
        const unsigned second = (unsigned char)keyword->text[i] | 0x20U;
        keywords->continues[first] = true;
        keywords->pairs[first][second / 64] |= (uint64_t)1 << second % 64;
    }
}

bool keywords_may_continue(const Keywords *keywords, char before) {
    return keywords->continues[(unsigned char)before | 0x20U];
}

bool keywords_may_join(const Keywords *keywords, char before, char after) {
    const unsigned second = (unsigned char)after | 0x20U;
    return keywords->pairs[(unsigned char)before | 0x20U][second / 64] >> second % 64 & 1;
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
    keywords->list = list.items;
    keywords->count = list.count;
    choose_sampling(keywords);
    for (size_t i = 0; i < keywords->count; i++) {
        add_parts(arena, keywords, &keywords->list[i]);
        add_pairs(keywords, &keywords->list[i]);
    }
    return keywords;
}

static bool is_at(const Keyword *keyword, const char *at) {
    if (!keyword->any_case)
        return memcmp(at, keyword->text, keyword->length) == 0;
    size_t same = 0;
    while (same < keyword->length && to_lower(at[same]) == to_lower(keyword->text[same]))
        same++;
    return same == keyword->length;
}

typedef struct {
    const Keywords *keywords;
    const char *bytes;
    size_t size;
    size_t next; /* where the next sample is taken */
} KeywordSearch;

static inline bool is_candidate(const Keywords *keywords, const char *at, uint64_t mask) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return keywords->hash_used[hash_of(sample_of(bytes, mask))];
}

/* Moves on to a sample that may be part of a keyword, and gives it. Nearly all of a search's time is spent here. */
static bool next_candidate(KeywordSearch *search, uint64_t *sample) {
    const Keywords *keywords = search->keywords;
    const uint64_t mask = keywords->sample_mask;
    const size_t stride = keywords->stride;
    size_t at = search->next;
    /* Four samples share one test of the end, which saves 5 to 10% of gate's instructions. */
    for (; at + 3 * stride + sizeof mask <= search->size; at += 4 * stride) {
        const char *first = search->bytes + at;
        if (is_candidate(keywords, first, mask) || is_candidate(keywords, first + stride, mask) ||
            is_candidate(keywords, first + 2 * stride, mask) || is_candidate(keywords, first + 3 * stride, mask))
            break;
    }
    for (uint64_t bytes; at + sizeof bytes <= search->size; at += stride) {
        memcpy(&bytes, search->bytes + at, sizeof bytes);
        if (keywords->hash_used[hash_of(sample_of(bytes, mask))]) {
            search->next = at;
            *sample = sample_of(bytes, mask);
            return true;
        }
    }
    search->next = at;
    if (at + keywords->sample_size > search->size)
        return false;
    *sample = sample_at(keywords, search->bytes + at);
    return true;
}

/* Whether the search's sample is that part of its keyword. */
static bool is_in_keyword(const KeywordSearch *search, const KeywordPart *part, uint64_t sample) {
    const size_t at = search->next - part->offset;
    return part->sample == sample && part->offset <= search->next && part->keyword->length <= search->size - at &&
           is_at(part->keyword, search->bytes + at);
}

const char *keywords_find(const Keywords *keywords, const char *start, const char *end) {
    KeywordSearch search = {keywords, start, (size_t)(end - start), 0};
    for (uint64_t sample; next_candidate(&search, &sample); search.next += keywords->stride) {
        for (const KeywordPart *part = keywords->chains[hash_of(sample) % CHAINS]; part; part = part->next) {
            if (is_in_keyword(&search, part, sample))
                return start + search.next - part->offset;
        }
    }
    return NULL;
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

size_t keywords_find_all(const Keywords *keywords, const char *start, const char *end, const Keyword **found) {
    KeywordSearch search = {keywords, start, (size_t)(end - start), 0};
    size_t count = 0;
    for (uint64_t sample; next_candidate(&search, &sample); search.next += keywords->stride) {
        for (const KeywordPart *part = keywords->chains[hash_of(sample) % CHAINS]; part; part = part->next) {
            if (is_in_keyword(&search, part, sample))
                count = insert_in_order(found, count, part->keyword);
        }
    }
    return count;
}
