/* The text that fails a MaxText run. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOG_ERRORS_H
#define CVSCONF_SUITES_MAXTEXT_LOG_ERRORS_H

#include "config/config.h"
#include "results/log.h"

/* For a config without error_patterns, and for a log without a config. Each list ends with NULL. */
extern const char *const MAXTEXT_ERROR_TEXTS[], *const FATAL_LINE_KEYWORDS[];

/* An ErrorMatcher's `match`. With no `data` it finds only the head of a fatal log line. */
const char *maxtext_match_error(const void *data, const Line *line);

/* Gives the grammar the config's error_patterns, or the texts that stand in for them. */
void maxtext_apply_patterns(Arena *arena, const Config *config, LogGrammar *grammar);

/* Names each pattern that cannot be applied. */
void maxtext_warn_of_patterns(Arena *arena, const Config *config, Text *notices);

#endif
