/* Plain text as the source of a man page, on stdout. */
#ifndef CVSCONF_CLI_ROFF_H
#define CVSCONF_CLI_ROFF_H

/* Writes `text` up to its first line break, on one line: for what must not be broken. */
void roff_literal(const char *text);

/* Writes `text` up to its first line break, in short lines that are filled again when the page is shown. */
void roff_prose(const char *text);

#endif
