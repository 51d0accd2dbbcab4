/* The converters of Megatron's older formats. */
#ifndef CVSCONF_SUITES_MEGATRON_MIGRATE_H
#define CVSCONF_SUITES_MEGATRON_MIGRATE_H

#include "suites/conversion/migration.h"

extern const Converter MEGATRON_CONVERTERS[];

#endif
