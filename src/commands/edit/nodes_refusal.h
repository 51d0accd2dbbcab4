/* Why a config cannot run on some number of nodes, whatever its global batches, and what would. */
#ifndef CVSCONF_COMMANDS_EDIT_NODES_REFUSAL_H
#define CVSCONF_COMMANDS_EDIT_NODES_REFUSAL_H

#include "training/jobs/job.h"

/* NULL if it can. `config` was loaded on `nodes`. With `may_lower`, a micro batch of 1 need only fit in memory. */
const char *why_nodes_do_not_suit(const Config *config, const Hardware *hardware, int64_t nodes, bool may_lower);

static inline bool has_global_batch(const Config *config) {
    return config->training->job_count > 0 && config->training->jobs[0].from.global_batch;
}

#endif
