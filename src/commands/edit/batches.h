/* Fitting a config's batches to the nodes and to the GPU's memory. */
#ifndef CVSCONF_COMMANDS_EDIT_BATCHES_H
#define CVSCONF_COMMANDS_EDIT_BATCHES_H

#include "commands/edit/config_draft.h"

/* Moves each global batch that does not divide over the nodes: a template's upwards, and any other to the nearest. With
 * `may_lower`, a job need only fit in memory at a micro batch of 1. A draft that cannot run there gets `cannot_run`. */
void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower);

/* Lowers each micro batch that would get a memory warning, and drops a cell that gets one even at 1. `nodes` may be 0.
 */
void lower_micro_batches(ConfigDraft *draft, int64_t nodes);

#endif
