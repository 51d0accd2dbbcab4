/* Sends text for people to a sink: wrapped if the sink has a width, and with no line that CI would take for a command.
 * It needs no memory, so it can follow a write to the user's files. */
#ifndef CVSCONF_BASE_WRAP_H
#define CVSCONF_BASE_WRAP_H

#include "base/arena.h"

/* Marks within a line, which are not printed. A user's text cannot hold one, as it is escaped. */
typedef enum {
    WRAP_ALIGN = 1, /* the lines that continue this one start in this column */
    WRAP_NEVER,     /* the rest of the line stays whole */
    WRAP_COMMAND    /* the rest of the line is for a shell, and is continued with a backslash */
} WrapMark;

/* 0 if lines may be of any length. */
size_t sink_width(const cvsconf_sink *sink);

/* The columns that a terminal gives to bytes. Colours and marks take none. */
size_t display_width(const char *bytes, size_t size);

/* A NUL must come at or after the end of the bytes. False if the sink fails. */
bool write_for_people(const cvsconf_sink *sink, const char *bytes, size_t size);

#endif
