/* The command line's tables, and one parsed call of a command. */
#ifndef CVSCONF_CLI_CLI_H
#define CVSCONF_CLI_CLI_H

#include <stdint.h>
#include <stdio.h>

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
    const char *name;
    const char *operands;
    size_t least, most; /* operands */
    Completion completion;
    uint64_t flags;
    const char *formats; /* with spaces between them */
    const char *summary;
    const char *description; /* paragraphs, with a line break between them; see describe_command() */
    const char *examples;    /* one on a line */
    int (*run)(Call *call);
} Command;

typedef struct {
    int fd;
    int error; /* of the write that failed, or 0 */
} Stream;

struct Call {
    const Command *command;
    cvsconf_context *context;
    const char **operands;
    size_t operand_count;
    const char *values[FLAG_COUNT]; /* NULL if not given; "" for a switch */
    bool logs_differ;               /* --logs was given with several values */
    cvsconf_format format;
    Stream streams[2]; /* stdout and stderr */
    cvsconf_sink out, err;
};

extern const Flag FLAGS[FLAG_COUNT];
extern const Command *const COMMANDS[]; /* ending with NULL */
extern const char SUMMARY[];
extern const char *const EXIT_MEANINGS[3];

extern const Command EDIT_COMMAND;
extern const Command MIGRATE_COMMAND;
extern const Command LAYOUTS_COMMAND;
extern const Command LIST_COMMAND, LIST_DIRS_COMMAND, COPY_COMMAND, VALIDATE_COMMAND, SHOW_COMMAND, GATE_COMMAND,
    DIAGNOSE_COMMAND, CALIBRATE_COMMAND, MESH_COMMAND, EXPLAIN_COMMAND, SCHEMA_COMMAND;

/* table.c */
bool command_takes(const Command *command, size_t flag);

/* choices.c */
typedef struct {
    char words[1024]; /* with spaces between them; "" if there is no fixed list */
} Choices;

Choices flag_choices(const Command *command, size_t flag);
Choices operand_choices(const Command *command);

#define SCHEMA_NAMES "{schemas}"

typedef struct {
    char text[4096];
} Description;

/* The command's description, with "a, b or c" in place of SCHEMA_NAMES. */
Description describe_command(const Command *command);

/* arguments.c: fills `call`, and returns EXIT_DONE unless it has reported bad usage. */
int parse_arguments(Call *call, char **arguments);

/* help.c */
void print_overview(FILE *stream);
void print_help(const Command *command, FILE *stream);
void print_wrapped(const char *text, size_t length, size_t indent, FILE *stream);
const char *next_line(const char *text); /* NULL after the last */
int line_length(const char *text);

typedef struct {
    char usage[64];
    char help[256 + sizeof(Choices)];
} FlagText;

FlagText describe_flag(const Command *command, size_t id);

/* output.c */
cvsconf_sink stream_sink(Stream *stream, const char *color);

/* Reports bad usage, with a pointer to the help of `command`, which may be NULL. Returns EXIT_TROUBLE. */
int usage_error(const Command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reports the failure, if `status` is one, and returns the exit status for it. */
int conclude(const Call *call, cvsconf_status status);

/* Loads the first operand. Its findings go to stderr. */
cvsconf_status load_operand(const Call *call, cvsconf_config **config);

#endif
