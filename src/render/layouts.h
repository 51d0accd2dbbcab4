/* What `layouts` prints. */
#ifndef CVSCONF_RENDER_LAYOUTS_H
#define CVSCONF_RENDER_LAYOUTS_H

#include "layouts/layouts.h"

void layouts_write_json(const Layouts *layouts, Text *out);
void layouts_write_text(const Layouts *layouts, Text *out);

#endif
