#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static bool write_stream(void *user, const char *bytes, size_t size) {
    Stream *stream = user;
    while (size > 0) {
        const ssize_t written = write(stream->fd, bytes, size);
        if (written < 0 && errno != EINTR) {
            stream->error = errno;
            /* Remarks that cannot be delivered do not stop the work. */
            return stream->fd == STDERR_FILENO;
        }
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

cvsconf_sink stream_sink(Stream *stream, const char *color) {
    const char *no_color = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    const bool terminal = isatty(stream->fd);
    bool colored = terminal && !(no_color && no_color[0]) && !(term && strcmp(term, "dumb") == 0);
    if (color && strcmp(color, "auto") != 0)
        colored = strcmp(color, "always") == 0;
    return (cvsconf_sink){write_stream, stream,
                          (terminal ? CVSCONF_SINK_TERMINAL : 0U) | (colored ? CVSCONF_SINK_COLOR : 0U)};
}

int usage_error(const Command *command, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fputs("cvsconf: ", stderr);
    /* No command or flag is spelt outside ASCII, and a look-alike dash is worth seeing. */
    for (const char *c = message; *c; c++)
        (void)fprintf(stderr, *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", (unsigned char)*c);
    (void)fprintf(stderr, "\nSee `cvsconf %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    return EXIT_TROUBLE;
}

int conclude(const Call *call, cvsconf_status status) {
    if (status == CVSCONF_OK)
        return EXIT_DONE;
    const int error = call->streams[0].error;
    /* A reader that has seen enough, as `head` does, needs no message. */
    if (error != EPIPE)
        (void)fprintf(stderr, "cvsconf: %s%s%s\n", cvsconf_error(call->context), error ? ": " : "",
                      error ? strerror(error) : "");
    return status == CVSCONF_BAD_INPUT ? EXIT_FAULTS : EXIT_TROUBLE;
}

cvsconf_status load_operand(const Call *call, cvsconf_config **config) {
    const cvsconf_status status = cvsconf_load(call->context, call->operands[0], config);
    if (status != CVSCONF_OK || cvsconf_finding_count(*config) == 0)
        return status;
    return cvsconf_write_findings(call->context, *config, CVSCONF_FORMAT_TEXT, &call->err);
}
