/* The output of `gate`. */
#ifndef CVSCONF_RENDER_RESULTS_H
#define CVSCONF_RENDER_RESULTS_H

#include "results/results.h"

void results_write_text(const Results *results, Text *out);
void results_write_json(const Results *results, Text *out);
void results_write_junit(const Results *results, Text *out);

#endif
