/* A backslash does not stop GitHub from linking an address or notifying an @name; only a code span does. */
#include "commands/gate/markdown_text.h"

#include "base/str.h"

static char *visible(Arena *arena, const char *words) {
    Text text = text_new(arena);
    text_add_visible(&text, words, strlen(words));
    return text_string(&text);
}

static void add_span(Text *out, const char *words, MarkdownPlace place) {
    size_t longest = 0, run = 0;
    for (const char *c = words; *c; c++) {
        run = *c == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    const char *padding = longest > 0 || words[0] == ' ' || !words[0] ? " " : "";
    text_repeat(out, '`', longest + 1);
    text_add(out, padding);
    for (const char *c = words; *c; c++) {
        /* Renderers disagree on whether a pipe after two backslashes ends the cell, so those are kept apart. */
        if (place == IN_TABLE && *c == '|')
            text_add(out, c > words && c[-1] == '\\' ? " \\" : "\\");
        text_add_char(out, *c);
    }
    text_add(out, padding);
    text_repeat(out, '`', longest + 1);
}

void markdown_code(Text *out, const char *words, MarkdownPlace place) {
    add_span(out, visible(out->arena, words), place);
}

static bool is_plain_word(const char *word) {
    for (const char *c = word; *c; c++) {
        /* Inside a word, these make a host name, an address or an emoji. */
        const bool at_end = !c[1] || is_one_of(c[1], ",;)\"'");
        const bool in_time = c > word && is_digit(c[-1]) && is_digit(c[1]) && is_digit(c[2]) && !is_alphanumeric(c[3]);
        const bool harmless = *c == '.'   ? at_end || (c > word && is_digit(c[-1]) && is_digit(c[1]))
                              : *c == ':' ? in_time || (at_end && c > word)
                                          : is_one_of(*c, ",;()\"'%+-/=?");
        if (!harmless && !is_alphanumeric(*c) && (unsigned char)*c < 0x80)
            return false;
    }
    return !str_contains_any_case(word, "gh-");
}

/* The punctuation that ends it belongs to the sentence. */
static void add_word_as_code(Text *out, const char *word, MarkdownPlace place) {
    size_t length = strlen(word);
    length -= length > 1 && is_one_of(word[length - 1], ".,:;");
    add_span(out, arena_copy(out->arena, word, length), place);
    text_add(out, word + length);
}

void markdown_prose(Text *out, const char *words, MarkdownPlace place) {
    char *rest = visible(out->arena, words);
    for (char *word; (word = str_split(&rest, ' '));) {
        if (is_plain_word(word))
            text_add(out, word);
        else
            add_word_as_code(out, word, place);
        text_add(out, rest ? " " : "");
    }
}

void markdown_advice(Text *out, const char *advice) {
    char *rest = arena_string(out->arena, advice);
    Text line = text_new(out->arena);
    for (bool code = false; rest; code = !code) {
        Text part = text_new(out->arena);
        (code ? markdown_code : markdown_prose)(&part, str_split(&rest, '`'), IN_PARAGRAPH);
        /* Two code spans that touched would not close where they should. */
        if (line.size > 0 && line.bytes[line.size - 1] == '`' && text_string(&part)[0] == '`')
            text_add_char(&line, ' ');
        text_add(&line, text_string(&part));
    }
    text_add(out, text_string(&line));
}
