/* Which configs use which threshold files, so that an edit changes none under another config. */
#ifndef CVSCONF_COMMANDS_EDIT_THRESHOLD_USERS_H
#define CVSCONF_COMMANDS_EDIT_THRESHOLD_USERS_H

#include "base/map.h"
#include "base/str.h"

/* All keys are real paths. */
typedef struct {
    Arena *arena, *scratch;
    Map by_file;  /* the path of a config that uses the file, or names it while it is missing */
    Map lookups;  /* by folder: how many of its configs name no threshold file, as a size_t */
    Map excluded; /* the configs that a search passes over */
    Map searched; /* folders */
    Map links;    /* by an excluded config: a StringList of the paths at which a search came upon it */
} ThresholdUsers;

/* The same for all paths to one file, whether or not that exists yet. */
const char *threshold_file_key(Arena *arena, const char *path);

/* The threshold_file_key() of the file that `name` means to the config at `path`; NULL if "" means none there. */
const char *threshold_file_named(Arena *arena, const char *path, const char *name);

/* Notes that the config at `path` has `name` for its threshold_json, which is "" for the sole file beside it. */
void threshold_users_add(ThresholdUsers *users, const char *path, const char *name);

/* The count in `lookups` for the folder of the file at `path`. */
size_t *threshold_lookups_beside(ThresholdUsers *users, const char *path);

/* Adds the configs near one that is edited, and near its threshold file. */
void threshold_users_search(ThresholdUsers *users, const char *config_path, const char *threshold_path);

#endif
