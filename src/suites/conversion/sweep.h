/* Converting the sweep of an August format, where a combination has any name, and its body gives the batches. */
#ifndef CVSCONF_SUITES_CONVERSION_SWEEP_H
#define CVSCONF_SUITES_CONVERSION_SWEEP_H

#include "suites/conversion/migration.h"

typedef struct {
    const char *precision; /* of a combination that names none, if model_params names none either */
    /* Optional: today's word for what the old job did with `written`. */
    const char *(*precision_used)(Migration *migration, const char *written);
    bool needs_names; /* a combination without a `name` gets its old key as one */
} AugustSweep;

/* Fills `sweep` and the threshold file, under keys of the form MBS=2,GBS=128,PRECISION=FP8. */
void august_sweep(NewConfig *config, const AugustSweep *rules);

/* The text of a member, unless that is missing or empty. */
const char *old_text(const JsonNode *object, const char *key, const char *otherwise);

#endif
