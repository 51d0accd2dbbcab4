/* The root comment by which a config silences rules for itself. */
#ifndef CVSCONF_LOAD_SILENCE_H
#define CVSCONF_LOAD_SILENCE_H

#include "config/config.h"

/* Those of the options and those of the config. It reports a name that is no rule's. */
RuleList silenced_rules(const Config *config, bool is_older_config);

extern const Rule RULE_UNKNOWN_RULE;

#endif
