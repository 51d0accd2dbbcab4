/* What the older formats of several suites have in common. */
#ifndef CVSCONF_SUITES_CONVERSION_SHARED_H
#define CVSCONF_SUITES_CONVERSION_SHARED_H

#include "suites/conversion/migration.h"

/* Adds the one config of an August format, with gpu_name and enforce_thresholds; it drops the format's two tags. */
NewConfig *august_add_config(Migration *migration, const char *model);

/* The container of an August format, which is today's without env. */
void august_container(NewConfig *config);

/* Tells of a cell that runs and that the old threshold file lacks. It says nothing if that whole file is missing. */
void note_cell_without_limits(Migration *migration, const char *key);

/* Calls `convert` for each model_params.MODE.MODEL.GPU of a nested format, with a new config that has its gpu_name.
 * That object is the config's `part`, and its parent's key is the model. `convert` adds one cell of limits, and sets
 * `limits_trainer` if the new job is the old one. */
void nested_each_config(Migration *migration, void (*convert)(NewConfig *config, bool distributed));

/* The container of a nested format, from container_name, container_image and container_config in `settings`.
 * `name` and `image` are the old job's defaults, as JSON. */
void nested_container(NewConfig *config, const JsonNode *settings, const char *name, const char *image);

/* Gives a threshold cell the limits of the config's result_dict, each as a min, which is what it was. `speeds` and
 * `costs` are the figures that the old job measured, and end with NULL. */
void nested_limits(const NewConfig *config, NewValue *cell, const char *const *speeds, const char *const *costs);

/* In the rest, `settings` is the old block `config`. */

#define NEVER_READ "the old job never read it"
#define ONLY_DISTRIBUTED "only a distributed job used it"

/* The token file and the folders, which default to the user's home. Refuses a config without the block. */
void migrate_paths(NewConfig *config, const JsonNode *settings);

/* Carries a key that the job now reads only from container.env, unless it has the `usual` value. */
void carry_unless_default(NewValue *env, const JsonNode *old, const char *usual);

/* A nested job set the GID index to 3 with a Broadcom nic_type, which is the default. This keeps that index. */
void keep_broadcom_gid_index(NewValue *env, const JsonNode *settings);

/* Switches off the smoke test and the check of the loss curve, which the old job lacked and are now on by default. */
void switch_off_newer_tests(NewConfig *config);

#endif
