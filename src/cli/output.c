#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80 };

static bool write_stream(void *user, const char *bytes, size_t size) {
    OutputStream *stream = user;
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

static unsigned terminal_width(int fd) {
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    const char *columns = getenv("COLUMNS");
    const long width = columns ? strtol(columns, NULL, 10) : 0;
    return width > 0 && width <= USHRT_MAX ? (unsigned)width : USUAL_WIDTH;
}

cvsconf_sink stream_sink(OutputStream *stream, const char *color) {
    const char *no_color = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    const bool terminal = isatty(stream->fd);
    bool colored = terminal && !(no_color && no_color[0]) && !(term && strcmp(term, "dumb") == 0);
    if (color && strcmp(color, "auto") != 0)
        colored = strcmp(color, "always") == 0;
    return (cvsconf_sink){write_stream, stream,
                          (terminal ? CVSCONF_SINK_TERMINAL | CVSCONF_SINK_WIDTH(terminal_width(stream->fd)) : 0U) |
                              (colored ? CVSCONF_SINK_COLOR : 0U)};
}

/* Without the memory to wrap the line, it is printed as it is. */
static void print_error(const char *message, const char *cause) {
    const size_t size = sizeof "cvsconf: : " + strlen(message) + strlen(cause);
    char *line = malloc(size);
    cvsconf_context *context = line ? cvsconf_context_new() : NULL;
    OutputStream stream = {STDERR_FILENO, 0};
    const cvsconf_sink sink = stream_sink(&stream, "never");
    if (line)
        (void)snprintf(line, size, "cvsconf: %s%s%s", message, cause[0] ? ": " : "", cause);
    if (cvsconf_write_line(context, line, &sink) != CVSCONF_OK)
        (void)fprintf(stderr, "cvsconf: %s%s%s\n", message, cause[0] ? ": " : "", cause);
    cvsconf_context_free(context);
    free(line);
}

int usage_error(const Command *command, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* No command or flag is spelt outside ASCII, and a look-alike dash is worth seeing. */
    char ascii[4 * sizeof message] = "";
    char *end = ascii;
    for (const char *c = message; *c; c++)
        end += snprintf(end, sizeof "\\xff", *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", (unsigned char)*c);
    print_error(ascii, "");
    (void)fprintf(stderr, "See `cvsconf %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    return EXIT_TROUBLE;
}

int conclude(const Call *call, cvsconf_status status) {
    const int error = call->streams[0].error;
    /* A reader that has seen enough, as `head` does, needs no message. */
    if (error && error != EPIPE)
        print_error(status == CVSCONF_WRITE_FAILED ? "cannot write the output"
                                                   : "the files are written, but the report on them is lost",
                    strerror(error));
    if (status == CVSCONF_OK)
        return EXIT_DONE;
    if (!error || status != CVSCONF_WRITE_FAILED)
        print_error(cvsconf_error(call->context), "");
    return status == CVSCONF_BAD_INPUT || status == CVSCONF_PARTLY_WRITTEN ? EXIT_FAULTS : EXIT_TROUBLE;
}
