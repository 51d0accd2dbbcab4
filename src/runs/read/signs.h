/* What the lines of one log show of why its run failed, in the order in which they came. */
#ifndef CVSCONF_RUNS_READ_SIGNS_H
#define CVSCONF_RUNS_READ_SIGNS_H

#include "runs/read/log_file.h"
#include "runs/read/texts.h"

/* A sign is a line that holds one of KNOWN_TEXTS. */
typedef struct {
    const char *text; /* NULL if there is no such line */
    uint64_t offset;
    TextKind kind;
} Sign;

typedef struct {
    /* Since the last finite step. */
    Sign cause, effect;               /* the highest in rank of each, and of those the first */
    Sign exception, exception_before; /* the last two, which are no part of `cause` */
    uint64_t exception_name;
    Sign start_up; /* a cause only if no node has a step */
    bool timed_out, sent_sigterm, sent_sigkill;

    Sign early; /* the best of those that a finite step followed */
    Sign fatal; /* the first since the last step */
} Signs;

/* Follows Python's tracebacks from their first line to their exception. */
typedef struct {
    int open;       /* several ranks may be printing one at once */
    int lines_left; /* after which they count as cut off */
    size_t column;  /* of the word Traceback, where the exception's name will stand */
    bool in_warning;
} Tracebacks;

typedef enum { LINE_PLAIN, LINE_OPENS_TRACEBACK, LINE_ENDS_TRACEBACK, LINE_CHAINS_TRACEBACKS } TracebackLine;

/* What one line shows. */
typedef struct {
    Sign sign, fatal;
    TracebackLine traceback;
    uint64_t offset;
    uint64_t exception; /* a hash of its name, if the line ends a traceback */
} LineSigns;

/* These two take the `purpose` that the caller gives to the keywords of signs. */
void signs_add_keywords(Arena *arena, KeywordList *keywords, int purpose);

/* While `tracebacks` has one open, it must be given every line. `fatal_flags` are those that hold for the trainer. */
LineSigns signs_of_line(Tracebacks *tracebacks, const Line *line, int purpose, unsigned fatal_flags);

static inline bool is_harmless(const LineSigns *shown) {
    return shown->sign.text && KNOWN_TEXTS[shown->sign.kind].role == ROLE_HARMLESS;
}

void signs_take_line(Signs *signs, const LineSigns *shown, const char *line);

/* Call when the run has gone on in spite of the signs so far. Only the best of them is kept, as `early`. */
void signs_set_aside(Signs *signs);

/* Call when the run has gone on to another step, with or without finite figures. */
void signs_take_step(Signs *signs, bool finite);

/* Whether `sign` is there, and `other` is not or ranks lower. A cause outranks an effect. */
bool sign_outranks(Sign sign, Sign other);

/* The best sign since the last finite step. */
Sign signs_latest(const Signs *signs, bool run_has_steps);

#endif
