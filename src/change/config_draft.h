/* A config and its threshold files while they are being changed. Nothing here touches the disk. */
#ifndef CVSCONF_CHANGE_CONFIG_DRAFT_H
#define CVSCONF_CHANGE_CONFIG_DRAFT_H

#include "config/config.h"
#include "edit/splice.h"
#include "training/job.h"

typedef struct {
    const Gpu *gpu; /* that it is for; NULL if unknown */
    Draft draft;
} ThresholdDraft;

typedef struct {
    Arena *arena;
    const char *path;
    const Suite *suite;
    Draft config;
    ThresholdDraft *thresholds; /* a template that is copied for no one GPU has several */
    size_t threshold_count;
    const char *const *backends; /* that it may run on while its image is not filled in, ending with NULL; or NULL */
    Text *changes;               /* a line for each change that the user did not spell out */
    bool is_template;
    Map added_cells;        /* by key: those that the user spelt out */
    Map floored_cells;      /* by key: those that have just been given uncalibrated floors */
    const char *cannot_run; /* why it cannot run on the GPU or the nodes that were asked for, or NULL */

    const Options *context; /* optional: the user, the suite and the cluster file that its loads see */

    /* Only of a user's config, which has one threshold file at most. */
    Bytes stored;               /* its file as it was read */
    const char *threshold_name; /* the threshold_json that `thresholds` was opened for */
    const char *threshold_path; /* where they are to be written */
    Bytes threshold_stored;     /* what that file holds; `bytes` is NULL if there is none yet */
} ConfigDraft;

/* What threshold_json now says, trimmed; "" if it names no file. Queued changes are not seen. */
const char *config_draft_threshold_name(const ConfigDraft *draft);

/* Makes the queued changes, so that further ones can build on them. */
void config_draft_apply(ConfigDraft *draft);

/* The config as it now stands, on so many nodes or with 0 on any, whatever the cluster file has. */
const Config *config_draft_load(const ConfigDraft *draft, int64_t nodes);

enum { MOST_READINGS = 4 };

/* The same once for each backend that it may run on. All have the same cells, in the same order. */
typedef struct {
    const Config *configs[MOST_READINGS];
    size_t count;
} Readings;

Readings config_draft_readings(const ConfigDraft *draft, int64_t nodes);

/* Queues each cell in `new_keys` to get that key, wherever it is named; one whose new key is "" is removed. */
void config_draft_rename_cells(ConfigDraft *draft, const Map *new_keys);

/* Notes in `new_keys` that a cell is to be renamed, or fails the work if another cell would have the same key.
 * `taken` holds the new keys so far. */
void config_draft_plan_rename(ConfigDraft *draft, Map *new_keys, Map *taken, const char *key, const char *new_key);

#endif
