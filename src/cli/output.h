/* The program's stdout and stderr, and how it reports a failure. */
#ifndef CVSCONF_CLI_OUTPUT_H
#define CVSCONF_CLI_OUTPUT_H

#include "commands.h"

/* `color` is the value of --color, or NULL. */
cvsconf_sink stream_sink(OutputStream *stream, const char *color);

/* Reports bad usage, with a pointer to the help of `command`, which may be NULL. Returns EXIT_TROUBLE. */
int usage_error(const Command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reports the failure, if `status` is one, and returns the exit status for it. */
int conclude(const Call *call, cvsconf_status status);

#endif
