/* TorchTitan's older formats, as CVS dddd9143 reads them. */
#ifndef CVSCONF_SUITES_TORCHTITAN_MIGRATE_H
#define CVSCONF_SUITES_TORCHTITAN_MIGRATE_H

#include "suites/conversion/shared.h"

/* migrate_august.c and migrate_nested.c */
void titan_convert_august(Migration *migration);
void titan_convert_nested(Migration *migration);

/* migrate_settings.c. Carries over what both formats have, from the block `config` and from the model's own block.
 * The caller then applies its format's defaults for the keys that are missing. */
void titan_migrate_settings(NewConfig *config, const JsonNode *model, bool distributed);

/* False if the old job ran a TOML file of TorchTitan's instead. */
bool titan_used_own_settings(const JsonNode *settings);

/* TorchTitan's suites take any gpu_name, so one that cvsconf does not know need not be filled in. */
void titan_keep_gpu(NewConfig *config, const char *name, const JsonNode *old);

#endif
