/* The checks across the configs of one call. They read a small summary of each config, and never load one. */
#ifndef CVSCONF_LOAD_SITE_H
#define CVSCONF_LOAD_SITE_H

#include "load/summary.h"

typedef struct Site Site;

Site *site_new(Arena *arena);

/* The summary of a loaded config; a path that is added twice has one. NULL for a file that is compared with none. */
const ConfigSummary *site_add(Site *site, const Config *config);

/* Compares the configs and leaves the findings in their summaries, in place of any earlier ones. */
void site_check(Site *site);

bool site_has_distributed(const Site *site);

extern const Rule RULE_NETWORK_OUTLIER, RULE_SITE_MISMATCH;

#endif
