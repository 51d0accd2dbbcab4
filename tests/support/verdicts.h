/* Judging the one cell of the fixture megatron-single. */
#ifndef CVSCONF_TESTS_VERDICTS_H
#define CVSCONF_TESTS_VERDICTS_H

#include "support/support.h"

#define FIXTURE_CELL "MBS=2,GBS=128,PRECISION=BF16"

/* The JSON tree of `results`, which are then freed with the bench. */
const cvsconf_value *verdicts_of(Bench *bench, cvsconf_results *results);

/* A string's text, a number as JSON spells it, or "null". */
const char *verdict_at(const cvsconf_value *verdicts, const char *pointer);

#endif
