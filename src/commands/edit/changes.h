/* The changes that `copy` and `edit` make to a config, and their order. */
#ifndef CVSCONF_COMMANDS_EDIT_CHANGES_H
#define CVSCONF_COMMANDS_EDIT_CHANGES_H

#include "commands/edit/config_draft.h"

bool options_have_changes(const Options *options);

/* Makes all the changes that the options ask for, in drafts that are at rest. A draft that cannot run on the GPU or the
 * nodes gets `cannot_run`, and is changed no further. */
void make_changes(ConfigDraft *drafts, size_t count, const Options *options);

/* The cluster to fit the configs to: the cluster file's hosts, or without any, as in a job step, only the count of
 * --nodes, which may be 0. */
Cluster target_cluster(Arena *arena, const Options *options);

#endif
