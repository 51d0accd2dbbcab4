/* XLA's flags, from train_params.xla_flags or the variable XLA_FLAGS. */
#ifndef CVSCONF_SUITES_MAXTEXT_XLA_H
#define CVSCONF_SUITES_MAXTEXT_XLA_H

#include "suites/maxtext/maxtext.h"
#include "suites/maxtext/xla_names.h"

/* One flag as XLA reads it. */
typedef struct {
    const Value *written; /* the member of xla_flags, or the variable */
    const char *name;
    const char *text; /* without its quotes; NULL if there is no = */
} XlaFlag;

/* xla_values.c */
void check_xla_value(const Config *config, const XlaFlag *flag, XlaType type);

/* xla_fp8.c: `level` is the xla_gpu_autotune_level that holds. */
void check_fp8_autotuning(const Config *config, const XlaFlag *level);
void check_fp8_format(const Config *config, const Job *job);

extern const Rule RULE_XLA_FLAG_VALUE, RULE_FP8_AUTOTUNE, RULE_FP8_FORMAT;

#endif
