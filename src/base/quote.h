/* A user's text, made safe for the place where it is written. */
#ifndef CVSCONF_BASE_QUOTE_H
#define CVSCONF_BASE_QUOTE_H

#include "base/text.h"

/* In double quotes for a message: hidden characters are spelt out, and a long text is cut short. */
const char *quoted(Arena *arena, const char *text);

/* As one word of a shell line. */
const char *shell_word(Arena *arena, const char *text);

/* The same for a path, which must not be taken for a flag. */
const char *shell_path(Arena *arena, const char *path);

/* The path that reports give to standard input. */
#define STDIN_PATH "<stdin>"

/* The same for a config's path. Standard input has none to type, so the word CONFIG stands in. */
const char *shell_config_path(Arena *arena, const char *path);

#endif
