/* A file's change as a patch. */
#ifndef CVSCONF_DOCUMENT_SPLICE_PATCH_H
#define CVSCONF_DOCUMENT_SPLICE_PATCH_H

#include "base/text.h"

typedef struct {
    const char *path;
    Bytes before, after; /* `before.bytes` is NULL for a new file */
} Change;

/* A unified diff that `patch -p1` applies; nothing if the bytes are the same. Its context stops short of a line with
 * a secret. If such a line changes it is masked, and `notices` is told that the patch will not apply. */
void write_patch(const Change *change, Text *out, Text *notices);

#endif
