/* The tables of commands and flags. The help, the man page, the completions and docs/reference/commands.md come from
 * them. */
#ifndef CVSCONF_CLI_COMMANDS_H
#define CVSCONF_CLI_COMMANDS_H

#include <stdint.h>

#include "cvsconf/cvsconf.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_DONE, EXIT_FAULTS, EXIT_TROUBLE };

typedef enum {
    FLAG_ALL,
    FLAG_MODELS,
    FLAG_OUTPUT,
    FLAG_FORCE,
    FLAG_GPU,
    FLAG_CLUSTER_FILE,
    FLAG_NODES,
    FLAG_FROM_NODES,
    FLAG_VALUES,
    FLAG_SET,
    FLAG_UNSET,
    FLAG_ADD_CELL,
    FLAG_REMOVE_CELL,
    FLAG_USER,
    FLAG_SUITE,
    FLAG_LOGS,
    FLAG_PARTIAL_LOGS,
    FLAG_MARGIN,
    FLAG_BASELINE,
    FLAG_MAX_REGRESSION,
    FLAG_IN_PLACE,
    FLAG_REVEAL,
    FLAG_GROUP,
    FLAG_WORLD,
    FLAG_RANKS,
    FLAG_GPUS_PER_NODE,
    FLAG_THREADS,
    FLAG_FORMAT,
    FLAG_STRICT,
    FLAG_IGNORE,
    FLAG_HOST,
    FLAG_FIX,
    FLAG_DIFF,
    FLAG_CHANGED,
    FLAG_COLOR,
    FLAG_HELP,
    FLAG_COUNT
} FlagId;

#define TAKES(flag) (UINT64_C(1) << FLAG_##flag)
#define TAKES_CHANGES                                                                                                  \
    (TAKES(GPU) | TAKES(NODES) | TAKES(CLUSTER_FILE) | TAKES(VALUES) | TAKES(SET) | TAKES(UNSET) | TAKES(ADD_CELL) |   \
     TAKES(REMOVE_CELL))
#define TAKES_CONTEXT (TAKES(CLUSTER_FILE) | TAKES(NODES) | TAKES(USER) | TAKES(SUITE))

/* What a shell can complete an operand or a flag's value with. */
typedef enum {
    ANY_WORD,
    A_FILE,
    A_FOLDER,
    A_TEMPLATE,
    A_TEMPLATE_FOLDER,
    A_RULE,
    A_CHOICE,
    A_SUITE,
    A_GPU,
    A_SCHEMA
} Completion;

typedef struct {
    const char *name;
    const char *value; /* what stands for its value in a synopsis; NULL for a switch */
    const char *help;
    int option; /* the cvsconf_option that it sets, or NO_OPTION */
    Completion completion;
    const char *choices; /* of A_CHOICE, with spaces between them */
    bool repeats;
    const char *alias;
} Flag;

enum { NO_OPTION = -1 };

typedef struct Call Call;

typedef struct {
    const char *heading; /* in the overview, above this command and those after it; or NULL */
    const char *name;
    const char *operands;
    size_t min_operands, max_operands;
    Completion completion;
    uint64_t flags;
    const char *formats; /* with spaces between them */
    const char *summary;
    const char *description; /* paragraphs, with a line break between them */
    const char *examples;    /* one on a line */
    int (*run)(Call *call);
} Command;

typedef struct {
    int fd;
    int error; /* of the write that failed, or 0 */
} OutputStream;

struct Call {
    const Command *command;
    cvsconf_context *context;
    const char **operands;
    size_t operand_count;
    const char *values[FLAG_COUNT]; /* NULL if not given; "" for a switch */
    bool logs_differ;               /* --logs was given with several values */
    cvsconf_format format;
    OutputStream streams[2]; /* stdout and stderr */
    cvsconf_sink out, err;
};

extern const Flag FLAGS[FLAG_COUNT];
extern const Command COMMANDS[]; /* the last has no name */

#define EACH_COMMAND(command) for (const Command *command = COMMANDS; command->name; command++)

/* Counts `flag` through the flags that `command` takes. */
#define EACH_FLAG(flag, command)                                                                                       \
    for (size_t flag = next_flag(command, 0); flag < FLAG_COUNT; flag = next_flag(command, flag + 1))

bool command_takes(const Command *command, size_t flag);
size_t next_flag(const Command *command, size_t from);

/* In a description, this stands for the names that `schema` takes, which only the library knows. */
#define SCHEMA_NAMES "{schemas}"

#endif
