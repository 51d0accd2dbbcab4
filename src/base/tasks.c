/* A task may fail only because other threads hold memory or descriptors. So a failure ends no more than that thread's
 * share, and afterwards the caller does what is left, alone and in order. A failure that recurs then is the call's. */
#include "base/tasks.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { STACK_SIZE = 256 * 1024 };

typedef struct {
    Task *task;
    void *data;
    size_t count;
    bool *done;
    atomic_size_t next;
    locale_t locale;
} TaskQueue;

typedef struct {
    TaskQueue *queue;
    Worker worker;
    pthread_t id;
} Thread;

static void take_tasks(Arena *arena, void *data) {
    TaskQueue *queue = ((Thread *)data)->queue;
    Worker *worker = &((Thread *)data)->worker;
    worker->arena = arena;
    worker->own = arena_child(arena);
    worker->scratch = arena_child(worker->own);
    for (size_t index; (index = queue->next++) < queue->count;) {
        if (queue->done[index])
            continue;
        queue->task(worker, queue->data, index);
        queue->done[index] = true;
        arena_clear(worker->scratch);
    }
}

/* A thread's own arena has a trap of its own, so no failure jumps to another thread's. */
static cvsconf_status try_tasks(Thread *thread) {
    const cvsconf_status status = arena_try(thread->worker.arena, take_tasks, thread);
    if (thread->worker.own)
        arena_clear(thread->worker.own);
    return status;
}

static void *thread_main(void *data) {
    Thread *thread = data;
    uselocale(thread->queue->locale);
    (void)try_tasks(thread);
    return NULL;
}

/* Returns how many have started. They block all signals, so the program's handlers run on its own threads. */
static size_t start_threads(Thread *threads, size_t count) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    (void)pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    size_t started = 0;
    while (started < count && pthread_create(&threads[started].id, &attributes, thread_main, &threads[started]) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static void share_tasks(Arena *arena, TaskQueue *queue, size_t count) {
    Thread *threads = arena_array(arena, count, sizeof *threads);
    for (size_t i = 0; i < count; i++)
        threads[i] = (Thread){queue, .worker = {arena_child(arena), .is_caller = i == 0}};
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* the queue is on this thread's stack */
    const size_t started = start_threads(threads + 1, count - 1);
    const bool sink_failed = try_tasks(threads) == CVSCONF_WRITE_FAILED;
    if (sink_failed)
        queue->next = queue->count;
    for (size_t i = 1; i <= started; i++)
        pthread_join(threads[i].id, NULL);
    pthread_setcancelstate(cancel_state, &cancel_state);
    if (sink_failed)
        arena_fail(arena, CVSCONF_WRITE_FAILED, "%s", arena_failure(threads->worker.arena));
    queue->next = 0;
}

void tasks_run(Arena *arena, size_t count, size_t threads, Task *task, void *data) {
    TaskQueue queue = {task, data, count, arena_array(arena, count, sizeof(bool)), .locale = uselocale((locale_t)0)};
    threads = threads ? threads : DEFAULT_THREADS;
    if (threads > 1 && count > 1)
        share_tasks(arena, &queue, threads < count ? threads : count);
    Thread alone = {&queue, .worker = {.is_caller = true, .is_alone = true}};
    take_tasks(arena, &alone);
    arena_clear(alone.worker.own);
}
