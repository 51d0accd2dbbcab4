/* The files under configs/, built into the library. */
#ifndef CVSCONF_SUITES_CATALOG_H
#define CVSCONF_SUITES_CATALOG_H

#include "document/splice/splice.h"
#include "training/training.h"

/* A template or a threshold file. */
typedef struct {
    const char *path;
    Bytes content;
} CatalogFile;

typedef struct {
    const char *gpu;
    const CatalogFile *thresholds;
} ServedGpu;

/* A variable of container.env to set, or without a value, a part of the volumes to drop. */
typedef struct {
    const char *name, *value;
} Adaptation;

/* A template, as the manifest of its folder describes it. A bring-up template has no model, backend or GPU. */
typedef struct {
    const CatalogFile *file;
    const char *suite, *model;
    bool distributed;
    bool example;                    /* it shows the format, and is not meant to be run as it is */
    const char *const *backends;     /* ending with NULL */
    const ServedGpu *gpus;           /* the last has no name */
    const char *const *adapted_gpus; /* that `copy --gpu` takes too, unless they have a template; ending with NULL */
    const Adaptation *adaptations;   /* for those GPUs; the last has no name */
    int position;                    /* in its manifest */
} Entry;

/* One of AMD's templates that cannot run, so that we have none of its name. */
typedef struct {
    const char *path, *why;
} MissingTemplate;

/* embed.cmake writes these, the first two sorted by path, but with the bring-up templates' entries after the others.
 * The last has no path, or no file. */
extern const CatalogFile CATALOG_FILES[];
extern const Entry CATALOG[];
extern const MissingTemplate MISSING_TEMPLATES[];

/* A file by its path or its name, with or without ".json"; NULL if there is none. */
const CatalogFile *catalog_lookup(Arena *arena, const char *name);

/* Like catalog_lookup(), but an unknown name fails the work with a suggestion. */
const CatalogFile *catalog_find(Arena *arena, const char *name);

/* A template's entry; NULL for a threshold file. */
const Entry *catalog_entry_of(const CatalogFile *file);

/* These fail the work if the manifest names a suite or a GPU that the library does not have. */
const Suite *entry_suite(Arena *arena, const Entry *entry);
const Gpu *served_gpu(Arena *arena, const ServedGpu *served);

static inline bool entry_trains(const Entry *entry) {
    return entry->gpus[0].gpu;
}

bool entry_serves(const Entry *entry, const char *gpu);

/* Whether `copy --gpu` adapts the template to a GPU that it does not serve. */
bool entry_adapts_to(const Entry *entry, const char *gpu);

/* The GPUs that the template serves, ending with NULL. */
const char *const *entry_gpu_names(Arena *arena, const Entry *entry);

/* The template of the same suite, model and mode that serves `gpu`, or NULL. */
const Entry *catalog_for_gpu(const Entry *entry, const Gpu *gpu);

/* The distributed template of the same suite and model, for the same GPUs if there is one; or NULL. */
const Entry *catalog_distributed(const Entry *single);

#endif
