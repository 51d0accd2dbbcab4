#include "suites/maxtext/known_keys.h"

#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"

/* Rows of characters, not pointers: relocating those at start-up adds 2% to the instructions for one config. */
static const struct KnownKey {
    char name[55];
    unsigned char type;
} KEYS[] = {
#define KEY(name, type) {#name, SETTING_##type},
#include "suites/maxtext/known_keys.def"
};

static int compare_key(const void *key, const void *row) {
    return strcmp(key, ((const struct KnownKey *)row)->name);
}

static const struct KnownKey *find_key(const char *key) {
    return bsearch(key, KEYS, COUNT_OF(KEYS), sizeof KEYS[0], compare_key);
}

const char *maxtext_key_at(size_t index) {
    return index < COUNT_OF(KEYS) ? KEYS[index].name : NULL;
}

bool maxtext_knows(const char *key) {
    return find_key(key);
}

SettingType maxtext_key_type(const char *key) {
    const struct KnownKey *known = find_key(key);
    return known ? (SettingType)known->type : SETTING_ANY;
}

const char *maxtext_choices(SettingType type) {
    switch (type) {
#define CHOICES(name, words)                                                                                           \
    case SETTING_##name:                                                                                               \
        return words;
#include "suites/maxtext/known_choices.def"
    default:
        return NULL;
    }
}

const char *maxtext_key_meant(const char *key) {
    if (maxtext_knows(key))
        return NULL;
    Suggestion suggestion = {.word = key};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        suggestion_offer(&suggestion, KEYS[i].name);
    return suggestion.best;
}

bool maxtext_key_surely_means(const char *key, const char *meant) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (is_near_miss(key, KEYS[i].name) != (KEYS[i].name == meant))
            return false;
    }
    return true;
}
