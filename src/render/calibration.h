/* What a calibration found, for people and as data. */
#ifndef CVSCONF_RENDER_CALIBRATION_H
#define CVSCONF_RENDER_CALIBRATION_H

#include "calibrate/calibration.h"

/* The figures of several runs, and every warning. One good run alone gets no line. */
void calibration_write_text(const Calibration *calibration, Text *out);

void calibration_write_json(const Calibration *calibration, Text *out);

#endif
