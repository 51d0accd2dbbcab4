/* What kind of file was given as a config. */
#ifndef CVSCONF_LOAD_RECOGNISE_H
#define CVSCONF_LOAD_RECOGNISE_H

#include "config/config.h"

typedef enum {
    FILE_CONFIG,
    FILE_MAYBE_CONFIG, /* checked as one if it is named, and passed over in a folder */
    FILE_THRESHOLDS,
    FILE_CLUSTER,
    FILE_UNRELATED
} FileKind;

/* `root` is NULL if the file could not be parsed; its words and its name then decide. */
FileKind recognise(const Source *source, const JsonNode *root);

/* True only for what recognise() would call a threshold file; it needs no parse. */
bool plainly_thresholds(const char *path, Bytes text);

/* The one finding for a parsed file that is no config. */
void report_not_a_config(Config *config, FileKind kind);

#endif
