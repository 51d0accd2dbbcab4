/* The style sheet of the HTML report. */
#ifndef CVSCONF_COMMANDS_GATE_HTML_STYLE_H
#define CVSCONF_COMMANDS_GATE_HTML_STYLE_H

#include "base/text.h"

void html_write_style(Text *out);

#endif
