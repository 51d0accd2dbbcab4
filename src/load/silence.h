/* The root comment by which a config silences rules for itself. */
#ifndef CVSCONF_LOAD_SILENCE_H
#define CVSCONF_LOAD_SILENCE_H

#include "config/config.h"

void read_silenced_rules(Config *config);

#endif
