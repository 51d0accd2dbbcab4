/* Writers of the files that describe the command line. They run at build time, and are not part of cvsconf. */
#ifndef CVSCONF_CLI_GENERATE_GENERATE_H
#define CVSCONF_CLI_GENERATE_GENERATE_H

#include "../cli.h"

#define put(...) ((void)printf(__VA_ARGS__))

#define EACH_COMMAND(command) for (const Command *const *at = COMMANDS, *command; (command = *at); at++)

/* Counts `flag` through the flags that `command` takes. */
#define EACH_FLAG(flag, command)                                                                                       \
    for (size_t flag = next_flag(command, 0); flag < FLAG_COUNT; flag = next_flag(command, flag + 1))
size_t next_flag(const Command *command, size_t from);

extern const char GENERAL_USAGE[];

/* words.c: what the completions share. */
bool completes_with_words(Completion completion);
void put_words(Completion completion, const char *choices); /* with spaces between them */
void put_command_names(const char *separator);
void put_escaped(const char *text, const char *special); /* with a backslash before each special character */

void write_reference(void);
void write_manual(void);
void write_bash(void);
void write_zsh(void);
void write_fish(void);

#endif
