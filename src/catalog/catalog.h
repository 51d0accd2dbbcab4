/* The files under configs/, built into the library. */
#ifndef CVSCONF_CATALOG_CATALOG_H
#define CVSCONF_CATALOG_CATALOG_H

#include "config/config.h"

typedef struct {
    const char *path;
    Bytes content;
} Entry;

/* Sorted by path; the last has none. */
extern const Entry CATALOG[];

bool entry_is_thresholds(const Entry *entry);

/* Whether `thresholds` is one of the threshold files of `config`. */
bool entry_serves(const Entry *thresholds, const Entry *config);

/* The GPUs that a config has thresholds for, ending with NULL. */
const char *const *entry_gpus(Arena *arena, const Entry *config);

/* By its path or its file name, with or without ".json". Any other name fails the work. */
const Entry *catalog_find(Arena *arena, const char *name);

/* The config that differs from `config` only in its GPU family, or NULL. */
const Entry *catalog_twin_for(const Entry *config, const Gpu *gpu);

/* The distributed config of the same model, of the same GPU family if there is one; or NULL. */
const Entry *catalog_distributed_twin(const Entry *single);

/* list.c */
void catalog_list(const char *folder, cvsconf_format format, Text *out);
void catalog_list_dirs(const char *folder, Text *out);

/* copy.c */
void catalog_copy(Options *options, const char *name, const char *destination, Text *out);
void catalog_copy_all(const Options *options, const char *folder, Text *out);

/* assign.c: carries out one DOTTED.KEY=VALUE. */
void draft_assign(Draft *draft, const Field *root, const char *text);

#endif
