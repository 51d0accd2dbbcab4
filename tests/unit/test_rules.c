/* What each rule says of itself, and the invariants of findings on randomly damaged configs. */
#include <stdio.h>

#include "commands/call.h"
#include "document/json/writer.h"
#include "document/splice/splice.h"
#include "load/rule_list.h"
#include "support/invariants.h"

enum { ROUNDS = 300, SAMPLED_ROUNDS = 60, MAX_FAULTS = 5 };

static bool is_complete(const Evidence *evidence) {
    return evidence->repository && strchr(evidence->repository, '/') && evidence->commit &&
           strlen(evidence->commit) >= 7 && !evidence->commit[strspn(evidence->commit, "0123456789abcdef")] &&
           evidence->file && evidence->file[0];
}

TEST(a_rule_has_evidence_unless_it_is_about_cvsconf) {
    static const char *const ABOUT_CVSCONF[] = {
        "limit", "network-outlier", "not-a-config", "not-checked", "site-mismatch", "unknown-rule", NULL};
    const RuleList rules = all_rules(arena);
    for (size_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        if (!rule->evidence[0].repository != str_listed(rule->name, ABOUT_CVSCONF))
            fail_test("%s must either have evidence or be about cvsconf", rule->name);
        for (size_t k = 0; k < COUNT_OF(rule->evidence); k++) {
            if (rule->evidence[k].repository && !is_complete(&rule->evidence[k]))
                fail_test("the evidence of %s must name a repository, a commit and a file", rule->name);
        }
    }
}

TEST(a_rule_has_its_texts_and_a_name_of_its_own) {
    const RuleList rules = all_rules(arena);
    for (size_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        if (!rule->summary || !rule->why || !rule->wrong || !rule->right || str_equal(rule->wrong, rule->right))
            fail_test("%s needs a summary, a reason and two examples that differ", rule->name);
        if (rule_named(rule->name) != rule)
            fail_test("two rules are named %s", rule->name);
    }
}

#define PICK(random, list) (list)[random_below(random, COUNT_OF(list))]

static const char *const VALUES[] = {"0",    "-1",     "7",       "\"0\"",      "\"7\"",          "\"\"",
                                     "null", "true",   "[]",      "{}",         "\"a b\"",        "\"$HOME\"",
                                     "1e99", "\"lo\"", "\"fp8\"", "\"/tmp/x\"", "\"<changeme>\"", "\"{nothing}\""};

/* Faults that chance would not find. In a config of another suite they are unknown keys. */
static const struct {
    const char *pointer, *json;
} FAULTS[] = {{"/train_params/model_name", "\"llama3.1_405B\""},
              {"/train_params/tensor_parallelism", "\"7\""},
              {"/train_params/pipeline_parallelism", "\"3\""},
              {"/train_params/sequence_length", "\"1001\""},
              {"/train_params/training_iterations", "\"1\""},
              {"/train_params/fsdp", "\"1\""},
              {"/train_params/maxtext_config/ici_fsdp_parallelism", "3"},
              {"/train_params/maxtext_config/dcn_data_parallelism", "2"},
              {"/train_params/maxtext_config/eval_interval", "5"},
              {"/sweep/combinations/MBS=64,GBS=100,PRECISION=fp8", "{}"},
              {"/sweep/runs/-", "\"MBS=64,GBS=100,PRECISION=fp8\""},
              {"/sweeps/BS=4,PRECISION=FP8", "{}"},
              {"/checkpoint", "{\"enforce\": true, \"save_interval\": 0}"},
              {"/smoke/global_batch_size", "\"7\""},
              {"/container/image", "\"rocm/primus:v25.10\""},
              {"/container/runtime/args/network", "\"bridge\""},
              {"/container/runtime/args/ipc", "\"private\""},
              {"/paths/log_dir", "\"/home/<user-id>/logs \""},
              {"/enforce_thresholds", "false"},
              {"/gpu_name", "\"MI355X\""}};

