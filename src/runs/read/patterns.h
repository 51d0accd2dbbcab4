/* A config's own error patterns: Python's regular expressions, matched by PCRE2 in any letter case, a line at a time.
 */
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

/* Compiled patterns. One thread at a time may use them. */
typedef struct {
    struct CompiledPattern *items;
    size_t count;
    const char *fault;     /* names the first pattern that does not compile; or NULL */
    bool needs_every_line; /* some pattern has no keyword that its matches must hold */
    struct MatchState *state;
} PatternMatcher;

/* PCRE2's reason why the expression does not compile, or NULL. */
const char *pattern_compile_fault(Arena *arena, const char *expression);

/* Adds to `keywords`, with that `purpose`, texts of which a line must hold one to match. */
PatternMatcher patterns_compile(Arena *arena, PatternList list, KeywordList *keywords, int purpose);

/* A message that names the first pattern that the line matches, or NULL. If a pattern runs into the limit on its work,
 * the message says that, and `gave_up` is set. */
const char *patterns_match(const PatternMatcher *matcher, const Line *line, int purpose, bool *gave_up);

#endif
