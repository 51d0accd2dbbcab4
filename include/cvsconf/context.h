/* What every call shares: a status, a context that holds the options, and a sink that takes output. */
#ifndef CVSCONF_CONTEXT_H
#define CVSCONF_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__GNUC__)
#define CVSCONF_API __attribute__((visibility("default")))
#else
#define CVSCONF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the library could do the work. Whether a config is good is told by its findings. */
typedef enum cvsconf_status {
    CVSCONF_OK,
    CVSCONF_NO_MEMORY,
    CVSCONF_BAD_ARGUMENT,
    CVSCONF_BAD_INPUT, /* the work needs a valid input, and this one has errors */
    CVSCONF_READ_FAILED,
    CVSCONF_WRITE_FAILED,
    CVSCONF_FILE_EXISTS,
    CVSCONF_UNSUPPORTED,
    CVSCONF_PARTLY_WRITTEN /* a write failed, and the files that the error names could not be put back */
} cvsconf_status;

typedef enum cvsconf_format {
    CVSCONF_FORMAT_TEXT,
    CVSCONF_FORMAT_JSON,
    CVSCONF_FORMAT_GITHUB,
    CVSCONF_FORMAT_SARIF,
    CVSCONF_FORMAT_JUNIT,
    CVSCONF_FORMAT_MARKDOWN,
    CVSCONF_FORMAT_HTML
} cvsconf_format;

/* Each option means what the command-line flag of the same name does. A switch is on with any value but NULL. */
typedef enum cvsconf_option {
    CVSCONF_OPTION_USER,
    CVSCONF_OPTION_CLUSTER_FILE,
    CVSCONF_OPTION_NODES,
    CVSCONF_OPTION_SUITE,
    CVSCONF_OPTION_STRICT, /* switch */
    CVSCONF_OPTION_IGNORE, /* each call adds a rule */
    CVSCONF_OPTION_GPU,
    CVSCONF_OPTION_SET,   /* each call adds a DOTTED.KEY=VALUE */
    CVSCONF_OPTION_FORCE, /* switch */
    CVSCONF_OPTION_HOST,  /* switch */
    CVSCONF_OPTION_WORLD,
    CVSCONF_OPTION_RANKS,
    CVSCONF_OPTION_GPUS_PER_NODE,
    CVSCONF_OPTION_LOGS,
    CVSCONF_OPTION_MARGIN,
    CVSCONF_OPTION_FIX,     /* switch */
    CVSCONF_OPTION_DIFF,    /* switch */
    CVSCONF_OPTION_CHANGED, /* switch */
    CVSCONF_OPTION_BASELINE,
    CVSCONF_OPTION_RUN_LOGS, /* each call adds a run; calibrating prefers these to LOGS, and a gate the reverse */
    CVSCONF_OPTION_VALUES,
    CVSCONF_OPTION_UNSET,        /* each call adds a DOTTED.KEY */
    CVSCONF_OPTION_ADD_CELL,     /* each call adds a key */
    CVSCONF_OPTION_REMOVE_CELL,  /* each call adds a key */
    CVSCONF_OPTION_PARTIAL_LOGS, /* switch */
    CVSCONF_OPTION_FROM_NODES,
    CVSCONF_OPTION_MAX_REGRESSION,
    CVSCONF_OPTION_REVEAL, /* switch; only a plan shows secrets, and all other output still masks them */
    /* The cluster file for when CLUSTER_FILE is not set; the program takes it from the variable of that name. It is
     * only context: it is not fixed, nothing is fitted to it, and a single-node config ignores its hosts. */
    CVSCONF_OPTION_DEFAULT_CLUSTER_FILE,
    /* How many logs or configs a call reads at once. Its threads block all signals, call no sink, and end before it
       returns. */
    CVSCONF_OPTION_THREADS
} cvsconf_option;

enum { CVSCONF_SINK_COLOR = 1, CVSCONF_SINK_TERMINAL = 2 };

/* A flag that wraps text for people at `columns`, which may be up to 65535. Without it no line is wrapped. */
#define CVSCONF_SINK_WIDTH(columns) ((unsigned)(columns) << 16)

/* Where output goes. `write` returns false to end the call with CVSCONF_WRITE_FAILED. A call that has written its files
 * by then only stops its output, and succeeds. */
typedef struct cvsconf_sink {
    bool (*write)(void *user, const char *bytes, size_t size);
    void *user;
    unsigned flags; /* CVSCONF_SINK_* */
} cvsconf_sink;

/* One thread at a time may use a context. */
typedef struct cvsconf_context cvsconf_context;

CVSCONF_API const char *cvsconf_version(void);

/* NULL when memory runs out. */
CVSCONF_API cvsconf_context *cvsconf_context_new(void);
CVSCONF_API void cvsconf_context_free(cvsconf_context *context);

/* Writes one line, such as cvsconf_error()'s, as the library writes its own: escaped, and wrapped to the sink. */
CVSCONF_API cvsconf_status cvsconf_write_line(cvsconf_context *context, const char *line, const cvsconf_sink *sink);

/* Checks and copies `value`. NULL restores the default. */
CVSCONF_API cvsconf_status cvsconf_set_option(cvsconf_context *context, cvsconf_option option, const char *value);

typedef enum cvsconf_choices {
    CVSCONF_CHOICES_SUITE, /* for CVSCONF_OPTION_SUITE */
    CVSCONF_CHOICES_GPU,   /* for CVSCONF_OPTION_GPU */
    CVSCONF_CHOICES_SCHEMA /* for cvsconf_write_schema() */
} cvsconf_choices;

/* One of the names that a list offers; NULL past the last. */
CVSCONF_API const char *cvsconf_choice(cvsconf_choices list, size_t index);

/* Where remarks beside a result go: a file that could not be read, a warning, progress. NULL drops them. */
CVSCONF_API void cvsconf_set_notices(cvsconf_context *context, const cvsconf_sink *sink);

/* Why the last call on this context failed, safe for a terminal; "" if it did not. Valid until the next call
 * returns, so it may be an argument of that call. */
CVSCONF_API const char *cvsconf_error(const cvsconf_context *context);

/* The one of `names`, which end with NULL, that `word` most likely meant; NULL if none is close. */
CVSCONF_API const char *cvsconf_suggest(const char *word, const char *const *names);

#ifdef __cplusplus
}
#endif

#endif
