/* Megatron's older formats, as CVS dddd9143 reads them. */
#ifndef CVSCONF_SUITES_MEGATRON_MIGRATE_H
#define CVSCONF_SUITES_MEGATRON_MIGRATE_H

#include "suites/conversion/shared.h"

/* migrate_august.c and migrate_nested.c */
void megatron_convert_august(Migration *migration);
void megatron_convert_nested(Migration *migration);

/* migrate_settings.c: the block `config`, which both have. `devices` points to the key that gave NCCL_IB_HCA. */
void migrate_variables(NewConfig *config, const JsonNode *settings, const char *devices, bool distributed);
void migrate_training(NewConfig *config, const JsonNode *settings, const JsonNode *model);

#endif
