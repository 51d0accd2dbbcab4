/* Checks of what ROCm, RCCL and PyTorch make of the container's settings once it runs. */
#ifndef CVSCONF_TRAINING_CONTAINER_RUNTIME_CHECKS_H
#define CVSCONF_TRAINING_CONTAINER_RUNTIME_CHECKS_H

#include "training/training.h"

extern const Check CHECK_GPU_RUNTIME, CHECK_SERIAL_LAUNCH, CHECK_TRANSPORT;

/* For the suites whose trainer is PyTorch's. */
extern const Check CHECK_TORCH_DEBUG;
extern const Check CHECK_TORCH_DEBUG_COALESCED; /* in its place, for a trainer with coalesced reduce-scatters */

#endif
