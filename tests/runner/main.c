/* Runs the rule cases of tests/cases through the public API:
 *
 *     run_cases FILE...               each case is one test
 *     run_cases --coverage FILE...    each rule must have a case that reports it and one that `passes` it
 *
 * A case starts from a sound config, edits it, and lists exactly the findings that it must get, in any order. A line
 * is one step, and one that starts with # is a comment. Steps before the first case are taken in every case.
 *
 *     case TITLE                     starts a case
 *     each A | B | C                 right after `case`: repeats the case with $EACH standing for A, then B, then C
 *     let NAME TEXT                  from here to the file's end, $NAME stands for TEXT
 *     base NAME                      starts afresh from tests/fixtures/NAME
 *
 * Edits apply to the config, or after a first word `thresholds` or `cluster` to that file. Any `cluster` step, or that
 * word alone, also gives the cluster file, which starts as tests/fixtures/cluster.json.
 *
 *     set POINTER JSON               replaces or adds a value, making objects on the way; /- appends to a list
 *     remove POINTER...
 *     rename POINTER KEY
 *     replace OLD => NEW             the first OLD in the raw text; put it after edits by pointer if it breaks the JSON
 *     text TEXT                      the whole file
 *     file NAME                      the file's name
 *     also NAME                      writes a copy of the file as it is now
 *
 * OLD, NEW and TEXT take \n, \t, \r and \xHH. Anywhere, <<N*TEXT>> is TEXT N times, with %d in it counting from 1.
 *
 *     nodes N, suite NAME, user NAME, ignore RULE, strict, host     options; the user is "tester", and `user` alone
 * unsets it
 *
 *     error RULE [FILE:]POINTER [LINE:COLUMN] [refused|ignorable] [~ PHRASE]...       also `warning` and `note`
 *     passes RULE...                 the case is on the good side of these rules
 *     plan POINTER JSON              a value of the plan; the word `absent` if there must be none
 *     valid, invalid                 the verdict, where options change it
 *
 * FILE is `thresholds` or `cluster`. The root's POINTER is "", * is any, and %20 in one is a space. Each PHRASE must be
 * in the message, the note or the help. `refused` says that CVS's loader refuses the file for the finding. */
#include "runner/runner.h"

typedef struct {
    Case *cases;
    size_t count;
} Cases;

TEST(run_case) {
    const Case *spec = bench->data;
    Trial trial = {.bench = bench};
    for (size_t i = 0; i < spec->count; i++) {
        trial.step = &spec->steps[i];
        if (!take_edit(&trial) && !take_option(&trial) && !is_expectation(trial.step))
            fail_step(&trial, "there is no such step");
    }
    check_outcome(&trial, spec, load_trial(&trial));
}

static bool step_names(Arena *arena, const Step *step, const char *rule, bool passing) {
    if (passing ? !str_equal(step->verb, "passes") : !is_finding(step))
        return false;
    return strstr(str_concat(arena, " ", step->rest, " "), str_concat(arena, " ", rule, " ")) &&
           (passing || str_starts(step->rest, rule));
}

static bool is_covered(Arena *arena, const Cases *all, const char *rule, bool passing) {
    for (size_t i = 0; i < all->count; i++) {
        for (size_t k = 0; k < all->cases[i].count; k++) {
            if (step_names(arena, &all->cases[i].steps[k], rule, passing))
                return true;
        }
    }
    return false;
}

TEST(every_rule_fails_and_passes) {
    Text gaps = text_new(arena);
    for (size_t i = 0; cvsconf_rule_name(i); i++) {
        for (int passing = 0; passing < 2; passing++) {
            if (!is_covered(arena, bench->data, cvsconf_rule_name(i), passing))
                text_line(&gaps, "%s has no %s case", cvsconf_rule_name(i), passing ? "passing" : "failing");
        }
    }
    if (gaps.size > 0)
        fail_test("%s", text_string(&gaps));
}

static int run_coverage(Cases *all) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(every_rule_fails_and_passes, bench_setup, bench_teardown, all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

static int run_all(Arena *arena, const Cases *all) {
    struct CMUnitTest *tests = arena_array(arena, all->count, sizeof *tests);
    for (size_t i = 0; i < all->count; i++)
        tests[i] = (struct CMUnitTest){all->cases[i].title, run_case, bench_setup, bench_teardown, &all->cases[i]};
    return _cmocka_run_group_tests("cases", tests, all->count, NULL, NULL);
}

int main(int argc, char **argv) {
    Arena *arena = arena_new();
    const bool coverage = argc > 1 && str_equal(argv[1], "--coverage");
    Cases all = {0};
    for (int i = coverage ? 2 : 1; i < argc; i++)
        read_cases(arena, argv[i], &all.cases, &all.count);
    const bool failed = all.count == 0 || (coverage ? run_coverage(&all) : run_all(arena, &all)) != 0;
    arena_free(arena);
    return failed;
}
