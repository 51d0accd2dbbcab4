/* Each change that a finding's help names, on division or memory, makes that finding go away. */
#include <stdlib.h>

#include "support/training.h"

enum { ROUNDS = 600 };

typedef enum { BATCH, NODES, MICRO_BATCH, TP, RECOMPUTE, FSDP, DIVISOR, GPU_MULTIPLE, KIND_COUNT } Kind;

/* Each stands before a number, or two with "or" between them. */
static const char *const PHRASES[KIND_COUNT] = {
    "use a global batch of ", "run on ",      "use a micro batch of ",      "set tensor_parallelism to ",
    "set recompute to ",      "set fsdp to ", "make TP x PP a divisor of ", "use a multiple of "};

typedef struct {
    int followed[KIND_COUNT];
    Text faults;
} Tally;

static int nodes_for_multiple(int gpus_per_node, int multiple) {
    int nodes = 1;
    while (nodes * gpus_per_node % multiple != 0)
        nodes++;
    return nodes;
}

static Training changed(Training training, const cvsconf_finding *finding, Kind kind, int number) {
    const bool smoke = str_starts(cvsconf_finding_pointer(finding), "/smoke");
    if (kind == BATCH)
        *(smoke ? &training.smoke_batch : &training.global_batch) = number;
    else if (kind == NODES)
        training.nodes = number;
    else if (kind == GPU_MULTIPLE)
        training.nodes = nodes_for_multiple(training.gpus_per_node, number);
    else if (kind == MICRO_BATCH)
        training.micro_batch = number;
    else if (kind == TP)
        training.tp = number;
    training.recompute |= kind == RECOMPUTE;
    training.fsdp |= kind == FSDP;
    if (kind == DIVISOR) {
        training.tp = number % 2 == 0 ? 2 : 1;
        training.pp = 1;
    }
    return training;
}

/* Memory is one fault, whichever value its finding points at. A tight job counts as one that fits. */
static bool still_has(const cvsconf_config *config, const cvsconf_finding *before) {
    const char *rule = cvsconf_finding_rule(before);
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        const cvsconf_finding *after = cvsconf_finding_at(config, i);
        const bool same_job = str_starts(cvsconf_finding_pointer(before), "/smoke") ==
                              str_starts(cvsconf_finding_pointer(after), "/smoke");
        const bool only_tight =
            cvsconf_finding_severity(after) == CVSCONF_NOTE && cvsconf_finding_severity(before) != CVSCONF_NOTE;
        if (same_job && !only_tight &&
            (str_equal(rule, cvsconf_finding_rule(after)) ||
             (str_starts(rule, "memory-") && str_equal(cvsconf_finding_rule(after), "memory-bound"))))
            return true;
    }
    return false;
}

static void follow(Bench *bench, Tally *tally, const Training *training, const cvsconf_finding *finding, Kind kind) {
    const char *help = cvsconf_finding_help(finding), *rest = strstr(help, PHRASES[kind]);
    for (rest = rest ? rest + strlen(PHRASES[kind]) : ""; is_digit(rest[0]); tally->followed[kind]++) {
        char *end;
        const int number = (int)strtol(rest, &end, 10);
        const Training fixed = changed(*training, finding, kind, number);
        if (still_has(load_training(bench, &fixed), finding))
            text_line(&tally->faults, "\"%s%d\" does not fix \"%s\" on %d nodes of %d GPUs, smoke batch %d: %s",
                      PHRASES[kind], number, cvsconf_finding_message(finding), training->nodes, training->gpus_per_node,
                      training->smoke_batch, training_text(bench->arena, training));
        rest = str_starts(end, " or ") ? end + strlen(" or ") : "";
    }
}

static void follow_all(Bench *bench, Tally *tally, const Training *training) {
    static const char *const rules[] = {"batch-split",  "gpu-split",       "no-node-count",
                                        "memory-bound", "memory-estimate", NULL};
    const cvsconf_config *config = load_training(bench, training);
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        const cvsconf_finding *finding = cvsconf_finding_at(config, i);
        const char *rule = cvsconf_finding_rule(finding);
        /* An estimate does not say whether it is the cell's or the smoke test's, and the other's may remain. */
        if (!str_listed(rule, rules) || (str_equal(rule, "memory-estimate") && training->smoke_batch))
            continue;
        /* Advice on memory is for the node count in its note. */
        Training judged = *training;
        if (str_starts(rule, "memory-"))
            judged.nodes = (int)strtol(cvsconf_finding_note(finding) + strlen("that is on "), NULL, 10);
        for (int kind = 0; kind < KIND_COUNT; kind++)
            follow(bench, tally, &judged, finding, (Kind)kind);
    }
}

TEST(following_the_help_fixes_the_fault) {
    Random random = {7};
    Tally tally = {.faults = text_new(arena)};
    for (int round = 0; round < ROUNDS; round++) {
        Bench scratch = *bench;
        scratch.arena = arena_new();
        Training training = random_training(&random);
        training.nodes = (int)random_below(&random, 5);
        follow_all(&scratch, &tally, &training);
        arena_free(scratch.arena);
    }
    if (tally.faults.size > 0)
        fail_test("%s", text_string(&tally.faults));
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (tally.followed[kind] == 0)
            fail_test("no help said \"%s\"", PHRASES[kind]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(following_the_help_fixes_the_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
