/* What is on disk below the current folder, in a form that can be compared and printed. */
#ifndef CVSCONF_TESTS_DISK_H
#define CVSCONF_TESTS_DISK_H

#include "jobs.h"

/* A line for each file and folder: its path, a tab, its mode, and hashes of its attributes and its bytes. */
const char *disk_state(Arena *arena);

/* A job's undisturbed course. */
typedef struct {
    const Job *job;
    const Outcome *outcome;
    const char *before, *after;
} Course;

/* Leaves the disk as it was before the job. */
Course course_of(Arena *arena, const Job *job);

/* No file of before is gone, and each is wholly old or wholly new. Hidden drafts and backups may lie about. */
bool files_are_whole(Arena *arena, const Course *course, const char *state);

/* Changes when a descriptor is left open. */
int count_descriptors(void);

/* The work grows with the square of the calls, so a job with `most_in_full` or more is sampled, unless
 * CVSCONF_EXHAUSTIVE is set. */
size_t stride_for(size_t calls, size_t most_in_full);

#endif
