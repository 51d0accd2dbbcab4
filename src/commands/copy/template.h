/* A template on its way to becoming a copy. */
#ifndef CVSCONF_COMMANDS_COPY_TEMPLATE_H
#define CVSCONF_COMMANDS_COPY_TEMPLATE_H

#include "commands/edit/config_draft.h"
#include "suites/catalog.h"

/* template.c: whether the manifest gives it thresholds for `gpu`, or adapts it to that GPU. */
bool template_suits_gpu(const Entry *entry, const Gpu *gpu);

/* With the threshold file of `gpu`, or with NULL those of all its GPUs. A GPU that it does not suit fails the work. */
ConfigDraft template_open(Arena *arena, const Entry *entry, const Gpu *gpu);

/* site.c: the changed template as `validate` will see it with the options' nodes or cluster file. */
const Config *load_at_site(const ConfigDraft *draft, const Entry *entry, const Options *options);

/* For each, why it does not belong among a site's configs, or NULL. */
const char **reasons_to_leave_out(const ConfigDraft *drafts, const Entry *const *entries, size_t count,
                                  const Options *given);

/* A note for each rule that will warn of it. */
void tell_warnings(const ConfigDraft *draft, const Config *at_site, Text *out);

/* own_files.c: these fail the work, and name `edit`. First, if an operand can only mean a file of the user's. */
void refuse_own_path(Arena *arena, const char *operand);

/* If a file is named like the operand, and is neither the `original` nor already the `copy` to be made. */
void refuse_changed_namesake(Arena *arena, const char *operand, Bytes original, Bytes copy);

/* If `path` holds something else than `copy`. */
void refuse_to_discard(Arena *arena, const char *path, Bytes copy);

#endif
