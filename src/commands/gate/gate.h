/* Which configs `gate` can judge. `calibrate` takes the same ones. */
#ifndef CVSCONF_COMMANDS_GATE_GATE_H
#define CVSCONF_COMMANDS_GATE_GATE_H

#include "commands/config_handle.h"
#include "runs/judge/results.h"

typedef struct {
    const Finding **items; /* in file order */
    size_t count;
} BlockingFindings;

/* The format errors, and whatever left a value or a spec unusable, even if it is silenced. */
BlockingFindings blocking_findings(Arena *arena, const Config *config, bool calibrating);

/* The config behind `handle`. Fails the work unless its runs can be judged, and prints the findings in the way. */
const Config *judgeable_config(Arena *arena, cvsconf_context *context, const cvsconf_config *handle, bool calibrating);

/* The configs that `gate` would find, with no logs read. One that cannot be calibrated has `why_not` beside its config.
 * A path that cannot be read fails the work. */
SiteResults site_to_calibrate(Arena *arena, const Options *options, PathList paths);

#endif
