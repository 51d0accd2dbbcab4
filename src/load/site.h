/* The checks across the configs of one call. They read a small summary of each config, and never load one. */
#ifndef CVSCONF_LOAD_SITE_H
#define CVSCONF_LOAD_SITE_H

#include "load/summary.h"

typedef struct Site Site;

Site *site_new(Arena *arena);

/* The summary of a loaded config of a suite; NULL for a file that is compared with none. */
ConfigSummary *summary_for_site(Arena *arena, const Config *config);

/* Returns `summary`, which may be NULL, or the earlier one of a path that is added twice. */
const ConfigSummary *site_add(Site *site, const Config *config, ConfigSummary *summary);

/* Compares the configs and leaves the findings in their summaries, in place of any earlier ones. */
void site_check(Site *site);

bool site_has_distributed(const Site *site);

extern const Rule RULE_NETWORK_OUTLIER, RULE_SITE_MISMATCH;

#endif
