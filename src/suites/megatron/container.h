/* The checks of a Megatron config's container: its variables, folders and network card. */
#ifndef CVSCONF_SUITES_MEGATRON_CONTAINER_H
#define CVSCONF_SUITES_MEGATRON_CONTAINER_H

#include "config/suite.h"

extern const Check CHECK_MEGATRON_ENV, CHECK_MEGATRON_VARIABLES, CHECK_MEGATRON_PATHS, CHECK_MEGATRON_BROADCOM;

#endif
