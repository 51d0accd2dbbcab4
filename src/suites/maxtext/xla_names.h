/* The flags that XLA has, and the type of each. */
#ifndef CVSCONF_SUITES_MAXTEXT_XLA_NAMES_H
#define CVSCONF_SUITES_MAXTEXT_XLA_NAMES_H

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

/* The flag that is nearest to `name`, or NULL if none is close. */
const char *xla_flag_meant(const char *name);

#endif
