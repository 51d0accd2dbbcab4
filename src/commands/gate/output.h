/* The output of `gate`. */
#ifndef CVSCONF_COMMANDS_GATE_OUTPUT_H
#define CVSCONF_COMMANDS_GATE_OUTPUT_H

#include "runs/judge/results.h"

void results_write_text(const SiteResults *site, Text *out);
void results_write_json(const SiteResults *site, Text *out);
void results_write_junit(const SiteResults *site, Text *out);
void results_write_markdown(const SiteResults *site, Text *out);
void results_write_html(const SiteResults *site, Text *out);

#endif
