/* Takes the lines that explain a failure out of a log. Only a little around them is read. */
#ifndef CVSCONF_RUNS_READ_EXCERPT_H
#define CVSCONF_RUNS_READ_EXCERPT_H

#include "runs/read/lines.h"

typedef struct {
    const char *text; /* without colour codes */
    uint64_t offset;
    uint64_t newlines; /* between the excerpt's start and this line */
} ExcerptLine;

/* The lines that are not blank, around one of them. */
typedef struct {
    ExcerptLine *lines;
    size_t count;
    size_t at; /* the line that was asked for; `count` if the file has none there */
    uint64_t offset;
} Excerpt;

/* Around the line at `offset`, with nothing from before `floor`. */
Excerpt excerpt_around(Arena *arena, LogFile *file, uint64_t offset, uint64_t floor);

/* Where the last line starts that is not blank. */
uint64_t last_line_offset(Arena *arena, LogFile *file);

/* A line as it is quoted: without its secrets, and if it is long, cut to the part around `keyword`, which may be NULL.
 */
const char *shortened_line(Arena *arena, const char *whole, const char *keyword);

#endif
