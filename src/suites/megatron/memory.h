/* How much GPU memory a Megatron job takes. */
#ifndef CVSCONF_SUITES_MEGATRON_MEMORY_H
#define CVSCONF_SUITES_MEGATRON_MEMORY_H

#include "suites/megatron/jobs.h"

/* Sets the job's memory model, if enough is known of the job. */
void megatron_resolve_memory(const Config *config, Job *job, const MegatronJob *own);

#endif
