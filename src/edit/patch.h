/* A file's change as a patch. */
#ifndef CVSCONF_EDIT_PATCH_H
#define CVSCONF_EDIT_PATCH_H

#include "base/text.h"

typedef struct {
    const char *path;
    Bytes before, after; /* `before.bytes` is NULL for a new file */
} Change;

/* A unified diff that `patch -p1` applies; nothing if the bytes are the same. */
void write_patch(const Change *change, Text *out);

#endif
