/* Python's regular expressions in a config: checking that they compile, and matching error patterns with PCRE2, in any
 * letter case and a line at a time. */
#ifndef CVSCONF_RUNS_READ_PATTERNS_H
#define CVSCONF_RUNS_READ_PATTERNS_H

#include "runs/read/log_file.h"

typedef struct {
    const char *name, *expression;
} Pattern;

typedef struct {
    Pattern *items;
    size_t count;
} PatternList;

/* Compiled patterns. Threads may share them, each with a state of its own. */
typedef struct {
    struct CompiledPattern *items;
    size_t count;
    const char *fault;     /* names the first pattern that does not compile; or NULL */
    bool needs_every_line; /* some pattern has no keyword that its matches must hold */
} PatternMatcher;

typedef struct MatchState MatchState;

MatchState *match_state_new(Arena *arena);

typedef struct {
    const char *what, *help;
} RegexFault;

typedef struct {
    const RegexFault *fault;   /* the first reason why Python would not compile it, or NULL */
    const char *pcre2_fault;   /* why PCRE2 does not compile it, or NULL; PCRE2 is not asked if there is a `fault` */
    bool matches_empty;        /* so it matches any text */
    const RegexFault *misread; /* the first part that `gate` would read in another way, or NULL */
    bool anchors_to_text;      /* it has a ^ or $ without (?m), or a \A or \Z; to `gate`, each line is a text */
} RegexVerdict;

/* Checks a pattern as Python 3.11's re and PCRE2 would compile it. A `fault` is certain; the search for one stops at
 * verbose mode, at a conditional group and at very deep nesting. */
RegexVerdict regex_check(Arena *arena, const char *pattern);

/* Whether the pattern surely matches nowhere in the text, in any letter case. False if it does not compile. */
bool regex_misses(Arena *arena, const char *pattern, const char *text);

/* Adds to `keywords`, with that `purpose`, texts of which a line must hold one to match. */
PatternMatcher patterns_compile(Arena *arena, PatternList list, KeywordList *keywords, int purpose);

/* A message that names the first pattern that the line matches, or NULL. If a pattern runs into the limit on its work,
 * the message says that, and `gave_up` is set. */
const char *patterns_match(const PatternMatcher *matcher, MatchState *state, const Line *line, int purpose,
                           bool *gave_up);

#endif
