#include "config/user.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/str.h"

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static const char *login_name(Arena *arena, Options *options) {
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (!options->login[0] && getpwuid_r(getuid(), &entry, strings, sizeof strings, &found) == ENOMEM)
        arena_exhausted(arena);
    if (found)
        (void)snprintf(options->login, sizeof options->login, "%s", found->pw_name);
    return options->login[0] ? options->login : NULL;
}

const char *find_user(Config *config) {
    const char *named = config->cluster.username;
    const bool defers = named && str_equal(named, "{user-id}");
    const char *user = config->options->user;
    if (!user && !defers)
        user = named;
    /* CVS asks the two variables in one order for the cluster file, and in the other for a config. */
    if (!user)
        user = variable(defers ? "USER" : "LOGNAME");
    if (!user)
        user = variable(defers ? "LOGNAME" : "USER");
    if (!user)
        user = login_name(config->arena, config->options);
    return user ? arena_string(config->arena, user) : NULL;
}
