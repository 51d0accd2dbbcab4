/* What `diagnose` prints. */
#ifndef CVSCONF_RENDER_DIAGNOSIS_H
#define CVSCONF_RENDER_DIAGNOSIS_H

#include "diagnose/diagnose.h"

void diagnosis_write_text(const Diagnosis *diagnosis, Text *out);
void diagnosis_write_json(const Diagnosis *diagnosis, Text *out);

#endif
