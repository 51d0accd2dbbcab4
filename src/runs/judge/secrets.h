/* Keeping passwords and access tokens out of the log lines that are quoted. */
#ifndef CVSCONF_RUNS_JUDGE_SECRETS_H
#define CVSCONF_RUNS_JUDGE_SECRETS_H

#include "config/config.h"
#include "runs/judge/failure.h"

/* `text` with asterisks for them. `config` and `text` may be NULL. */
const char *without_secrets(Arena *arena, const Config *config, const char *text);

/* The same for all that a failure quotes, before any format sees it. */
void failure_hide_secrets(Arena *arena, const Config *config, Failure *failure);

#endif
