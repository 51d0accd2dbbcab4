/* Runs the rule cases of tests/cases through the public API:
 *
 *     run_cases FILE...               each case is one test
 *     run_cases --coverage FILE...    each rule must have a case for each of its severities, and one that `passes` it
 *     run_cases --findings FILE...    prints the findings in full, for tests/golden/run.py
 *
 * A case starts from a valid config, edits it, and lists exactly the findings that it must get, in any order. A line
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
 * in the message, the note or the help. `refused` says that CVS's loader refuses the file for the finding.
 *
 * `passes` counts towards coverage only in a near neighbour of a case that gets the rule's finding: both have a step of
 * their own with the same POINTER, the same OLD or the same option. So copy a failing case and correct its value. It
 * must expect no error, and not silence the rule. Every case is also held to support/invariants.h. */
#include <stdio.h>

#include "commands/config_handle.h"
#include "runner/runner.h"
#include "support/invariants.h"

/* Larger cases test the limits, and would be slow to load again for each rule. */
enum { MAX_RELOADED_BYTES = 16384 };

static void check_case_invariants(const Trial *trial, const cvsconf_config *config) {
    Arena *arena = trial->bench->arena;
    Text faults = text_new(arena);
    if (trial->files[CONFIG].content.size + trial->files[THRESHOLDS].content.size > MAX_RELOADED_BYTES)
        check_rule_statements(config->loaded, &faults);
    else
        check_invariants(trial->bench->context->options, load_from_path(arena, trial->files[CONFIG].name), &faults);
    if (faults.size > 0)
        fail_test("%s", text_string(&faults));
}

static Trial prepare_trial(Bench *bench, const Case *spec) {
    Trial trial = {.bench = bench};
    for (size_t i = 0; i < spec->count; i++) {
        trial.step = &spec->steps[i];
        if (!take_edit(&trial) && !take_option(&trial) && !is_expectation(trial.step))
            fail_step(&trial, "there is no such step");
    }
    return trial;
}

TEST(run_case) {
    const Case *spec = bench->data;
    Trial trial = prepare_trial(bench, spec);
    cvsconf_config *config = load_trial(&trial);
    check_outcome(&trial, spec, config);
    check_case_invariants(&trial, config);
}

/* A case with `host` is left out, since its findings tell of the machine. */
TEST(print_case) {
    const Case *spec = bench->data;
    for (size_t i = 0; i < spec->count; i++) {
        if (str_equal(spec->steps[i].verb, "host"))
            return;
    }
    Trial trial = prepare_trial(bench, spec);
    const char *records = finding_records(&trial, strchr(spec->title, ' '), load_trial(&trial));
    assert_true(fputs(replace_all(arena, records, bench->folder, "$PWD"), stdout) >= 0);
}

static int run_all(Arena *arena, const Cases *all, CMUnitTestFunction test) {
    struct CMUnitTest *tests = arena_array(arena, all->count, sizeof *tests);
    for (size_t i = 0; i < all->count; i++)
        tests[i] = (struct CMUnitTest){all->cases[i].title, test, bench_setup, bench_teardown, &all->cases[i]};
    return _cmocka_run_group_tests("cases", tests, all->count, NULL, NULL);
}

int main(int argc, char **argv) {
    Arena *arena = arena_new();
    const bool coverage = argc > 1 && str_equal(argv[1], "--coverage");
    const bool findings = argc > 1 && str_equal(argv[1], "--findings");
    Cases all = {0};
    for (int i = coverage || findings ? 2 : 1; i < argc; i++)
        read_cases(arena, argv[i], &all.cases, &all.count);
    const bool failed =
        all.count == 0 || (coverage ? run_coverage(&all) : run_all(arena, &all, findings ? print_case : run_case)) != 0;
    arena_free(arena);
    return failed;
}
