/* What `show` prints of the MaxText cells, as JSON and as text. */
#ifndef CVSCONF_SUITES_MAXTEXT_PLAN_H
#define CVSCONF_SUITES_MAXTEXT_PLAN_H

#include "config/config.h"
#include "document/json/writer.h"

void maxtext_write_json(const Config *config, JsonWriter *writer);
void maxtext_write_text(const Config *config, Text *out);

#endif
