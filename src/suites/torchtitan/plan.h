/* What `show` prints of the TorchTitan jobs: above all, the TOML file that CVS writes for each. */
#ifndef CVSCONF_SUITES_TORCHTITAN_PLAN_H
#define CVSCONF_SUITES_TORCHTITAN_PLAN_H

#include "config/config.h"
#include "document/json/writer.h"

void titan_write_json(const Config *config, JsonWriter *writer);
void titan_write_text(const Config *config, Text *out);

#endif
