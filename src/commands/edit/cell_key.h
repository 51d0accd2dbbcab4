/* A cell's key as a user types it. */
#ifndef CVSCONF_COMMANDS_EDIT_CELL_KEY_H
#define CVSCONF_COMMANDS_EDIT_CELL_KEY_H

#include "training/jobs/sweep_format.h"

typedef struct {
    const char *key;                   /* as the suite spells it, without the parts that go into the body */
    const char *values[MAX_KEY_PARTS]; /* by SweepFormat.parts; NULL for a part that is left out */
    const char *fault;                 /* why `key` is NULL */
} TypedKey;

/* Reads a key whose parts may have any order, letter case and spacing. */
TypedKey typed_key_read(Arena *arena, const SweepFormat *format, const char *text);

#endif
