/* A loaded config's plan. The suite writes its own cells. */
#ifndef CVSCONF_COMMANDS_SHOW_SHOW_H
#define CVSCONF_COMMANDS_SHOW_SHOW_H

#include "training/training.h"

void show_json(const Config *config, Text *out);
void show_text(const Config *config, Text *out);

#endif
