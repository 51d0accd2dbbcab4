#include "roff.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 60 };

/* Left alone, these would be read as requests, or come out as hyphens and curly quotes that cannot be pasted. */
static const char *escape_of(char character) {
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '`':
        return "\\(ga";
    default:
        return NULL;
    }
}

static size_t write_escaped(const char *text, size_t length) {
    int written = text[0] == '.' ? printf("\\&") : 0;
    for (size_t i = 0; i < length; i++) {
        const char *escape = escape_of(text[i]);
        written += escape ? printf("%s", escape) : printf("%c", text[i]);
    }
    return (size_t)written;
}

void roff_literal(const char *text) {
    write_escaped(text, strcspn(text, "\n"));
    (void)putchar('\n');
}

void roff_prose(const char *text) {
    for (size_t column = 0; *text && *text != '\n'; text += *text == ' ') {
        const size_t word = strcspn(text, " \n");
        if (column > 0)
            (void)putchar(column + word > WIDTH ? '\n' : ' ');
        column = column + word > WIDTH ? 0 : column + 1;
        column += write_escaped(text, word);
        text += word;
    }
    (void)putchar('\n');
}
