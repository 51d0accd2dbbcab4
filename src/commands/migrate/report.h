/* What `migrate` says of one old config, starting with what the user must do. It names places and never values, which
 * may be secrets. */
#ifndef CVSCONF_COMMANDS_MIGRATE_REPORT_H
#define CVSCONF_COMMANDS_MIGRATE_REPORT_H

#include "suites/conversion/migration.h"

typedef struct {
    size_t placeholders;
    size_t with_losses; /* old configs of which a cell or a limit is not carried over */
} LeftToDo;

/* `folder` is where the new files go. What the user must still do is added to `left`. */
void report_migration(const Migration *migration, Account account, const char *folder, LeftToDo *left, Text *out);

#endif
