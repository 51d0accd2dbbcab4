/* Why a run does not count, whatever its figures. */
#ifndef CVSCONF_RESULTS_FAILURE_H
#define CVSCONF_RESULTS_FAILURE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* The gravest comes first, and is the one that is reported. */
typedef enum { FAILURE_NONE, FAILURE_NO_LOG, FAILURE_ERROR_TEXT, FAILURE_NOT_FINITE, FAILURE_ENDED_EARLY } FailureKind;

typedef struct {
    FailureKind kind;
    const char *file; /* the log, even if nothing failed; NULL if there was none to read */
    uint64_t line;    /* 0 if it is at none */
    const char *message;
} Failure;

static inline bool has_failed(const Failure *failure) {
    return failure->kind != FAILURE_NONE;
}

const char *failure_reason(const Failure *failure);
const char *failure_text(Arena *arena, const Failure *failure); /* with its file and line */
Failure failure_copy(Arena *arena, const Failure *failure);

#endif
