/* What `diagnose` prints. */
#ifndef CVSCONF_COMMANDS_DIAGNOSE_OUTPUT_H
#define CVSCONF_COMMANDS_DIAGNOSE_OUTPUT_H

#include "commands/diagnose/diagnose.h"

void diagnosis_write_text(const Diagnosis *diagnosis, Text *out);
void diagnosis_write_json(const Diagnosis *diagnosis, Text *out);

#endif
