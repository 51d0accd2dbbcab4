/* MaxText's August format, as CVS dddd9143 reads it. `training` is the old block of that name. */
#ifndef CVSCONF_SUITES_MAXTEXT_MIGRATE_H
#define CVSCONF_SUITES_MAXTEXT_MIGRATE_H

#include "suites/conversion/shared.h"

/* migrate.c */
void maxtext_convert_august(Migration *migration);

/* migrate.c: whether `setting` is one that the old job wrote over. If so, it is dropped. */
bool drop_overwritten_setting(Migration *migration, const JsonNode *setting);

/* migrate.c: `old` if it is of that type, else NULL. */
const JsonNode *old_of_type(Migration *migration, const JsonNode *old, cvsconf_type type);

/* migrate_container.c */
void maxtext_migrate_container(NewConfig *config, const JsonNode *training);

/* migrate_sweeps.c: also the threshold file, and the checkpoint test's sweep. */
void maxtext_migrate_sweeps(NewConfig *config, const JsonNode *training);

#endif
