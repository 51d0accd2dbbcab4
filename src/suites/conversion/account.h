/* The end of a migration: the new files' text, and what became of each old value. */
#ifndef CVSCONF_SUITES_CONVERSION_ACCOUNT_H
#define CVSCONF_SUITES_CONVERSION_ACCOUNT_H

#include "suites/conversion/migration.h"

/* Of an old value that holds no others. */
typedef struct {
    const JsonNode *old;
    const NewValue *place;   /* the first that it went to; NULL if it was dropped */
    const NewConfig *config; /* that has the place; NULL if several do */
    const char *reason;      /* why it was dropped */
    const JsonNode *loss;    /* the cell or limit that it was dropped with; NULL if it is part of neither */
} Outcome;

typedef struct {
    Outcome *outcomes; /* in the order of the old files */
    size_t count;
} Account;

/* Moves the comments that are left, and then accounts for every value of the old files, and for those of `repeated`:
 * the members that were taken out because their key comes again. */
Account migration_account(Migration *migration, const JsonNode *const *repeated, size_t repeated_count);

/* A key for a Map. */
const char *old_value_id(Arena *arena, const JsonNode *old);

Bytes new_file_text(const NewValue *root);

/* As json_dotted() names a node. */
const char *new_dotted(const NewValue *value);

#endif
