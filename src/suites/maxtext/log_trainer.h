/* How a log shows that MaxText wrote it. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOG_TRAINER_H
#define CVSCONF_SUITES_MAXTEXT_LOG_TRAINER_H

#include "results/trainer.h"

extern const Trainer MAXTEXT_TRAINER;

#endif
