/* A user's text in Markdown, where it must not become markup, a link or a mention. */
#ifndef CVSCONF_COMMANDS_GATE_MARKDOWN_TEXT_H
#define CVSCONF_COMMANDS_GATE_MARKDOWN_TEXT_H

#include "base/text.h"

typedef enum { IN_PARAGRAPH, IN_TABLE } MarkdownPlace;

/* All of `words` as one code span. */
void markdown_code(Text *out, const char *words, MarkdownPlace place);

/* A sentence, with a code span for each word that could be more than text. It must not start a line. */
void markdown_prose(Text *out, const char *words, MarkdownPlace place);

/* The same for a sentence whose commands stand between backticks. */
void markdown_advice(Text *out, const char *advice);

#endif
