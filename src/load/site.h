/* The checks across the configs of one call. They read a small summary of each config, and never load one. */
#ifndef CVSCONF_LOAD_SITE_H
#define CVSCONF_LOAD_SITE_H

#include "config/config.h"

typedef struct Site Site;
typedef struct ConfigSummary ConfigSummary;

Site *site_new(Arena *arena);

/* The summary of a loaded config; a path that is added twice has one. NULL for a file that is compared with none. */
const ConfigSummary *site_add(Site *site, const Config *config);

/* Compares the configs of each folder, and leaves the findings in their summaries, in place of any earlier ones. */
void site_check(Site *site);

bool site_has_distributed(const Site *site);

/* summary_report() reports a summary's findings while its config is loaded again. In both, `summary` may be NULL. */
bool summary_has_findings(const ConfigSummary *summary);
void summary_report(const ConfigSummary *summary, const Config *config);

extern const Rule RULE_NETWORK_OUTLIER;

#endif
