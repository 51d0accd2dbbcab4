/* The JSON files below a folder. */
#ifndef CVSCONF_LOAD_SEARCH_H
#define CVSCONF_LOAD_SEARCH_H

#include "base/arena.h"

typedef struct {
    const char *path;
    const char *fault; /* it is a folder that could not be read */
} Found;

typedef struct {
    Found *files;
    size_t count;
    bool with_yaml; /* set by the caller, to have YAML files found too */
} Search;

bool is_yaml_name(const char *path);

/* Adds the files below `folder` to `search`, in order of name, and then those behind links to folders. No folder is
 * entered twice, and no hidden one. */
void search_folder(Arena *arena, const char *folder, Search *search);

#endif
