/* A user's text, made safe for the place where it is written. */
#ifndef CVSCONF_BASE_QUOTE_H
#define CVSCONF_BASE_QUOTE_H

#include "base/text.h"

/* Text in double quotes, for a message: hidden characters are spelt out, and a long text is cut short. */
const char *quoted(Arena *arena, const char *text);

/* Text as one word of a shell line. */
const char *shell_word(Arena *arena, const char *text);

/* A path as one word of a shell line, which cannot be taken for a flag. */
const char *shell_path(Arena *arena, const char *path);

/* The path that reports give to standard input. */
#define STDIN_PATH "<stdin>"

/* A config's path for a shell line. Standard input has none to type, so the word CONFIG stands in. */
const char *shell_config_path(Arena *arena, const char *path);

#endif
