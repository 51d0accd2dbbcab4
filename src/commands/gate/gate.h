/* What the public functions that judge runs share. */
#ifndef CVSCONF_COMMANDS_GATE_GATE_H
#define CVSCONF_COMMANDS_GATE_GATE_H

#include "commands/config_handle.h"
#include "runs/judge/results.h"

struct cvsconf_results {
    Arena *arena;
    SiteResults site;
    bool incomplete;      /* a path could not be read, or held no config */
    const JsonNode *tree; /* made when first asked for */
};

/* Fails the work unless the config's runs can be judged. The findings in the way go to `sink`. */
void api_require_judgeable(Arena *arena, const Config *config, const cvsconf_sink *sink, bool calibrating);

const Config *api_judgeable_config(Arena *arena, cvsconf_context *context, const cvsconf_config *handle,
                                   bool calibrating);

/* Fails the work if the options of a gate do not go together. */
void api_check_gate_options(Arena *arena, const Options *options);

/* The configs that `gate` would find, with no logs read. One that cannot be calibrated has `why_not` beside its config.
 * A path that cannot be read fails the work. */
SiteResults api_site_to_calibrate(Arena *arena, const Options *options, PathList paths);

/* Reads and judges the logs of a config that was asked for alone. */
cvsconf_results *api_gate_one(Arena *arena, const Config *config, const Options *options);

#endif
