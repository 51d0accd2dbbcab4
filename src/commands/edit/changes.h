/* The changes that can be made to a config. Each is made before it returns, or fails the work. */
#ifndef CVSCONF_COMMANDS_EDIT_CHANGES_H
#define CVSCONF_COMMANDS_EDIT_CHANGES_H

#include "commands/edit/values.h"

/* apply.c: whether the options ask for any change; and all of those changes, in their order. A draft that cannot run
 * on the GPU or the nodes gets `cannot_run`, and is changed no further. */
bool options_have_changes(const Options *options);
void make_changes(ConfigDraft *drafts, size_t count, const Options *options);

/* apply.c: the cluster file's hosts, or without any, as in a job step, only the count of --nodes, which may be 0. */
Cluster target_cluster(Arena *arena, const Options *options);

/* gpu.c: names the GPU and its threshold file, and drops the cells whose precision it lacks. */
void change_gpu(ConfigDraft *draft, const Gpu *gpu);

/* cells.c: --remove-cell and then --add-cell. A key goes to each draft that has a use for it, and one that none can use
 * is refused. New limits are for `nodes`, which may be 0. */
void change_cells(ConfigDraft *drafts, size_t count, const Options *options, int64_t nodes);

/* cells.c: one --add-cell, in the config alone. */
void add_cell(ConfigDraft *draft, const char *key);

/* nodes.c: moves each global batch that does not divide over the nodes: a template's upwards, and any other to the
 * nearest. With `may_lower`, a job need only fit in memory at a micro batch of 1. */
void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower);

/* micro_batches.c: lowers each that would get a memory warning, and drops a cell that gets one even at 1. `nodes` may
 * be 0. */
void lower_micro_batches(ConfigDraft *draft, int64_t nodes);

#endif
