/* Fails each allocation of a job in turn: once, and from then on. */
#include <cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "disk.h"
#include "wrap.h"

typedef struct {
    size_t failing; /* counts from 1; with 0 none fails */
    bool lasting;
    _Atomic size_t calls; /* the library's threads allocate too */
    _Atomic long blocks;
    _Atomic bool has_threads;
} Heap;

static Heap heap;

static bool denied(void) {
    const size_t call = ++heap.calls;
    const bool fails = heap.failing && (heap.lasting ? call >= heap.failing : call == heap.failing);
    if (fails)
        errno = ENOMEM;
    return fails;
}

static void *counted(void *block) {
    heap.blocks += block != NULL;
    return block;
}

WRAP(void *, malloc, size_t size) {
    return denied() ? NULL : counted(real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return denied() ? NULL : counted(real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    if (denied())
        return NULL;
    return block ? real_realloc(block, size) : counted(real_realloc(NULL, size));
}

WRAP(char *, strdup, const char *text) {
    return denied() ? NULL : counted(real_strdup(text));
}

WRAP(void, free, void *block) {
    heap.blocks -= block != NULL;
    real_free(block);
}

/* These two allocate inside the C library. */
WRAP(DIR *, opendir, const char *path) {
    return denied() ? NULL : real_opendir(path);
}

WRAP(locale_t, newlocale, int mask, const char *name, locale_t base) {
    return denied() ? (locale_t)0 : real_newlocale(mask, name, base);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data) {
    heap.has_threads = true;
    return denied() ? EAGAIN : real_pthread_create(thread, attributes, run, data);
}

/* PCRE2 allocates inside its own library. These report a lack of memory as it would. */
WRAP(pcre2_code *, pcre2_compile_8, PCRE2_SPTR pattern, size_t length, uint32_t options, int *error, size_t *offset,
     pcre2_compile_context *context) {
    *error = PCRE2_ERROR_HEAP_FAILED;
    return denied() ? NULL : real_pcre2_compile_8(pattern, length, options, error, offset, context);
}

WRAP(pcre2_match_data *, pcre2_match_data_create_8, uint32_t pairs, pcre2_general_context *context) {
    return denied() ? NULL : real_pcre2_match_data_create_8(pairs, context);
}

WRAP(pcre2_match_context *, pcre2_match_context_create_8, pcre2_general_context *context) {
    return denied() ? NULL : real_pcre2_match_context_create_8(context);
}

WRAP(int, pcre2_match_8, const pcre2_code *code, PCRE2_SPTR line, size_t length, size_t start, uint32_t options,
     pcre2_match_data *data, pcre2_match_context *context) {
    return denied() ? PCRE2_ERROR_NOMEMORY : real_pcre2_match_8(code, line, length, start, options, data, context);
}

/* What was printed before memory ran out is the start of the right output, so it holds no false verdict. */
static const char *fault_of_outcome(const Outcome *outcome, const Outcome *right) {
    if (outcome->status != CVSCONF_NO_MEMORY)
        return outcomes_equal(outcome, right) ? NULL : "a wrong result";
    if (!strstr(outcome->error, "memory"))
        return "a wrong reason";
    return str_starts(right->output, outcome->output) ? NULL : "wrong output";
}

static const char *fault_on_disk(const Course *course, const Outcome *outcome) {
    Arena *arena = arena_new();
    const char *state = disk_state(arena);
    const bool untouched = str_equal(state, course->before), done = str_equal(state, course->after);
    arena_free(arena);
    if (!untouched)
        job_reset(course->job);
    if (outcome->status == CVSCONF_OK)
        return done ? NULL : "wrong files";
    return untouched ? NULL : "it failed, and files changed";
}

static void try_shortage(const Course *course, size_t failing, bool lasting) {
    static Outcome outcome;
    const int descriptors = count_descriptors();
    heap = (Heap){.failing = failing, .lasting = lasting};
    job_run(course->job, &outcome);
    const Heap used = heap;
    heap = (Heap){0};
    const char *fault = used.blocks ? "a leak" : fault_of_outcome(&outcome, course->outcome);
    if (!fault && count_descriptors() != descriptors)
        fault = "an open descriptor";
    if (!fault && course->job->destination)
        fault = fault_on_disk(course, &outcome);
    if (fault)
        fail_test("allocation %zu fails %s: %s\nstatus %d: %s\n%s", failing, lasting ? "from then on" : "once", fault,
                  outcome.status, outcome.error, outcome.output);
    /* The number of allocations varies with how many threads get a task. */
    assert_true(used.calls >= failing || used.has_threads);
}

static size_t count_allocations(const Job *job) {
    static Outcome outcome;
    heap = (Heap){0};
    job_run(job, &outcome);
    const size_t count = heap.calls;
    job_reset(job);
    return count;
}

TEST(each_allocation_fails) {
    const Course course = course_of(arena, bench->data);
    const size_t count = count_allocations(course.job), stride = stride_for(count, 300);
    print_message("%zu allocations, with a stride of %zu\n", count, stride);
    assert_true(count > 5);
    for (size_t failing = 1 + (count - 1) % stride; failing <= count; failing += stride) {
        try_shortage(&course, failing, false);
        /* In a sample, the lasting shortage starts halfway between the single ones. */
        try_shortage(&course, failing > stride / 2 ? failing - stride / 2 : failing, true);
    }
    assert_string_equal(disk_state(arena), course.before);
}

int main(int count, char **arguments) {
    cJSON_InitHooks(&(cJSON_Hooks){wrap_malloc, wrap_free});
    return test_named_job(count, arguments, each_allocation_fails);
}
