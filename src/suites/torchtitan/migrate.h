/* Converts TorchTitan's older formats, as CVS dddd9143 reads them. */
#ifndef CVSCONF_SUITES_TORCHTITAN_MIGRATE_H
#define CVSCONF_SUITES_TORCHTITAN_MIGRATE_H

#include "suites/conversion/migration.h"

extern const Converter TITAN_CONVERTERS[];

#endif
