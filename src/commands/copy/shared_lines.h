/* What `copy --all` did to several configs alike, which it says once. */
#ifndef CVSCONF_COMMANDS_COPY_SHARED_LINES_H
#define CVSCONF_COMMANDS_COPY_SHARED_LINES_H

#include "base/map.h"
#include "commands/edit/config_draft.h"

typedef struct {
    struct SharedLine **items;
    size_t count;
    Map by_text;
} SharedLines;

SharedLines shared_lines_of(Arena *arena, const ConfigDraft *drafts, size_t count);

/* The lines of a draft's changes that are not shared. */
void tell_own_lines(const SharedLines *shared, const ConfigDraft *draft, Text *out);

void tell_shared_lines(const SharedLines *shared, Text *out);

#endif
