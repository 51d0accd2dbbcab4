/* From a file's bytes to a checked config. */
#ifndef CVSCONF_LOAD_LOAD_H
#define CVSCONF_LOAD_LOAD_H

#include "load/recognise.h"
#include "load/site.h"

typedef struct {
    InputFile files[SOURCE_ROLES]; /* the config's own must be given */
    bool training_only; /* of a file that is no config of a suite in the registry, only the syntax and <changeme> are
                           checked */
    bool takes_cluster; /* a cluster file is checked as one, and not refused for being no config */
    bool is_cluster;    /* the user has given it as the cluster file, so it is checked as one whatever it holds */
    bool beside_distributed; /* the nodes are those of a distributed config that the call checks too */
    bool resolve_only;       /* no check is run: the files were checked before, and are now loaded to be kept */
    bool only_if_clean; /* a config with a finding gives NULL, so no secret is learnt, and threads may load at once */
    const ConfigSummary *summary; /* with the findings of the pass over the site; or NULL */
    Identity identity;            /* set by the load */
} Load;

/* Reads the file that an operand names; "-" is standard input. */
InputFile read_operand(Arena *arena, const char *path);

/* Reads a config into a Load. One that cannot be read fails the work. */
Load load_from_path(Arena *arena, const char *path);

/* `bytes` as a file; they are copied. */
FileRead file_from_memory(Arena *arena, const char *bytes, size_t size);

/* Lays the config over the cluster's container, resolves placeholders, and reads the suite's fields. */
void config_read_fields(Config *config);

void run_check(const Config *config, const Check *check);

Config *load_config(Arena *arena, Options *options, Load *load);

/* Fails the work unless the config can be planned: it is a config, with no format error. */
void require_loaded(Arena *arena, const Config *config);

#endif
