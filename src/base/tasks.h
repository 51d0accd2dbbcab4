/* Does independent tasks on several threads, with the result that one thread would give. */
#ifndef CVSCONF_BASE_TASKS_H
#define CVSCONF_BASE_TASKS_H

#include "base/arena.h"

/* Threads that wait for a network file system need no core, so the default does not depend on the machine. */
enum { DEFAULT_THREADS = 12, MAX_THREADS = 256 };

/* What one thread has to itself. */
typedef struct {
    Arena *arena;   /* for results: it lasts as long as the arena that tasks_run() was given */
    Arena *own;     /* lasts until tasks_run() returns */
    Arena *scratch; /* is cleared after each task */
    void *state;    /* for the tasks to keep in `own`; NULL at first */
    bool is_caller; /* only the caller's thread may write to a sink */
    bool is_alone;  /* no other thread is at work, so it may use what the caller's arena owns */
} Worker;

/* A task allocates only through its worker, and only reads what it shares with others. That includes the secrets: it
 * may mask them, but not learn any. It stores its result last, since after a failure it is done again. */
typedef void Task(Worker *worker, void *data, size_t index);

/* Does the tasks below `count` on up to `threads` threads, of which the caller's is one; 0 is DEFAULT_THREADS. */
void tasks_run(Arena *arena, size_t count, size_t threads, Task *task, void *data);

#endif
