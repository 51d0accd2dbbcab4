/* The changes that can be made to a config. Each is made before it returns, or fails the work. */
#ifndef CVSCONF_CHANGE_CHANGES_H
#define CVSCONF_CHANGE_CHANGES_H

#include "change/config_draft.h"

/* assign.c: one DOTTED.KEY=VALUE. */
void draft_assign(Draft *draft, const Field *root, const char *text);

/* gpu.c: names the GPU and its threshold file, and drops the cells whose precision it lacks. */
void change_gpu(ConfigDraft *draft, const Gpu *gpu);

/* nodes.c: raises each global batch that does not divide over the nodes, and sets the step-time limits to match.
 * With `may_lower`, a job need only fit in memory at a micro batch of 1. */
void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower);

/* micro_batches.c: lowers each that would get a memory warning, and drops a cell that gets one even at 1. `nodes` may
 * be 0. */
void lower_micro_batches(ConfigDraft *draft, int64_t nodes);

#endif
