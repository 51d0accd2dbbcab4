/* `migrate`: from configs in older formats to new files in a folder. */
#ifndef CVSCONF_COMMANDS_MIGRATE_MIGRATE_H
#define CVSCONF_COMMANDS_MIGRATE_MIGRATE_H

#include "config/options.h"
#include "suites/conversion/account.h"

/* Writes all the files or none, and tells `out` what became of each old value. */
void migrate_configs(const char *const *paths, size_t count, const char *folder, const Options *options, Text *out);

typedef struct {
    size_t placeholders;
    size_t with_losses; /* old configs of which a cell or a limit is not carried over */
} LeftToDo;

/* The part of that report for one old config. It adds to `left`. */
void report_migration(const Migration *migration, Account account, const char *folder, LeftToDo *left, Text *out);

#endif
