/* XLA's flags, from train_params.xla_flags or the variable XLA_FLAGS, and the settings that spoil FP8 training. */
#ifndef CVSCONF_SUITES_MAXTEXT_XLA_H
#define CVSCONF_SUITES_MAXTEXT_XLA_H

#include "config/suite.h"

typedef enum {
    XLA_UNKNOWN,
    XLA_SWITCH,
    XLA_INT32,
    XLA_INT64,
    XLA_NUMBER,
    XLA_TEXT,
    XLA_MODE,       /* a word, never empty */
    XLA_PIPELINING, /* a mode whose words are known here */
    XLA_LIST,       /* words with commas between them, or none */
    XLA_COMMANDS    /* a list whose words are known here */
} XlaType;

XlaType xla_flag_type(const char *name);

extern const Check CHECK_XLA;

#endif
