/* A config and its threshold files while they are being changed. Nothing here touches the disk. */
#ifndef CVSCONF_COMMANDS_EDIT_CONFIG_DRAFT_H
#define CVSCONF_COMMANDS_EDIT_CONFIG_DRAFT_H

#include "document/splice/splice.h"
#include "training/limits/origins.h"
#include "training/training.h"

typedef struct {
    const Gpu *gpu; /* NULL if the GPU of its limits is unknown */
    Draft draft;
} ThresholdDraft;

/* What a cell was before it was renamed. */
typedef struct {
    const char *old_key;
    int64_t old_batch; /* 0 unless its global batch has moved */
} MovedCell;

/* A draft is at rest between the steps of a change: it then has only texts, so that a site's drafts take little memory.
 * config_draft_wake() gives it trees and memory of its own, until config_draft_rest(). */
typedef struct ConfigDraft {
    Arena *arena;
    const struct ConfigDraft *rested; /* as it was when it was woken; NULL unless it has been */
    const char *path;
    const Suite *suite;
    Draft config;
    ThresholdDraft *thresholds; /* a template that is copied for no one GPU has several */
    size_t threshold_count;
    const char *const *backends; /* optional: its choices while the image is not filled in; ends with NULL */
    Text *changes;               /* a line for each change that the user did not spell out */
    bool is_template;
    Map added_cells;        /* by key: the cells of --add-cell */
    Map moved_cells;        /* of MovedCell, by the new key */
    const char *cannot_run; /* why it cannot run on the GPU or the nodes that were asked for, or NULL */

    /* See limits.h. */
    const struct ConfigDraft *first; /* as it was before any change */
    const Config *before;            /* a load of `first`, with its limits */
    Origins *origins;                /* NULL until they are read */
    int64_t recorded_nodes;          /* the nodes of all recorded cells; 0 if they differ */
    Bytes unchanged_thresholds;      /* the text that `origins` was read from */
    bool took_other_thresholds;      /* threshold_json has come to name a file with limits of its own */

    const Options *context; /* optional: the user, the suite and the cluster file that its loads see */

    /* Only of a user's config, which has one threshold file at most. */
    Bytes stored;                        /* its file as it was read */
    const char *threshold_name;          /* the threshold_json that `thresholds` was opened for */
    const char *threshold_path;          /* where `thresholds` is to be written */
    const char *replaced_threshold_name; /* the user's threshold_json, once it is one of our choice; else NULL */
    Bytes threshold_stored;              /* what that file holds; `bytes` is NULL if there is none yet */
} ConfigDraft;

/* A file of a draft at rest. `text` is borrowed. */
Draft resting_file(Arena *arena, const char *path, Bytes text);

/* Parses the draft's texts. It takes its memory from a new arena, but for `changes`. */
void config_draft_wake(ConfigDraft *draft);

/* Makes the queued changes and frees the draft's own arena. The maps of cells, `before` and `origins` do not last. */
void config_draft_rest(ConfigDraft *draft);

/* Like config_draft_rest(), but the draft is again as it was when it was woken. */
void config_draft_revert(ConfigDraft *draft);

/* The draft at rest, with its loads in `scratch`. */
static inline ConfigDraft config_draft_in(Arena *scratch, const ConfigDraft *draft) {
    ConfigDraft copy = *draft;
    copy.arena = scratch;
    return copy;
}

/* What threshold_json now says, trimmed; "" if it names no file. Queued changes are not seen. */
const char *config_draft_threshold_name(const ConfigDraft *draft);

/* Sets or adds a key of the config's top level, at once. The draft may be at rest. */
void config_draft_set_string(ConfigDraft *draft, const char *key, const char *text);

/* Makes the queued changes, so that further ones can build on them. */
void config_draft_apply(ConfigDraft *draft);

/* The config as it now stands, on so many nodes or with 0 on any, whatever the cluster file has. */
const Config *config_draft_load(const ConfigDraft *draft, int64_t nodes);

/* The config `text` with the draft's first threshold file, whichever that text names. */
const Config *config_draft_load_with_limits(const ConfigDraft *draft, Bytes text);

/* Runs a change of the draft. If it is refused while `among_others`, the draft gets `cannot_run` instead. */
void config_draft_try(ConfigDraft *draft, bool among_others, ArenaWork *change, void *data);

/* Runs `work`, and returns why it was refused as a bad argument, or NULL. Any other failure is passed on. */
const char *refusal_of(Arena *arena, ArenaWork *work, void *data);

enum { MAX_BACKEND_CONFIGS = 4 };

/* A draft, loaded once for each backend that it may run on. All have the same cells, in the same order. */
typedef struct {
    const Config *configs[MAX_BACKEND_CONFIGS];
    size_t count;
} BackendConfigs;

BackendConfigs config_draft_load_backends(const ConfigDraft *draft, int64_t nodes);

/* Notes that the limits and the record of a cell have gone to another key. `old_batch` is 0 unless its batch moved. */
void config_draft_move_cell(ConfigDraft *draft, const char *key, const char *new_key, int64_t old_batch);

/* Queues each cell in `new_keys` to get that key, wherever it is named; one whose new key is "" is removed. */
void config_draft_rename_cells(ConfigDraft *draft, const Map *new_keys);

/* Notes in `new_keys` that a cell is to be renamed, or fails the work if another cell would have the same key.
 * `taken` holds the new keys so far. */
void config_draft_plan_rename(ConfigDraft *draft, Map *new_keys, Map *taken, const char *key, const char *new_key,
                              int64_t old_batch);

#endif
