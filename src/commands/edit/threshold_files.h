/* Choosing the threshold file that an edited config writes, so that no other config's limits change. */
#ifndef CVSCONF_COMMANDS_EDIT_THRESHOLD_FILES_H
#define CVSCONF_COMMANDS_EDIT_THRESHOLD_FILES_H

#include "base/save.h"
#include "base/str.h"
#include "commands/edit/user_configs.h"
#include "document/splice/patch.h"

/* Which configs use which threshold files. Keys are real paths, except in `folders`. */
typedef struct {
    Arena *arena, *scratch;
    Map by_file;  /* the path of a config that uses the file, or names it while it is missing */
    Map lookups;  /* by folder: how many of its configs name no threshold file, as a size_t */
    Map excluded; /* the configs that a search passes over */
    Map searched; /* the folders that have been searched */
    Map folders;  /* real paths, by the folder as it is named */
    Map links;    /* by an excluded config: a StringList of the paths at which a search came upon it */
} ThresholdUsers;

/* A key that is equal for all paths to one file, whether or not that exists yet. */
const char *threshold_file_key(Arena *arena, const char *path);

/* The count in `lookups` for the folder of the file at `path`. */
size_t *threshold_lookups_beside(ThresholdUsers *users, const char *path);

/* Adds the configs near one that is edited, and near its threshold file. */
void threshold_users_search(ThresholdUsers *users, const char *config_path, const char *threshold_path);

/* Gives a draft that has no threshold file one without cells. */
void start_threshold_file(ConfigDraft *draft);

/* Makes threshold_json name a file that is not there yet, and that the draft's thresholds are to be written to. */
void name_new_threshold_file(ConfigDraft *draft, const char *name);

/* After all changes, gives a config a threshold file of its own where its changes would otherwise
 * reach another config. No change is left queued. */
void place_threshold_files(Arena *arena, UserConfigs configs);

typedef struct {
    Change *items;
    size_t count;
} FileChanges;

/* The draft's files that differ from the disk, the config last. `seen` holds those of earlier
 * drafts, which are left out. */
FileChanges changed_files(const ConfigDraft *draft, Map *seen);
SavedFile *files_to_save(Arena *arena, FileChanges changes);

#endif
