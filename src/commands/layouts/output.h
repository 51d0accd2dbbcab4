/* What `layouts` prints. */
#ifndef CVSCONF_COMMANDS_LAYOUTS_OUTPUT_H
#define CVSCONF_COMMANDS_LAYOUTS_OUTPUT_H

#include "commands/layouts/layouts.h"

void layouts_write_json(const Layouts *layouts, Text *out);
void layouts_write_text(const Layouts *layouts, Text *out);

#endif
