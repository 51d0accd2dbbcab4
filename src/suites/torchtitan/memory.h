/* The GPU memory that a TorchTitan job takes, and the settings that would lower it. */
#ifndef CVSCONF_SUITES_TORCHTITAN_MEMORY_H
#define CVSCONF_SUITES_TORCHTITAN_MEMORY_H

#include "training/jobs/memory.h"

extern const MemoryModel TITAN_MEMORY;

#endif
