/* What --gpu does to a config. */
#ifndef CVSCONF_COMMANDS_EDIT_GPU_H
#define CVSCONF_COMMANDS_EDIT_GPU_H

#include "commands/edit/config_draft.h"

/* Sets gpu_name and threshold_json. A user's config gets a file for that GPU that is there, or a copy of its old one.
 */
void change_gpu(ConfigDraft *draft, const Gpu *gpu);

/* Notes each cell of `config`, the loaded draft, whose precision its GPU lacks. */
void note_cells_that_gpu_lacks(const ConfigDraft *draft, const Config *config);

#endif
