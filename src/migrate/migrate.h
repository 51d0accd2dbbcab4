/* `migrate`: from configs in older formats to new files in a folder. */
#ifndef CVSCONF_MIGRATE_MIGRATE_H
#define CVSCONF_MIGRATE_MIGRATE_H

#include "config/options.h"
#include "conversion/account.h"

/* Writes all the files or none, and tells `out` what became of each old value. */
void migrate_configs(const char *const *paths, size_t count, const char *folder, const Options *options, Text *out);

/* The part of that report for one old config. Returns the number of placeholders in its new files. */
size_t report_migration(const Migration *migration, Account account, const char *folder, Text *out);

#endif