/* Any node but the root, or NULL in an empty document. */
static const JsonNode *random_node(Random *random, const JsonNode *parent) {
    const JsonNode *chosen = NULL;
    size_t seen = 0;
    for (const JsonNode *node = json_first(parent); node; node = node->next) {
        const size_t weight = json_first(node) ? 4 : 1;
        seen += weight;
        if (random_below(random, seen) < weight)
            chosen = node;
    }
    return json_first(chosen) && random_below(random, 6) > 0 ? random_node(random, chosen) : chosen;
}

static const char *with_typo(Arena *arena, Random *random, const char *word) {
    const int at = (int)random_below(random, strlen(word) + 1);
    return arena_format(arena, "%.*s%s", at, word, word[at] ? word + at + 1 : "s");
}

static Bytes damaged(Arena *arena, Random *random, Bytes text) {
    Draft draft = draft_new(arena, "the fixture", text);
    const JsonNode *node = random_node(random, draft.root);
    if (!node)
        return text;
    const size_t kind = random_below(random, 6);
    if (kind == 0)
        draft_remove(&draft, node);
    else if (kind <= 2 && node->key)
        draft_rename(&draft, node, with_typo(arena, random, node->key));
    else if (kind == 3 && json_string(node))
        draft_replace(&draft, node, json_quoted(arena, with_typo(arena, random, node->text)));
    else
        draft_replace(&draft, node, PICK(random, VALUES));
    return draft_text(&draft);
}

static Fixture damaged_fixture(Arena *arena, Random *random, Fixture fixture) {
    for (size_t left = random_below(random, MAX_FAULTS); left > 0; left--) {
        const size_t i = random_below(random, COUNT_OF(FAULTS));
        fixture.config.content = with_value(arena, fixture.config.content, FAULTS[i].pointer, FAULTS[i].json);
    }
    for (size_t left = 1 + random_below(random, MAX_FAULTS); left > 0; left--) {
        NamedFile *file =
            fixture.thresholds.name && random_below(random, 4) == 0 ? &fixture.thresholds : &fixture.config;
        file->content = damaged(arena, random, file->content);
    }
    return fixture;
}

static bool holds_when_damaged(Options options, const Fixture *valid, uint64_t seed) {
    Arena *arena = arena_new();
    Random random = {seed};
    const Fixture fixture = damaged_fixture(arena, &random, *valid);
    options.nodes = (int64_t)random_below(&random, 4);
    const Load load = {.files = {[SOURCE_CONFIG] = {fixture.config.name, {.content = fixture.config.content}},
                                 [SOURCE_THRESHOLDS] = {NULL, {.content = fixture.thresholds.content}}}};
    Text faults = text_new(arena);
    check_invariants(options, load, &faults);
    const bool holds = faults.size == 0;
    if (!holds)
        (void)fprintf(stderr, "%s, seed %zu, %d nodes:\n%s%s%s", fixture.config.name, (size_t)seed, (int)options.nodes,
                      text_string(&faults), fixture.config.content.bytes, fixture.thresholds.content.bytes);
    arena_free(arena);
    return holds;
}

TEST(the_invariants_hold_for_damaged_configs_of_every_fixture) {
    const Folder folder = folder_read(arena, TESTS_DIR "/fixtures");
    assert_true(folder.count > 1);
    size_t breaches = 0;
    for (size_t i = 0; i < folder.count; i++) {
        if (str_ends(folder.entries[i].name, ".json"))
            continue;
        const Fixture fixture = fixture_read(arena, folder.entries[i].name);
        /* In a sample, each fixture takes another part of the seeds. */
        for (uint64_t round = 0; round < (is_exhaustive() ? ROUNDS : SAMPLED_ROUNDS); round++)
            breaches += !holds_when_damaged(bench->context->options, &fixture, (i * SAMPLED_ROUNDS + round) % ROUNDS);
    }
    assert_int_equal(breaches, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(a_rule_has_evidence_unless_it_is_about_cvsconf),
                                       BENCH_TEST(a_rule_has_its_texts_and_a_name_of_its_own),
                                       BENCH_TEST(the_invariants_hold_for_damaged_configs_of_every_fixture)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
