/* Text that CVS pastes into a shell line without quotes. */
#ifndef CVSCONF_TRAINING_CONTAINER_SHELL_H
#define CVSCONF_TRAINING_CONTAINER_SHELL_H

#include "training/training.h"

/* A value as its program gets it: without trailing spaces, and without quotes around the whole. */
const char *shell_sees(Arena *arena, const char *text);

/* Whether the shell would expand a $ or a leading ~ in the text, so that no rule can know its value. */
bool shell_expands(const char *text);

/* shell_sees() of a value; NULL if it is unusable, or the shell expands it. */
const char *shell_value(Arena *arena, const Value *value);

/* Checks that a value, or a variable's name, is safe in a shell line. The value may be unusable, and for the first also
 * NULL. Neither needs a container, so any suite may call them. */
void check_shell_text(const Config *config, const Value *value);
void check_variable_name(const Config *config, const Value *variable);

/* Checks a value that a script evals once a shell has taken its quotes off. Call it before check_shell_text(). */
void check_evaluated_text(const Config *config, const Value *value);

/* Calls `check` with the shell_value() of `value`, unless that is NULL. */
void check_grammar(const Config *config, const Value *value,
                   void (*check)(const Config *config, const Value *value, const char *text));

extern const Rule RULE_SHELL_TEXT, RULE_SHELL_EXPANSION;

#endif
