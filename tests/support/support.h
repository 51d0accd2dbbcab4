/* What every C test includes: cmocka, the public API, and helpers that fail the test when they cannot do their job. */
#ifndef CVSCONF_TESTS_SUPPORT_H
#define CVSCONF_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/str.h"
#include "base/text.h"
#include "cvsconf/cvsconf.h"

/* bench.c: what a test works with. It runs in an empty folder of its own, and all of this is freed after it. */
typedef struct {
    Arena *arena;
    cvsconf_context *context; /* with the user "tester" */
    const char *folder;
    void *data; /* the test's initial state */
} Bench;

int bench_setup(void **state);
int bench_teardown(void **state);
void set_option(Bench *bench, cvsconf_option option, const char *value);

/* Defines a test whose body sees `bench` and `arena`. List it with BENCH_TEST(). */
#define TEST(name)                                                                                                     \
    static void name##_body(Bench *bench, Arena *arena);                                                               \
    static void name(void **state) {                                                                                   \
        name##_body(*state, ((Bench *)*state)->arena);                                                                 \
    }                                                                                                                  \
    static void name##_body(__attribute__((unused)) Bench *bench, __attribute__((unused)) Arena *arena)
#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, bench_setup, bench_teardown)

/* Like fail_msg(), but known not to return. */
_Noreturn void fail_test(const char *format, ...) PRINTF_LIKE(1, 2);
void assert_contains(const char *text, const char *part);

/* files.c */
Bytes read_file(Arena *arena, const char *path);
void write_file(Arena *arena, const char *path, Bytes content); /* makes missing folders */
void remove_tree(Arena *arena, const char *path);

/* capture.c: a sink that keeps what it is given, and one that takes nothing. */
typedef struct {
    cvsconf_sink sink;
    Text text;
} Capture;

Capture *capture_new(Arena *arena);
const char *captured(Capture *capture);
extern const cvsconf_sink FAILING_SINK;

/* random.c: the same numbers on every machine. Start with {seed}. */
typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);
size_t random_below(Random *random, size_t bound);
bool is_exhaustive(void); /* CVSCONF_EXHAUSTIVE is set, so a test that would take a sample tries everything */

/* fixture.c: a valid config with its threshold file, from a folder of tests/fixtures. */
typedef struct {
    const char *name;
    Bytes content;
} NamedFile;

typedef struct {
    NamedFile config, thresholds;
} Fixture;

Fixture fixture_read(Arena *arena, const char *base);
void fixture_write(Arena *arena, const Fixture *fixture);

/* `text` with `json` at `pointer`; missing objects on the way are made, and a last token "-" appends to a list. */
Bytes with_value(Arena *arena, Bytes text, const char *pointer, const char *json);

/* These configs are freed with the bench. */
cvsconf_config *load_fixture(Bench *bench, const Fixture *fixture); /* from memory */
cvsconf_config *load_path(Bench *bench, const char *path);

#endif
