/* The parts of the case runner. main.c describes the format. */
#ifndef CVSCONF_TESTS_RUNNER_H
#define CVSCONF_TESTS_RUNNER_H

#include "support/support.h"

typedef enum { CONFIG, THRESHOLDS, CLUSTER, ROLE_COUNT } Role;

typedef struct {
    const char *where; /* FILE:LINE */
    Role role;
    const char *verb;
    const char *rest;
} Step;

typedef struct {
    const char *title;
    Step *steps;
    size_t count;
    size_t shared_count; /* the first steps, which every case of its file takes */
} Case;

typedef struct {
    Case *cases;
    size_t count;
} Cases;

/* A case while it runs. */
typedef struct {
    Bench *bench;
    const Step *step;
    NamedFile files[ROLE_COUNT];
} Trial;

/* parse.c */
void read_cases(Arena *arena, const char *path, Case **cases, size_t *count);
Role role_named(const char *word);
const char *cut_at(Arena *arena, const char **rest, const char *separator); /* "" once all is taken */
const char *replace_all(Arena *arena, const char *text, const char *old, const char *new);
const char *expand_repeats(Arena *arena, const char *text);

/* edit.c: the first two return whether the trial's step is of their kind. */
bool take_edit(Trial *trial);
bool take_option(Trial *trial);
cvsconf_config *load_trial(Trial *trial);
_Noreturn void fail_step(const Trial *trial, const char *why);

/* expect.c */
bool is_finding(const Step *step);
bool is_expectation(const Step *step);
void check_outcome(Trial *trial, const Case *spec, cvsconf_config *config);
/* Each record is between the bytes 0x1e and 0x1d, with 0x1f between title, rule, note, help, message and place. */
const char *finding_records(const Trial *trial, const char *title, const cvsconf_config *config);

/* coverage.c: returns how many of its tests fail. */
int run_coverage(Cases *all);

#endif
