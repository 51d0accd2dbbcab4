/* The configs that `edit` changes: from the paths that a user names to drafts. */
#ifndef CVSCONF_COMMANDS_EDIT_OWNED_H
#define CVSCONF_COMMANDS_EDIT_OWNED_H

#include "base/save.h"
#include "commands/edit/config_draft.h"
#include "document/splice/patch.h"

typedef struct {
    ConfigDraft *drafts;
    size_t count;
    const char **passed_over; /* files in the folders that look like values */
    size_t passed_over_count;
} OwnedConfigs;

/* Each config among `paths`, or below those that are folders, once. One that cannot be changed fails the work. */
OwnedConfigs open_owned_configs(Arena *arena, const Options *options, const char *const *paths, size_t count);

/* Fails the work for configs that cannot take a change. Several get a line each among the notices. `others` could. */
_Noreturn void refuse_configs(Arena *arena, const Options *options, StringList refusals, size_t others);

/* Opens the threshold file that the config now names, unless that is open already. The draft has none if the file is
 * missing, or if it is broken and the options cannot change it. */
void open_owned_thresholds(ConfigDraft *draft);

/* Sets or adds a key of the config's top level, at once. */
void set_top_string(ConfigDraft *draft, const char *key, const char *text);

/* Makes threshold_json name a file that is not there yet, and that the draft's thresholds are to be written to. */
void name_new_threshold_file(ConfigDraft *draft, const char *name);

/* owned_gpu.c: sets gpu_name, and names a threshold file for that GPU: one that is there, or a copy of the old. */
void change_owned_gpu(ConfigDraft *draft, const Gpu *gpu);
void note_cells_that_gpu_lacks(const ConfigDraft *draft, const Config *config);

/* owned_thresholds.c: after all changes, gives a config a threshold file of its own where its changes would otherwise
 * reach another config. No change is left queued. */
void place_owned_thresholds(Arena *arena, OwnedConfigs configs);

typedef struct {
    Change *items;
    size_t count;
} FileChanges;

/* owned_thresholds.c: the draft's files that differ from the disk, the config last. `seen` holds those of earlier
 * drafts, which are left out. */
FileChanges owned_file_changes(const ConfigDraft *draft, Map *seen);
SavedFile *files_to_save(Arena *arena, FileChanges changes);

#endif
