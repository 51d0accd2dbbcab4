/* The batches to propose for a job on its config's nodes. Nothing here loads or reports. */
#ifndef CVSCONF_LAYOUTS_BATCHES_H
#define CVSCONF_LAYOUTS_BATCHES_H

#include "training/job.h"

/* Why memory cannot choose the job's micro batch, as a phrase; NULL if it can. */
const char *why_batch_is_kept(const Config *config, const Job *job);

/* The global batch nearest the job's own that divides with this micro batch; 0 if there is none, or it has none. */
int64_t global_batch_for(const Config *config, const Job *job, int64_t micro_batch);

/* The largest micro batch up to `most` that gets no memory warning with that global batch; 0 if there is none. */
int64_t largest_fitting_batch(const Config *config, const Job *job, int64_t most);

#endif
