/* What the parts of a migration's report share. */
#ifndef CVSCONF_COMMANDS_MIGRATE_REPORT_H
#define CVSCONF_COMMANDS_MIGRATE_REPORT_H

#include "commands/migrate/migrate.h"

typedef struct {
    const Migration *migration;
    Text *out;
    const char *heading; /* until the first line under it */
} Section;

void section_add(Section *section, const char *subject, const char *separator, const char *rest);

/* Marks a place in a threshold file as such. */
const char *in_file(Arena *arena, bool thresholds, const char *place);

/* moves.c */
void report_moves(const Migration *migration, Account account, Text *out);

#endif
