/* The list of suites, and the choice of the suite that a config belongs to. */
#include "suites/registry.h"

#include "base/str.h"
#include "training/recognition.h"

/* One line a suite, in the order in which help and messages name them. */
#define EACH_SUITE(X)                                                                                                  \
    X(MEGATRON_SUITE)                                                                                                  \
    X(MAXTEXT_SUITE)                                                                                                   \
    X(TORCHTITAN_SUITE)                                                                                                \
    X(RCCL_SUITE)                                                                                                      \
    X(IBPERF_SUITE)                                                                                                    \
    X(HEALTH_SUITE)                                                                                                    \
    X(PLATFORM_SUITE)                                                                                                  \
    X(PREFLIGHT_SUITE)

#define DECLARE(suite) extern const Suite suite;
#define ADDRESS(suite) &(suite),
EACH_SUITE(DECLARE)
static const Suite *const SUITES[] = {EACH_SUITE(ADDRESS)};

const Suite *suite_at(size_t index) {
    return index < COUNT_OF(SUITES) ? SUITES[index] : NULL;
}

const Suite *training_suite_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (SUITES[i]->training && index-- == 0)
            return SUITES[i];
    }
    return NULL;
}

const Suite *suite_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(SUITES); i++) {
        if (suite_has_name(SUITES[i], name))
            return SUITES[i];
    }
    return NULL;
}

const char *run_name_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        for (const char *const *name = SUITES[i]->run_names; *name; name++) {
            if (index-- == 0)
                return *name;
        }
    }
    return NULL;
}

/* A misspelt root key still tells the suite if its object has two of that block's keys. */
static bool holds_block(const JsonNode *root, const Field *field) {
    const JsonNode *block = field->block ? member_meant(root, field->key) : NULL;
    size_t known = 0;
    JSON_EACH (member, json_is(block, CVSCONF_OBJECT) ? block : NULL)
        known += field_named(field, member->key) != NULL;
    return json_is(block, CVSCONF_OBJECT) && (known >= 2 || str_equal(block->key, field->key));
}

static bool owns(const Suite *suite, const JsonNode *root) {
    if (suite->owns)
        return suite->owns(root);
    const Block *block = suite->root->block;
    for (size_t i = 0; i < block->count; i++) {
        if (holds_block(root, &block->fields[i]))
            return true;
    }
    return false;
}

const Suite *suite_owning(Arena *arena, const JsonNode *root) {
    const Suite *owners[COUNT_OF(SUITES) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (!SUITES[i]->training && owns(SUITES[i], root))
            owners[count++] = SUITES[i];
    }
    if (count < 2)
        return owners[0];
    return suites_joined(arena, memcpy(arena_alloc(arena, sizeof owners), owners, sizeof owners));
}

const Suite *suite_in_file_name(const char *file_name) {
    const Suite *named = NULL, *suite;
    const char *first = NULL;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        const char *at = strstr(file_name, suite->name);
        if (at && (!first || at < first)) {
            first = at;
            named = suite;
        }
    }
    return named;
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

/* The signs that a config belongs to a suite, strongest first. Each counts only where those before it leave a tie. */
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

const Suite *training_suite_of(const JsonNode *root, const char *file_name, const Suite *asked) {
    const JsonNode *params = member_meant(root, "train_params");
    const char *model = json_string(json_get(params, "model_name"));
    const Suite *named = suite_in_file_name(file_name);
    const Suite *best = training_suite_at(0), *suite;
    Claim strongest = {0};
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        const Recognition *own = suite->training->recognition;
        const bool possible = !own->foreign_key || !json_get(params, own->foreign_key);
        const Claim claim = {{[OWN_KEYS] = count_own_keys(own, root, params),
                              [ASKED] = possible && suite == asked,
                              [OWN_MODEL] = model && own->models && str_listed(model, own->models),
                              [IN_FILE_NAME] = possible && suite == named,
                              [TAKES_THE_REST] = own->takes_the_rest}};
        if (outweighs(&claim, &strongest)) {
            strongest = claim;
            best = suite;
        }
    }
    return best;
}
