/* What a calibration found, for people and as data. */
#ifndef CVSCONF_COMMANDS_CALIBRATE_OUTPUT_H
#define CVSCONF_COMMANDS_CALIBRATE_OUTPUT_H

#include "commands/calibrate/calibration.h"

/* The figures of several runs; then their failures, or each old limit beside the new and every warning. */
void calibration_write_text(const Calibration *calibration, Text *out);

void calibration_write_json(const Calibration *calibration, Text *out);

#endif
