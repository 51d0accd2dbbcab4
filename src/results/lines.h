/* Streams a log, and hands on only the lines that hold a keyword. */
#ifndef CVSCONF_RESULTS_LINES_H
#define CVSCONF_RESULTS_LINES_H

#include "base/text.h"
#include "results/keywords.h"

typedef struct {
    const char *text; /* without colour codes and NUL bytes; a carriage return ends a line too */
    size_t length;
    uint64_t offset;        /* in the file */
    bool torn;              /* the file ends before the line does */
    const Keyword *keyword; /* of those that it holds, the first listed */
} Line;

/* Returns false to stop reading. */
typedef bool LineHandler(void *data, const Line *line);

typedef struct {
    Arena *arena;
    const char *path;
    int fd;
    uint64_t size;
    const char *fault;    /* why it could not be read, or NULL */
    Text progress;        /* shown if it is a terminal */
    char *buffer, *clean; /* log_scan()'s, kept for the next file */
} LogFile;

/* It stays open until the arena ends. */
LogFile *log_open(Arena *arena, const char *path, const cvsconf_sink *notices);
/* Closes the file, and opens another in its place. */
void log_switch(LogFile *log, const char *path);
void log_scan(LogFile *log, const Keywords *keywords, LineHandler *handle, void *data);

/* Lines are counted only when one must be named, by reading up to it again. */
uint64_t log_line_number(LogFile *log, uint64_t offset);

/* 0 at the end, and after a failure. */
size_t log_read_at(LogFile *log, char *bytes, size_t size, uint64_t offset);

/* Drops colour codes and NUL bytes, and ends the text with a NUL, for which there must be room. Returns its length. */
size_t line_clean(char *text, size_t length);

#endif
