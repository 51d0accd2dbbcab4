/* What a file is. */
#ifndef CVSCONF_LOAD_RECOGNISE_H
#define CVSCONF_LOAD_RECOGNISE_H

#include "training/recognition.h"
#include "training/training.h"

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
    const Suite *suite;        /* of a config; a training config has one only if it could be parsed */
    const OlderFormat *format; /* of FILE_OLDER_CONFIG */
    const char *name, *title;  /* of the suite of an unchecked config or YAML file: "rccl", "RCCL" */
} Identity;

/* `root` is NULL if the file could not be parsed; its words and its name then decide. `well_formed` is false after any
 * fault of syntax. `asked` is the suite of the options, or NULL. */
Identity recognise(Arena *arena, const Source *source, const JsonNode *root, bool well_formed, const Suite *asked);

static inline bool is_of_training_suite(const Identity *identity) {
    return identity->kind == FILE_CONFIG && (!identity->suite || identity->suite->training);
}

/* The title of the unchecked suite whose block this root member is, or NULL. */
const char *unchecked_block_title(const JsonNode *member);

/* A file for --values has a config's keys too, but no cells, no threshold_json, and not all that a config needs. */
bool looks_like_values(const JsonNode *root, const Suite *suite);

/* These two need no parse. The first is only a guess, for putting a file off until its config has been read. */
bool plainly_thresholds(const char *path, Bytes text);
bool is_yaml(const Source *source);

/* The `kind` of a skipped file in a report. */
const char *identity_name(const Identity *identity);

#endif
