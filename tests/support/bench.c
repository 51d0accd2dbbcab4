#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "support/support.h"

/* AddressSanitizer's deep stacks and 256 MB of freed blocks would take most of a test's time. With fewer than two
 * frames it would report no leak. ASAN_OPTIONS overrides these. */
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void) {
    return "malloc_context_size=2:quarantine_size_mb=8";
}

int bench_setup(void **state) {
    Arena *arena = arena_new();
    const char *parent = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/cvsconf-test-XXXXXX", parent && parent[0] == '/' ? parent : "/tmp");
    Bench *bench = arena_alloc(arena, sizeof *bench);
    *bench = (Bench){arena, cvsconf_context_new(), folder, *state};
    *state = bench;
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    return cvsconf_set_option(bench->context, CVSCONF_OPTION_USER, "tester") == CVSCONF_OK ? 0 : -1;
}

int bench_teardown(void **state) {
    Bench *bench = *state;
    const int status = chdir(path_folder(bench->arena, bench->folder));
    remove_tree(bench->arena, bench->folder);
    cvsconf_context_free(bench->context);
    arena_free(bench->arena);
    return status;
}

void set_option(Bench *bench, cvsconf_option option, const char *value) {
    assert_int_equal(cvsconf_set_option(bench->context, option, value), CVSCONF_OK);
}

void fail_test(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    fail();
    abort();
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_test("\"%s\" is not in \"%s\"", part, text ? text : "(NULL)");
}
