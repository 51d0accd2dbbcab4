/* The style sheet of the HTML report. */
#ifndef CVSCONF_RENDER_RESULTS_HTML_STYLE_H
#define CVSCONF_RENDER_RESULTS_HTML_STYLE_H

#include "base/text.h"

void html_write_style(Text *out);

#endif
