/* Who {user-id} stands for. */
#ifndef CVSCONF_CONFIG_USER_H
#define CVSCONF_CONFIG_USER_H

#include "config/config.h"

/* The option, else the cluster file's user, else the local one; NULL if there is none. */
const char *find_user(Config *config);

#endif
