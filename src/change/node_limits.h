/* A cell's limits that depend on its batch and its nodes. The changes are only queued. */
#ifndef CVSCONF_CHANGE_NODE_LIMITS_H
#define CVSCONF_CHANGE_NODE_LIMITS_H

#include "change/config_draft.h"

typedef struct {
    size_t index;    /* of its job */
    const char *key; /* that it is to have */
    int64_t global_batch, nodes;
} ResizedCell;

/* For a template: the step time that the cell's own floor on TFLOP/s implies. */
void set_template_step_time(ConfigDraft *draft, const Readings *readings, const ResizedCell *cell);

/* For a user's limits, whose distance from a good run is kept. Returns whether it had to guess the node count that they
 * were set for. */
bool rescale_limits(ConfigDraft *draft, const Config *config, const ResizedCell *cell);

/* Notes which node count the limits are now for: in a calibrated file, and after a guess, so that none is made twice.
 */
void note_rescaled(ConfigDraft *draft, const Config *config, int64_t nodes, bool guessed);

#endif
