/* Paths as text: those of files, and the dotted ones of values. Nothing here touches the file system. */
#ifndef CVSCONF_BASE_PATH_H
#define CVSCONF_BASE_PATH_H

#include <stdbool.h>

#include "base/arena.h"

const char *path_name(const char *path);

/* "" for a bare name. */
const char *path_folder(Arena *arena, const char *path);

/* `path` as seen from `folder`: itself if it is absolute or `folder` is "". */
const char *path_join(Arena *arena, const char *folder, const char *path);

/* Without "//", "." and "..", and with no "/" at the end but the root's. */
const char *path_normal(Arena *arena, const char *path);

/* Whether normal `path` is normal `folder` or lies below it. */
bool path_within(const char *path, const char *folder);

/* The path of a member, as in "paths.log_dir", and of an item, as in "runs[2]". `above` is "" for the root. */
const char *dotted_key(Arena *arena, const char *above, const char *key);
const char *dotted_item(Arena *arena, const char *above, size_t index);

#endif
