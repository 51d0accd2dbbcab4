/* A file's extended attributes, which hold its ACL too. */
#ifndef CVSCONF_BASE_ATTRIBUTES_H
#define CVSCONF_BASE_ATTRIBUTES_H

#include <stdbool.h>

#include "base/str.h"

typedef struct {
    const char *name;
    Bytes value;
} Attribute;

typedef struct {
    Attribute *items;
    size_t count;
} Attributes;

/* Both return false with errno set. A file system without attributes is no failure. */
bool attributes_read(Arena *arena, const char *path, Attributes *attributes);

/* Gives the attributes to a new file, in place of any ACL that it inherited from its folder. Allocates nothing. */
bool attributes_write(int fd, const Attributes *attributes);

#endif
