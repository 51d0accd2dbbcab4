/* A change to a source that a finding offers. edit/ makes it. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_EDIT_H
#define CVSCONF_DOCUMENT_FINDINGS_EDIT_H

#include "document/findings/source.h"

/* Bytes `start` to `end` of a source are to become `text`. */
typedef struct cvsconf_fix_edit {
    const Source *source;
    uint32_t start;
    uint32_t end;
    const char *text;
    struct cvsconf_fix_edit *next;
} Edit;

#endif
