/* The help, and the parts of it that the reference, the man page and the completions share. */
#ifndef CVSCONF_CLI_HELP_H
#define CVSCONF_CLI_HELP_H

#include <stdio.h>

#include "commands.h"

extern const char SUMMARY[];
extern const char *const EXIT_MEANINGS[3];

void print_overview(FILE *stream);
void print_help(const Command *command, FILE *stream);

/* Fills lines with the words of `text`, up to its first line break. The stream stands at column `indent`. */
void print_wrapped(const char *text, size_t indent, FILE *stream);

const char *next_line(const char *text); /* NULL after the last */
int line_length(const char *text);

typedef struct {
    char words[1024]; /* with spaces between them; "" if there is no fixed list */
} Choices;

Choices flag_choices(const Command *command, size_t flag);
Choices operand_choices(const Command *command);

typedef struct {
    char text[4096];
} Description;

/* The command's description, with "a, b or c" in place of SCHEMA_NAMES. */
Description describe_command(const Command *command);

typedef struct {
    char usage[64];
    char help[256 + sizeof(Choices)];
} FlagText;

FlagText describe_flag(const Command *command, size_t id);

#endif
