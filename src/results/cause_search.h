/* Searches the logs of a run, one after another, for error text and for the line that best explains a failure. */
#ifndef CVSCONF_RESULTS_CAUSE_SEARCH_H
#define CVSCONF_RESULTS_CAUSE_SEARCH_H

#include "results/cause_lines.h"
#include "results/causes.h"

/* A line that points to a cause. */
typedef struct {
    CauseKind kind;  /* CAUSE_UNKNOWN if there is none */
    uint64_t offset; /* of its line */
    Quote quote;     /* empty if the line is yet to be read */
} Sign;

typedef struct {
    const Keywords *all, *errors;
} CauseSearch;

/* What is known of a log before it is searched. */
typedef struct {
    bool wants_error_text;
    uint64_t run_offset;     /* lines before it are an earlier run's */
    uint64_t failure_offset; /* of the line that fails the run; NO_OFFSET if there is none */
} SearchScope;

typedef struct {
    const char *error_text; /* the first, or NULL */
    uint64_t error_offset;
    bool is_parted; /* it shows where the last of several launches begins */
    Sign last;      /* of the last launch */
    Sign failed;    /* of an earlier launch, if that one holds the line that fails the run */
} LogSigns;

#define NO_OFFSET UINT64_MAX

/* Once a run has trained, no line is evidence of CAUSE_START_UP. */
CauseSearch cause_search_new(Arena *arena, KeywordGroup error_texts, bool has_trained);
void cause_search_log(const CauseSearch *search, LogFile *file, SearchScope scope, LogSigns *found);

#endif
