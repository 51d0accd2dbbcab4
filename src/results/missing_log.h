/* What to say of a log that cannot be read. Each of these returns NULL if it has nothing to say. */
#ifndef CVSCONF_RESULTS_MISSING_LOG_H
#define CVSCONF_RESULTS_MISSING_LOG_H

#include "results/lines.h"

/* The program that unpacks the file, if it is compressed. */
const char *log_unpacker(LogFile *file);

/* A clause that names the logs nearest to `path`. The search stays in `top`, and is short. */
const char *nearby_logs_hint(Arena *arena, const char *path, const char *top);

#endif
