/* The one detector of secrets.
 *
 * A text shows its secrets by their form or by the name before them. Those of each file that a call reads are also
 * remembered in the call's arena, and are then known wherever they recur. text_add_visible() and the JSON of a command
 * mask all that passes through them, so code that prints needs nothing from here. */
#ifndef CVSCONF_BASE_SECRETS_H
#define CVSCONF_BASE_SECRETS_H

#include "base/str.h"

typedef enum {
    IN_MESSAGE, /* our own words, with a user's among them */
    IN_FILE,    /* JSON, which may be broken */
    IN_LOG      /* one whole line of a log, where even a weak password is looked for */
} Surroundings;

/* A text of the same length and lines, with asterisks for its secrets; `text` itself if it has none. */
Bytes secrets_masked(Arena *arena, Bytes text, Surroundings kind);
const char *secrets_masked_string(Arena *arena, const char *text, Surroundings kind);

/* Whether the whole of `value` is a secret. `name` may be dotted, or NULL. */
bool is_secret(const char *name, const char *value);

/* Eight asterisks if the whole of `value` is a secret, and else `value`. */
const char *secrets_masked_value(Arena *arena, const char *name, const char *value);

/* Masks what a message about `secret` repeats of it, even if that is too little to be known elsewhere. */
const char *secrets_masked_quotations(Arena *arena, const char *message, const char *secret);

/* Remembers the secrets of a file's content, unless that is postponed. */
void secrets_learn(Arena *arena, Bytes content);

/* Remembers the secrets of a NAME=VALUE from the command line. */
void secrets_learn_assignment(Arena *arena, const char *assignment);

/* Spares a call the search of files that it will not quote. It must pass those that it does to secrets_catch_up(). */
void secrets_postpone(Arena *arena);
void secrets_catch_up(Arena *arena, Bytes content);

/* If `word`, such as the user's name, is a known secret, it is masked only behind a secret's name. It may be NULL. */
void secrets_spare(Arena *arena, const char *word);

/* Remembers what an earlier call has learnt. `earlier` is only read, so threads may share it. */
void secrets_inherit(Arena *arena, const Arena *earlier);

/* While this is on, nothing is masked. */
void secrets_reveal(Arena *arena, bool reveal);

#endif
