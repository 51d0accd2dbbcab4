/* What a threshold file says about the runs that its limits were taken from. */
#ifndef CVSCONF_TRAINING_CALIBRATED_H
#define CVSCONF_TRAINING_CALIBRATED_H

#include "training/job.h"
#include "training/thresholds.h"

#define CALIBRATION_KEY "_calibration"

/* The text of that comment. */
const char *calibration_sentence(Arena *arena, size_t runs, const char *gpu, int64_t nodes, double margin_pct);

/* The same comment, once the limits have been rescaled to `nodes`. `sentence` is NULL if there was none. */
const char *rescaled_sentence(Arena *arena, const char *sentence, int64_t nodes);

/* The node count that the comment says the limits are for; 0 if there is none, or `calibrate` did not write it. */
int64_t calibrated_nodes(const Thresholds *thresholds);

#endif
