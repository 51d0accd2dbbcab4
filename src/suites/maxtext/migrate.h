/* Converts MaxText's August format, as CVS dddd9143 reads it. That format had nearly everything in one block,
 * `training`. Each fallback is what the old job used. */
#ifndef CVSCONF_SUITES_MAXTEXT_MIGRATE_H
#define CVSCONF_SUITES_MAXTEXT_MIGRATE_H

#include "suites/conversion/migration.h"

extern const Converter MAXTEXT_CONVERTERS[];

#endif
