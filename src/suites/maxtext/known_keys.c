#include "suites/maxtext/known_keys.h"

#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"

/* Rows of characters, not pointers: relocating those at start-up adds 2% to the instructions for one config. */
static const char KEYS[][64] = {
#include "suites/maxtext/known_keys.def"
};

static int compare_key(const void *key, const void *row) {
    return strcmp(key, row);
}

const char *maxtext_key_at(size_t index) {
    return index < COUNT_OF(KEYS) ? KEYS[index] : NULL;
}

bool maxtext_knows(const char *key) {
    return bsearch(key, KEYS, COUNT_OF(KEYS), sizeof KEYS[0], compare_key);
}

const char *maxtext_key_meant(const char *key) {
    if (maxtext_knows(key))
        return NULL;
    Suggestion suggestion = {.word = key};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        suggestion_offer(&suggestion, KEYS[i]);
    return suggestion.best;
}

bool maxtext_key_surely_means(const char *key, const char *meant) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (is_near_miss(key, KEYS[i]) != (KEYS[i] == meant))
            return false;
    }
    return true;
}
