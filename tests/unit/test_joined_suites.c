/* A file that holds the root keys of two suites which train nothing. */
#include "support/support.h"

#include "config/config.h"
#include "load/load.h"

typedef struct {
    const Value *self, *rounds;
} Test;

typedef struct {
    const Value *self;
    Test test;
} TestFields;

static const Field TEST[] = {{FIELD(Test, rounds), FIELD_COUNT, 0, "10", .about = "the rounds"}};
static const Block TEST_BLOCK = BLOCK(Test, TEST);
static const Field PING[] = {{"ping", offsetof(TestFields, test), FIELD_OBJECT, .block = &TEST_BLOCK}};
static const Field BURN[] = {{"burn", offsetof(TestFields, test), FIELD_OBJECT, .block = &TEST_BLOCK}};
static const Block PING_BLOCK = BLOCK(TestFields, PING), BURN_BLOCK = BLOCK(TestFields, BURN);
static const Suite PING_SUITE = {"ping", STRINGS("ping_all", "ping_pairs"),
                                 .root =
                                     &(const Field){.type = FIELD_OBJECT, .flags = FIELD_ROOT, .block = &PING_BLOCK}};
static const Suite BURN_SUITE = {"burn", STRINGS("burn_in"),
                                 .root =
                                     &(const Field){.type = FIELD_OBJECT, .flags = FIELD_ROOT, .block = &BURN_BLOCK}};

static void each_suite_reads_its_own_key(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Diag diag = {.arena = arena};
    Config config = {arena, .diag = &diag};
    config.suite = suites_joined(arena, (const Suite *const[]){&PING_SUITE, &BURN_SUITE, NULL});
    config.root = json_parse_trusted(arena, "a.json", bytes_of("{\"burn\": {\"rounds\": 3}, \"ping\": {}}"));
    config.sources[SOURCE_CONFIG] = config.root->source;
    config_read_fields(&config);
    assert_null(diag.reported);
    const TestFields *ping = config_fields(&config, &PING_SUITE), *burn = config_fields(&config, &BURN_SUITE);
    assert_int_equal(value_integer(ping->test.rounds), 10);
    assert_int_equal(value_integer(burn->test.rounds), 3);
    assert_ptr_equal(burn->self, config.self);
    assert_true(suite_has_name(config.suite, "burn") && suite_has_name(config.suite, "ping_pairs"));
    assert_false(suite_has_name(config.suite, "megatron"));
    const char *const *lines = config_run_commands(arena, &config, false);
    assert_string_equal(lines[2], "cvs run burn_in --cluster_file cluster.json --config_file a.json");
    assert_null(lines[3]);
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_suite_reads_its_own_key)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
