/* What the library holds on to between calls, and what it shares with the rest of its host program. */
#include <locale.h>
#include <stdlib.h>

#include "commands/config_handle.h"
#include "support/support.h"
#include "wrap.h"

static long blocks;
static const void *watched;
static bool watched_is_freed;

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

WRAP(void *, malloc, size_t size) {
    return counted(real_malloc(size));
}

WRAP(void *, realloc, void *block, size_t size) {
    return block ? real_realloc(block, size) : counted(real_realloc(NULL, size));
}

WRAP(char *, strdup, const char *text) {
    return counted(real_strdup(text));
}

/* The watched string is overwritten as it is freed, so that a later read shows without a sanitizer. */
WRAP(void, free, void *block) {
    if (block && block == watched && !watched_is_freed) {
        memset(block, '#', strlen(block));
        watched_is_freed = true;
    }
    blocks -= block != NULL;
    real_free(block);
}

/* What every thread is told while one of them has a locale with a decimal comma. */
struct lconv *localeconv(void) {
    static char comma[] = ",";
    static struct lconv conventions = {.decimal_point = comma};
    return &conventions;
}

static void change_options(Bench *bench) {
    set_option(bench, CVSCONF_OPTION_USER, "ann");
    set_option(bench, CVSCONF_OPTION_STRICT, "");
    set_option(bench, CVSCONF_OPTION_SET, NULL);
    set_option(bench, CVSCONF_OPTION_SET, "a=1");
    set_option(bench, CVSCONF_OPTION_SET, "b=2");
    assert_int_equal(cvsconf_set_option(bench->context, CVSCONF_OPTION_USER, ""), CVSCONF_BAD_ARGUMENT);
}

TEST(an_option_frees_its_old_value) {
    change_options(bench);
    const long before = blocks;
    for (int i = 0; i < 1000; i++)
        change_options(bench);
    assert_int_equal(blocks, before);
    const Options *options = &bench->context->options;
    assert_string_equal(options->user, "ann");
    assert_int_equal(options->assignments.count, 2);
    assert_string_equal(options->assignments.items[0], "a=1");
    assert_string_equal(options->assignments.items[1], "b=2");
}

static const char *watched_error(cvsconf_context *context) {
    assert_int_equal(cvsconf_set_option(context, CVSCONF_OPTION_USER, ""), CVSCONF_BAD_ARGUMENT);
    watched_is_freed = false;
    return watched = cvsconf_error(context);
}

TEST(the_last_error_may_be_an_argument) {
    cvsconf_context *context = bench->context;
    set_option(bench, CVSCONF_OPTION_LOGS, watched_error(context));
    assert_true(watched_is_freed);
    assert_string_equal(context->options.logs, "--user must not be empty");

    cvsconf_config *config;
    assert_int_equal(cvsconf_load(context, watched_error(context), &config), CVSCONF_READ_FAILED);
    assert_contains(cvsconf_error(context), "cannot read --user must not be empty");
    assert_int_equal(cvsconf_write_schema(context, watched_error(context), NULL), CVSCONF_BAD_ARGUMENT);
    assert_contains(cvsconf_error(context), "no schema \"--user must not be empty\"");
}

TEST(another_threads_decimal_comma_changes_no_number) {
    const JsonNode *list = json_parse_trusted(arena, "a.json", bytes_of("[0.5,7,-1.25e2,null]"));
    assert_true(json_at(list, "/0")->number == 0.5 && json_at(list, "/1")->number == 7);
    assert_true(json_at(list, "/2")->number == -125);
    assert_string_equal(json_at(list, "/2")->text, "-1.25e2");
    assert_int_equal(json_at(list, "/3")->type, CVSCONF_NULL);
}

static void ask_too_much_of_the_config(const WriteCall *command, Text *out) {
    (void)arena_array(config_of_handle(out->arena, command->subject)->arena, SIZE_MAX / 2, 4);
}

static void allocate_in_the_config(const WriteCall *command, Text *out) {
    (void)arena_alloc(config_of_handle(out->arena, command->subject)->arena, 1 << 20);
}

TEST(work_on_a_loaded_config_allocates_in_its_own_call) {
    const Fixture fixture = fixture_read(arena, "megatron-single");
    const cvsconf_config *config = load_fixture(bench, &fixture);
    const long before = blocks;
    assert_int_equal(call_write((WriteCall){ask_too_much_of_the_config, bench->context, .subject = config}),
                     CVSCONF_NO_MEMORY);
    assert_int_equal(call_write((WriteCall){allocate_in_the_config, bench->context, .subject = config}), CVSCONF_OK);
    assert_int_equal(blocks, before);
    assert_int_equal(cvsconf_write_plan(bench->context, config, CVSCONF_FORMAT_JSON, NULL), CVSCONF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(an_option_frees_its_old_value),
        BENCH_TEST(the_last_error_may_be_an_argument),
        BENCH_TEST(another_threads_decimal_comma_changes_no_number),
        BENCH_TEST(work_on_a_loaded_config_allocates_in_its_own_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
