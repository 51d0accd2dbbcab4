/* {user-id}, the path placeholders and <changeme> in a config's strings. */
#ifndef CVSCONF_CONFIG_PLACEHOLDERS_H
#define CVSCONF_CONFIG_PLACEHOLDERS_H

#include "config/config.h"

/* In a bring-up config. CVS makes this folder when a run starts, so the token stays in the text. It is an absolute
 * path. */
#define RUN_DIR_TOKEN "{run_dir}"

/* Resolves each string in place. One that cannot be resolved is reported once, and marked faulty. */
void resolve_placeholders(Config *config);

extern const Rule RULE_UNKNOWN_PLACEHOLDER, RULE_ANGLE_USER_ID, RULE_PLACEHOLDER_CYCLE;

/* The user that {user-id} stands for: the option's, else the cluster file's, else the local one; NULL if none. */
const char *find_user(Config *config);

#endif
