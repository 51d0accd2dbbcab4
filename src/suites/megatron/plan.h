/* What `show` prints of a Megatron config's jobs. */
#ifndef CVSCONF_SUITES_MEGATRON_PLAN_H
#define CVSCONF_SUITES_MEGATRON_PLAN_H

#include "config/config.h"

void megatron_write_json(const Config *config, JsonWriter *writer);
void megatron_write_text(const Config *config, Text *out);

#endif
