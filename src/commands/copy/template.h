/* Opening a template as a draft, and judging whether it can run at a site once it is changed. */
#ifndef CVSCONF_COMMANDS_COPY_TEMPLATE_H
#define CVSCONF_COMMANDS_COPY_TEMPLATE_H

#include "commands/edit/config_draft.h"
#include "suites/catalog.h"

/* Whether the manifest gives the template thresholds for `gpu`, or adapts it to that GPU. A bring-up template
 * suits any. */
bool template_suits_gpu(const Entry *entry, const Gpu *gpu);

/* Opens the template with the threshold file of `gpu`, or with NULL those of all its GPUs. Fails if it does not suit
 * the GPU. */
ConfigDraft template_open(Arena *arena, const Entry *entry, const Gpu *gpu);

/* Moves the paths of opened templates to the homes that the cluster file's home_mount_dir_name gives. `count` is not 0.
 */
void templates_move_homes(ConfigDraft *drafts, size_t count, const Cluster *cluster);

/* The changed template as `validate` will see it with the options' nodes or cluster file. */
const Config *load_at_site(const ConfigDraft *draft, const Entry *entry, const Options *options);

/* For each draft, why it does not belong among a site's configs, or NULL. */
const char **reasons_to_leave_out(const ConfigDraft *drafts, const Entry *const *entries, size_t count,
                                  const Options *options);

/* Prints a note for each rule that will warn of the copy. */
void tell_warnings(const ConfigDraft *draft, const Config *at_site, Text *out);

#endif
