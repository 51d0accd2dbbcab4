/* Takes the lines that explain a failure out of a log. Only a little around them is read. */
#ifndef CVSCONF_RESULTS_CAUSE_LINES_H
#define CVSCONF_RESULTS_CAUSE_LINES_H

#include "results/failure.h"
#include "results/lines.h"

typedef struct {
    char text[1024];
} Quote;

/* A long line is cut to the part around `keyword`, which may be NULL. A Hugging Face token is hidden. */
void quote_line(Quote *quote, const char *line, const char *keyword);

/* Where the line starts that names the exception of the traceback at `offset`; `offset` itself if there is none. */
uint64_t exception_offset(LogFile *file, uint64_t offset);

/* Where the last line starts that is not blank. */
uint64_t last_line_offset(LogFile *file);

/* Sets the evidence to the line at `offset`, and the context, which has nothing from before `floor`. With an empty
 * `quote` the line is read anew. */
void cause_set_lines(Cause *cause, LogFile *file, uint64_t offset, const Quote *quote, uint64_t floor);

#endif
