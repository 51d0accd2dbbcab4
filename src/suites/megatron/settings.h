/* The checks of a Megatron config's checkpoint test, GPU and limits. */
#ifndef CVSCONF_SUITES_MEGATRON_SETTINGS_H
#define CVSCONF_SUITES_MEGATRON_SETTINGS_H

#include "config/config.h"

/* The Suite's `drop_unused` and `placeholder_help`: CVS ignores the placeholders of a checkpoint test that is off. */
void drop_checkpoint_placeholders(Config *config);
const char *checkpoint_placeholder_help(const Config *config, const JsonNode *node);

extern const Check CHECK_MEGATRON_CHECKPOINT, CHECK_MEGATRON_TRAINER, CHECK_PRIMUS_ONLY, CHECK_MEGATRON_RESULTS;

#endif
