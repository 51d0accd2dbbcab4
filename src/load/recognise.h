/* What a file is, and the findings for one that is no config of today's format. */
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

/* A file for --values has a config's keys too, but no cells, no threshold_json, and not all that a config needs. */
bool looks_like_values(const JsonNode *root, const Suite *suite);

/* Two tests that need no parse. plainly_thresholds() is only a guess, used to defer a file until its config is read. */
bool plainly_thresholds(const char *path, Bytes text);
bool is_yaml(const Source *source);

/* The `kind` of a skipped file in a report. */
const char *identity_name(const Identity *identity);

/* Recognises a config in an older format. The result's `format` is NULL if it is in none. */
Identity recognise_older(const JsonNode *root, const char *file_name);

bool older_is_distributed(const OlderFormat *format, const JsonNode *root);

/* Advice that names the templates nearest to a config in an older format. */
const char *older_template_advice(Arena *arena, const Identity *identity, const JsonNode *root);

/* If an older config's model has no template, the template of the most similar model in the same mode; else NULL. */
const char *older_similar_template(Arena *arena, const Identity *identity, const JsonNode *root);

/* Reports the one finding that a config in an older format gets. */
void report_older_format(Config *config, const Identity *identity);

/* The one finding for a parsed file that is no config. */
void report_not_a_config(Config *config, FileKind kind);

/* Reports each <changeme> in another suite's config or in a cluster file, and nothing in a file of any other kind. */
void check_other_placeholders(Config *config, const Identity *identity);

/* For FILE_UNCHECKED_CONFIG and FILE_YAML: reports each <changeme>, and notes that no more is checked. */
void check_other_file(Config *config, const Identity *identity);

/* For a config whose suite reads only its own root keys: the block of a suite that is not checked gets a note and the
 * search for <changeme>, and is taken out of the tree. */
void set_aside_unchecked_blocks(Config *config);

extern const Rule RULE_NOT_A_CONFIG;

#endif
