/* A host program's threads and locale change no result. Races show in a build with ThreadSanitizer. */
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "jobs.h"

/* More rounds give a race more chances, which AddressSanitizer would not see. */
#ifdef __SANITIZE_ADDRESS__
enum { THREADS = 4, ROUNDS = 1 };
#else
enum { THREADS = 4, ROUNDS = 5 };
#endif

typedef struct {
    const Outcome **right; /* for each job that only reads */
    size_t first;
    pthread_t thread;
    const Job *wrong;
    Outcome outcome;
} Worker;

static const Outcome **rehearse_readers(Arena *arena) {
    const Outcome **right = arena_array(arena, JOB_COUNT, sizeof(Outcome *));
    for (size_t i = 0; i < JOB_COUNT; i++) {
        JOBS[i].prepare(arena);
        right[i] = JOBS[i].destination ? NULL : job_rehearse(arena, &JOBS[i]);
    }
    return right;
}

static void *work(void *data) {
    Worker *worker = data;
    for (size_t turn = 0; turn < ROUNDS * JOB_COUNT && !worker->wrong; turn++) {
        const size_t i = (worker->first + turn) % JOB_COUNT;
        if (!worker->right[i])
            continue;
        job_run(&JOBS[i], &worker->outcome);
        if (!outcomes_equal(&worker->outcome, worker->right[i]))
            worker->wrong = &JOBS[i];
    }
    return NULL;
}

static void repeat_on_threads(Arena *arena, const Outcome **right) {
    Worker *workers = arena_array(arena, THREADS, sizeof *workers);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].right = right;
        workers[i].first = i / 2; /* in pairs, so that both the same job and different ones meet */
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (const Worker *worker = workers; worker < workers + THREADS; worker++) {
        if (worker->wrong)
            fail_test("%s differs: %s\n%s", worker->wrong->name, worker->outcome.error, worker->outcome.output);
    }
}

TEST(threads_with_their_own_contexts_agree) {
    repeat_on_threads(arena, rehearse_readers(arena));
}

static bool compile_german_locale(void) {
    extern char **environ;
    char *command[] = {"localedef", "-i", "de_DE", "-f", "UTF-8", "./de_DE.UTF-8", NULL};
    pid_t child;
    int status = 0;
    return posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0 && waitpid(child, &status, 0) == child &&
           status == 0;
}

TEST(a_decimal_comma_changes_nothing) {
    if (!compile_german_locale()) {
        print_message("localedef cannot compile de_DE; install the package locales\n");
        skip();
    }
    const Outcome **right = rehearse_readers(arena);
    assert_int_equal(setenv("LOCPATH", bench->folder, 1), 0);
    assert_non_null(setlocale(LC_ALL, "de_DE.UTF-8"));
    repeat_on_threads(arena, right);
    job_rehearse(arena, &JOBS[0]);
    /* The host has its own locale back. */
    assert_string_equal(arena_format(arena, "%.1f", 0.5), "0,5");
    assert_non_null(setlocale(LC_ALL, "C"));
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(threads_with_their_own_contexts_agree),
                                       BENCH_TEST(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
