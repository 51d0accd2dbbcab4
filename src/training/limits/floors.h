/* The uncalibrated floors that a template gives a cell. */
#ifndef CVSCONF_TRAINING_LIMITS_FLOORS_H
#define CVSCONF_TRAINING_LIMITS_FLOORS_H

#include "training/jobs/job.h"
#include "training/limits/thresholds.h"

enum { FLOOR_TFLOPS = 100 };

/* The tokens/s of one GPU at FLOOR_TFLOPS, rounded as the suite's templates have it. `flops_per_token` is above 0. */
double token_floor(const Suite *suite, double flops_per_token);

/* Whether the member `spec` of the cell's limits is what a template would have there, to the last digit. */
bool is_floor(const Config *config, const Cell *cell, const JsonNode *spec);

#endif
