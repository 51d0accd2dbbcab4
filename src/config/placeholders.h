/* {user-id}, the path placeholders and <changeme> in a config's strings. */
#ifndef CVSCONF_CONFIG_PLACEHOLDERS_H
#define CVSCONF_CONFIG_PLACEHOLDERS_H

#include "config/config.h"

/* Resolves each string in place. One that cannot be resolved is reported once, and marked faulty. */
void resolve_placeholders(Config *config);

extern const Rule RULE_UNKNOWN_PLACEHOLDER, RULE_ANGLE_USER_ID, RULE_PLACEHOLDER_CYCLE;

/* The option, else the cluster file's user, else the local one; NULL if there is none. */
const char *find_user(Config *config);

#endif
