/* The output of `gate`. */
#ifndef CVSCONF_RENDER_RESULTS_H
#define CVSCONF_RENDER_RESULTS_H

#include "runs/judge/results.h"

void results_write_text(const Results *results, Text *out);
void results_write_json(const Results *results, Text *out);
void results_write_junit(const Results *results, Text *out);

/* The same for several configs. */
void site_write_text(const SiteResults *site, Text *out);
void site_write_json(const SiteResults *site, Text *out);
void site_write_junit(const SiteResults *site, Text *out);

/* Reports to hand over, of one config or of a site. */
void results_write_html(const SiteResults *site, Text *out);
void results_write_markdown(const SiteResults *site, Text *out);

#endif
