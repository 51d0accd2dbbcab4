/* A host program's threads and locale change no result. Races show in a build with ThreadSanitizer. */
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/tasks.h"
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
} HostThread;

static const Outcome **rehearse_readers(Arena *arena) {
    const Outcome **right = arena_array(arena, JOB_COUNT, sizeof(Outcome *));
    for (size_t i = 0; i < JOB_COUNT; i++) {
        JOBS[i].prepare(arena);
        right[i] = JOBS[i].destination ? NULL : job_rehearse(arena, &JOBS[i]);
    }
    return right;
}

static void *work(void *data) {
    HostThread *worker = data;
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
    HostThread *workers = arena_array(arena, THREADS, sizeof *workers);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].right = right;
        workers[i].first = i / 2; /* in pairs, so that both the same job and different ones meet */
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (const HostThread *worker = workers; worker < workers + THREADS; worker++) {
        if (worker->wrong)
            fail_test("%s differs: %s\n%s", worker->wrong->name, worker->outcome.error, worker->outcome.output);
    }
}

TEST(threads_with_their_own_contexts_agree) {
    repeat_on_threads(arena, rehearse_readers(arena));
}

/* Every tenth config has a finding, and one differs from all the others. */
TEST(many_configs_are_checked_as_on_one_thread) {
    const char *const bases[] = {"megatron-distributed", "maxtext", "torchtitan-single", "rccl", "ibperf", "health"};
    for (size_t i = 0; i < 200; i++) {
        Fixture fixture = fixture_read(arena, bases[i % COUNT_OF(bases)]);
        if (i % 10 == 9)
            fixture.config.content = with_value(arena, fixture.config.content, "/surplus", "1");
        if (i == 4)
            fixture.config.content = with_value(arena, fixture.config.content, "/ibperf/gid_index", "1");
        fixture.config.name = arena_format(arena, "site/%zu/%s", i, fixture.config.name);
        if (fixture.thresholds.name)
            fixture.thresholds.name = arena_format(arena, "site/%zu/%s", i, fixture.thresholds.name);
        fixture_write(arena, &fixture);
    }
    set_option(bench, CVSCONF_OPTION_CLUSTER_FILE, TESTS_DIR "/fixtures/cluster.json");
    const char *reports[2];
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        Capture *capture = capture_new(arena);
        set_option(bench, CVSCONF_OPTION_THREADS, i == 0 ? "1" : "3");
        assert_int_equal(
            cvsconf_validate(bench->context, STRINGS("site"), 1, CVSCONF_FORMAT_TEXT, &capture->sink, NULL),
            CVSCONF_OK);
        reports[i] = captured(capture);
    }
    assert_contains(reports[0], "[site-mismatch]");
    assert_contains(reports[0], "200 configs");
    assert_string_equal(reports[1], reports[0]);
}

enum { TASKS = 64 };

typedef struct {
    pthread_barrier_t meeting; /* of the first tasks, so that every thread gets one */
    pthread_t caller;
    size_t always_failing;
    bool is_right[TASKS];
} Trial;

/* The first tasks fail on two threads, as they would for a lack of memory. */
static void try_task(Worker *worker, void *data, size_t index) {
    Trial *trial = data;
    if (!worker->is_alone && index < THREADS)
        pthread_barrier_wait(&trial->meeting);
    if (!worker->is_alone && index < 2)
        arena_exhausted(worker->scratch);
    if (index >= trial->always_failing)
        arena_fail(worker->scratch, CVSCONF_BAD_INPUT, "task %zu", index);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    trial->is_right[index] = worker->is_caller == (pthread_equal(pthread_self(), trial->caller) != 0) &&
                             sigismember(&blocked, SIGINT) == !worker->is_caller;
}

static void run_trial(Arena *arena, void *trial) {
    tasks_run(arena, TASKS, THREADS, try_task, trial);
}

TEST(tasks_end_as_on_one_thread) {
    for (size_t failing = TASKS / 2; failing <= TASKS; failing += TASKS / 2) {
        Trial trial = {.caller = pthread_self(), .always_failing = failing};
        assert_int_equal(pthread_barrier_init(&trial.meeting, NULL, THREADS), 0);
        Arena *own = arena_child(arena);
        assert_int_equal(arena_try(own, run_trial, &trial), failing < TASKS ? CVSCONF_BAD_INPUT : CVSCONF_OK);
        assert_string_equal(arena_failure(own), failing < TASKS ? "task 32" : "");
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(trial.is_right[i], i < failing);
        pthread_barrier_destroy(&trial.meeting);
    }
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
    const struct CMUnitTest tests[] = {
        BENCH_TEST(threads_with_their_own_contexts_agree), BENCH_TEST(many_configs_are_checked_as_on_one_thread),
        BENCH_TEST(tasks_end_as_on_one_thread), BENCH_TEST(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
