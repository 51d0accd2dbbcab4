/* How much of XLA's memory pool a MaxText job takes, and the settings that would lower it. */
#ifndef CVSCONF_SUITES_MAXTEXT_MEMORY_H
#define CVSCONF_SUITES_MAXTEXT_MEMORY_H

#include "config/config.h"

/* The two names of the variable that gives the pool's share of a GPU. JAX stops if it is given both. */
#define MEM_FRACTION "XLA_CLIENT_MEM_FRACTION"
#define OLD_MEM_FRACTION "XLA_PYTHON_CLIENT_MEM_FRACTION"

/* Gives the jobs their memory, and takes the node counts that it rules out from `fits`. */
void maxtext_resolve_memory(Config *config);

extern const Check CHECK_MAXTEXT_MEMORY;

#endif
