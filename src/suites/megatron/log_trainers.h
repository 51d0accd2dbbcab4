/* How a log shows that Megatron-LM or Primus wrote it. */
#ifndef CVSCONF_SUITES_MEGATRON_LOG_TRAINERS_H
#define CVSCONF_SUITES_MEGATRON_LOG_TRAINERS_H

#include "results/trainer.h"

extern const Trainer MEGATRON_TRAINERS[2];

#endif
