#include "support/verdicts.h"

static void free_results(void *results) {
    cvsconf_results_free(results);
}

const cvsconf_value *verdicts_of(Bench *bench, cvsconf_results *results) {
    const cvsconf_value *tree = NULL;
    *arena_defer(bench->arena, free_results) = results;
    assert_int_equal(cvsconf_results_tree(bench->context, results, &tree), CVSCONF_OK);
    return tree;
}

const char *verdict_at(const cvsconf_value *verdicts, const char *pointer) {
    const char *text = cvsconf_value_text(cvsconf_value_at(verdicts, pointer));
    return text ? text : "null";
}
