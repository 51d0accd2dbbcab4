#include "suites/registry.h"

#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "suites/megatron/megatron.h"

/* In the order in which they may claim a config. The last takes the rest. */
static const Suite *const SUITES[] = {&MAXTEXT_SUITE, &MEGATRON_SUITE};

const Suite *suite_at(size_t index) {
    return index < COUNT_OF(SUITES) ? SUITES[index] : NULL;
}

const Suite *suite_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(SUITES); i++) {
        const Suite *suite = SUITES[i];
        if (str_equal(name, suite->name) || str_equal(name, suite->modes[0]) || str_equal(name, suite->modes[1]))
            return suite;
    }
    return NULL;
}

const Suite *suite_claiming(const JsonNode *root, const char *file_name) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(SUITES) && !SUITES[i]->claims(root, file_name))
        i++;
    return SUITES[i];
}

const char *const *suite_modes(Arena *arena) {
    const char **names = arena_array(arena, 2 * COUNT_OF(SUITES) + 1, sizeof *names);
    for (size_t i = 0; i < 2 * COUNT_OF(SUITES); i++)
        names[i] = SUITES[i / 2]->modes[i % 2];
    return names;
}

bool report_older_format(Config *config) {
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (SUITES[i]->report_older_format(config))
            return true;
    }
    return false;
}

bool names_a_suite(const char *file_name) {
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (strstr(file_name, SUITES[i]->name))
            return true;
    }
    return false;
}
