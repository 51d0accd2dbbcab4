/* The text of the threshold file that a calibration gives. */
#ifndef CVSCONF_COMMANDS_CALIBRATE_THRESHOLD_FILE_H
#define CVSCONF_COMMANDS_CALIBRATE_THRESHOLD_FILE_H

#include "commands/calibrate/calibration.h"

/* The threshold file, laid out anew. */
Bytes calibration_file(const Calibration *calibration);

/* The config's threshold file, with every byte that need not change. NULL bytes if it repeats a key. */
Bytes calibration_file_in_place(const Calibration *calibration);

/* Writes a spec as the member `key`, as the threshold file has it. */
void calibration_put_spec(const Calibration *calibration, JsonWriter *writer, const char *key, CalibratedSpec spec);

#endif
