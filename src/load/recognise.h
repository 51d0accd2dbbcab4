/* What a file is. */
#ifndef CVSCONF_LOAD_RECOGNISE_H
#define CVSCONF_LOAD_RECOGNISE_H

#include "config/config.h"
#include "config/recognition.h"

typedef enum {
    FILE_CONFIG,
    FILE_MAYBE_CONFIG, /* checked as one if it is named, and skipped in a folder */
    FILE_OLDER_CONFIG,
    FILE_UNCHECKED_CONFIG, /* of a suite of CVS that cvsconf does not check */
    FILE_THRESHOLDS,
    FILE_CLUSTER,
    FILE_YAML,
    FILE_CUT_OFF, /* before anything shows what it was */
    FILE_UNRELATED
} FileKind;

typedef struct {
    FileKind kind;
    const Suite *suite;        /* of a training config that could be parsed */
    const OlderFormat *format; /* of FILE_OLDER_CONFIG */
    const char *name, *title;  /* of the suite of an unchecked config or YAML file: "rccl", "RCCL" */
} Identity;

/* `root` is NULL if the file could not be parsed; its words and its name then decide. `well_formed` is false after any
 * fault of syntax. `asked` is the suite of the options, or NULL. */
Identity recognise(const Source *source, const JsonNode *root, bool well_formed, const Suite *asked);

/* A file for --values has a config's keys too, but no cells, no threshold_json, and not all that a config needs. */
bool looks_like_values(const JsonNode *root, const Suite *suite);

/* These two need no parse. The first is only a guess, for putting a file off until its config has been read. */
bool plainly_thresholds(const char *path, Bytes text);
bool is_yaml(const Source *source);

/* The `kind` of a skipped file in a report. */
const char *identity_name(const Identity *identity);

#endif
