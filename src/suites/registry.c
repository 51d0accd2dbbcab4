#include "suites/registry.h"

#include "base/str.h"
#include "config/recognition.h"
#include "suites/maxtext/maxtext.h"
#include "suites/megatron/megatron.h"
#include "suites/torchtitan/torchtitan.h"

/* In the order in which help and messages name them. */
static const Suite *const SUITES[] = {&MEGATRON_SUITE, &MAXTEXT_SUITE, &TORCHTITAN_SUITE};

const Suite *suite_at(size_t index) {
    return index < COUNT_OF(SUITES) ? SUITES[index] : NULL;
}

const Suite *suite_named(const char *name) {
    const Suite *suite;
    for (size_t i = 0; name && (suite = suite_at(i)); i++) {
        if (str_equal(name, suite->name) || str_equal(name, suite->modes[0]) || str_equal(name, suite->modes[1]))
            return suite;
    }
    return NULL;
}

const char *const *suite_modes(Arena *arena) {
    const char **names = arena_array(arena, 2 * COUNT_OF(SUITES) + 1, sizeof *names);
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i / 2)); i++)
        names[i] = suite->modes[i % 2];
    return names;
}

const Suite *suite_in_file_name(const char *file_name) {
    const Suite *suite = NULL;
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        const char *at = strstr(file_name, SUITES[i]->name);
        if (at && (!first || at < first)) {
            first = at;
            suite = SUITES[i];
        }
    }
    return suite;
}

static size_t count_keys_ending(const JsonNode *object, const char *ending) {
    size_t count = 0;
    JSON_EACH (member, object)
        count += member->key && !json_is_comment(member) && str_ends(member->key, ending);
    return count;
}

static size_t count_own_keys(const Recognition *own, const JsonNode *root, const JsonNode *params) {
    if (own->sure_key && json_get(params, own->sure_key))
        return SIZE_MAX;
    size_t count = 0;
    for (const char *const *key = own->train_keys; key && *key; key++)
        count += **key == '*' ? count_keys_ending(params, *key + 1) : json_get(params, *key) != NULL;
    for (const char *const *pointer = own->other_keys; pointer && *pointer; pointer++)
        count += json_at(root, *pointer) != NULL;
    return count;
}

/* What speaks for a suite, the weightiest first. Each counts only where those before it leave a tie. */
enum { OWN_KEYS, ASKED, OWN_MODEL, IN_FILE_NAME, TAKES_THE_REST, SIGNS };

typedef struct {
    size_t signs[SIGNS];
} Claim;

static bool outweighs(const Claim *a, const Claim *b) {
    size_t i = 0;
    while (i + 1 < SIGNS && a->signs[i] == b->signs[i])
        i++;
    return a->signs[i] > b->signs[i];
}

const Suite *suite_of_config(const JsonNode *root, const char *file_name, const Suite *asked) {
    const JsonNode *params = member_meant(root, "train_params");
    const char *model = json_string(json_get(params, "model_name"));
    const Suite *named = suite_in_file_name(file_name);
    const Suite *best = SUITES[0];
    Claim strongest = {0};
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        const Recognition *own = SUITES[i]->recognition;
        const bool possible = !own->foreign_key || !json_get(params, own->foreign_key);
        const Claim claim = {{[OWN_KEYS] = count_own_keys(own, root, params),
                              [ASKED] = possible && SUITES[i] == asked,
                              [OWN_MODEL] = model && own->models && str_listed(model, own->models),
                              [IN_FILE_NAME] = possible && SUITES[i] == named,
                              [TAKES_THE_REST] = own->takes_the_rest}};
        if (outweighs(&claim, &strongest)) {
            strongest = claim;
            best = SUITES[i];
        }
    }
    return best;
}
