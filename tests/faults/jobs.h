/* Whole pieces of work through the public API, for tests that repeat them under some hardship. */
#ifndef CVSCONF_TESTS_JOBS_H
#define CVSCONF_TESTS_JOBS_H

#include "support/support.h"

/* All that a job told its caller. It is filled without allocating, and without cmocka, which knows no threads. */
typedef struct {
    cvsconf_status status;
    char error[512];
    size_t refused_write; /* the caller sets it: the sink refuses this write, counted from 1 */
    size_t writes;
    size_t size;
    char output[256 * 1024];
} Outcome;

typedef struct Run Run;

typedef struct {
    const char *name;
    void (*prepare)(Arena *arena); /* writes its inputs below the current folder */
    cvsconf_status (*act)(Run *run);
    const char *operand;
    const char *telling;     /* a part of its output when all goes well */
    const char *destination; /* what it writes to; NULL if it only reads */
    struct {
        cvsconf_option name;
        const char *value;
    } options[5]; /* ending with one that has no value */
} Job;

extern const Job JOBS[];
extern const size_t JOB_COUNT;

/* Runs it in a context of its own. */
void job_run(const Job *job, Outcome *outcome);
bool outcomes_equal(const Outcome *a, const Outcome *b);

/* Empties the current folder and writes the job's inputs. */
void job_reset(const Job *job);

/* The outcome with nothing in the way, checked to be the success that the job describes. */
const Outcome *job_rehearse(Arena *arena, const Job *job);

/* Runs `test` on the job that the command line names, which it finds in `bench->data`. */
int test_named_job(int count, char **arguments, CMUnitTestFunction test);

#endif
