#include <stdlib.h>

#include "base/str.h"
#include "base/text.h"
#include "base/utf8.h"
#include "document/json/scanner.h"

/* Where a string's parts lie: `open` quote `body` text `close` quote `end`. */
typedef struct {
    size_t open, body, close, end;
} Extent;

/* U+2018 to U+201F: the single and double quotes of word processors. */
static bool is_curly(const char *text) {
    return str_starts(text, "\xE2\x80") && (unsigned char)text[2] >= 0x98 && (unsigned char)text[2] <= 0x9F;
}

static size_t quote_length(const char *text) {
    return text[0] == '"' || text[0] == '\'' ? 1 : is_curly(text) ? 3 : 0;
}

bool scanner_at_quote(const Scanner *scanner) {
    return quote_length(scanner->text + scanner->at) > 0;
}

static bool may_follow_string(const char *text) {
    text += strspn(text, " \t");
    return text[0] == '\0' || is_one_of(text[0], ":,]}\r\n#") || str_starts(text, "//") || str_starts(text, "/*");
}

static bool closes_straight(const char *text) {
    return text[0] == '"';
}

static bool closes_single(const char *text) {
    return text[0] != '"' && quote_length(text) && may_follow_string(text + quote_length(text));
}

static bool closes_curly(const char *text) {
    return (text[0] == '"' || is_curly(text)) && may_follow_string(text + quote_length(text));
}

/* Looks on this line, before `limit`, for the quote that ends the string. Without one, `end` is 0. */
static Extent find_extent(const Scanner *scanner, bool (*closes)(const char *), size_t limit) {
    const char *text = scanner->text;
    Extent extent = {scanner->at, scanner->at + quote_length(text + scanner->at), 0, 0};
    size_t at = extent.body;
    for (; at < limit && text[at] != '\n' && text[at] != '\r' && !closes(text + at); at++)
        at += text[at] == '\\' && at + 1 < limit && !is_one_of(text[at + 1], "\r\n");
    extent.close = at;
    if (at < limit && closes(text + at))
        extent.end = at + quote_length(text + at);
    return extent;
}

static Extent string_extent(const Scanner *scanner) {
    const char first = scanner->text[scanner->at];
    if (first != '"')
        return find_extent(scanner, first == '\'' ? closes_single : closes_curly, scanner->size);
    const Extent straight = find_extent(scanner, closes_straight, scanner->size);
    if (straight.end && may_follow_string(scanner->text + straight.end))
        return straight;
    /* Retyping the end of a value in a word processor curls the closing quote alone. */
    const Extent mixed = find_extent(scanner, closes_curly, straight.close);
    return mixed.end ? mixed : straight;
}

/* The code unit of a \uXXXX at `text`, or -1. */
static long escaped_unit(const char *text) {
    char digits[5] = {0};
    if (!str_starts(text, "\\u") || strnlen(text + 2, 4) < 4)
        return -1;
    memcpy(digits, text + 2, 4);
    return str_consists_of(digits, DIGITS "abcdefABCDEF") ? strtol(digits, NULL, 16) : -1;
}

/* These check one character at `at`, and return its length, or 0 after reporting it. */
static size_t check_escape(Scanner *scanner, size_t at) {
    const char *text = scanner->text + at;
    if (is_one_of(text[1], "\"\\/bfnrt"))
        return 2;
    const long unit = escaped_unit(text);
    if (unit < 0) {
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, at, at + 1,
                                    "this backslash starts no valid escape; CVS would refuse the file"),
                     "write a backslash itself as \\\\");
        return 0;
    }
    if (unit >> 10 == 0xD800 >> 10 && escaped_unit(text + 6) >= 0xDC00 && escaped_unit(text + 6) <= 0xDFFF)
        return 12;
    if (unit != 0 && !is_surrogate((uint32_t)unit))
        return 6;
    finding_help(diag_error(scanner->diag, &RULE_UNSUPPORTED_JSON, scanner_place(scanner, at, at + 6),
                            "%.6s is %s, which no path or command line can hold", text,
                            unit ? "a lone surrogate" : "a NUL character"),
                 "delete it");
    return 0;
}

static size_t check_character(Scanner *scanner, size_t at) {
    uint32_t point;
    const size_t length = utf8_decode(scanner->text + at, &point);
    if (length == 0)
        finding_help(scanner_report(scanner, &RULE_ENCODING, at, at + 1,
                                    "the byte 0x%02X is not UTF-8; CVS would refuse the file", point),
                     "save the file as UTF-8; it may now be Latin-1 or Windows-1252");
    else if (point < ' ')
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, at, at + 1,
                                    "a raw %s in a string; CVS would refuse the file",
                                    point == '\t' ? "tab" : "control character"),
                     "delete it, or write it as \\u%04x", point);
    return point < ' ' ? 0 : length;
}

static bool check_body(Scanner *scanner, Extent extent, bool straight) {
    const char *text = scanner->text;
    for (size_t at = extent.body, length; at < extent.close; at += length) {
        if (!straight && str_starts(text + at, "\\'"))
            length = 2;
        else
            length = text[at] == '\\' ? check_escape(scanner, at) : check_character(scanner, at);
        if (length == 0)
            return false;
    }
    return true;
}

static const char *requoted(const Scanner *scanner, Extent extent) {
    const char *text = scanner->text;
    Text out = text_new(scanner->diag->arena);
    text_add_char(&out, '"');
    for (size_t at = extent.body; at < extent.close; at++) {
        if (text[at] == '"' || (text[at] == '\\' && text[++at] != '\''))
            text_add_char(&out, '\\');
        text_add_char(&out, text[at]);
    }
    text_add_char(&out, '"');
    return text_string(&out);
}

static bool is_double_quote(const char *text) {
    return text[0] == '"' || (is_curly(text) && (unsigned char)text[2] >= 0x9C);
}

/* The quotes at its ends are of one kind, and none inside could be the real end, or a second pair around the text. */
static bool has_one_reading(const char *text, Extent extent) {
    const bool is_double = is_double_quote(text + extent.open);
    if (is_double != is_double_quote(text + extent.close))
        return false;
    size_t inner = 0;
    for (size_t at = extent.body; at < extent.close; at += text[at] == '\\' ? 2 : 1) {
        const size_t length = quote_length(text + at);
        if (length && (at == extent.body || is_double_quote(text + at) == is_double))
            return false;
        if (length && !is_double && may_follow_string(text + at + length))
            return false;
        inner += length > 0;
    }
    return is_double || inner % 2 == 0;
}

/* Returns whether the string could be corrected in place: escaping its inner quotes may make it longer. */
static bool report_quotes(Scanner *scanner, Extent extent, bool valid_body) {
    const bool single = scanner->text[extent.open] == '\'';
    Finding *finding = scanner_report(scanner, &RULE_JSON_QUOTES, extent.open, extent.end,
                                      "%s quotes are not JSON; CVS would refuse the file", single ? "single" : "curly");
    finding_help(finding, "use straight double quotes: \"...\"");
    if (!valid_body || !has_one_reading(scanner->text, extent))
        return false;
    const char *corrected = requoted(scanner, extent);
    finding_edit(finding, finding->place, corrected);
    scanner_correct(scanner, extent.open, extent.end, corrected);
    return strlen(corrected) <= extent.end - extent.open;
}

static bool scan_unusual_string(Scanner *scanner) {
    const Extent extent = string_extent(scanner);
    if (!extent.end) {
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, extent.open, extent.close,
                                    "this string has no closing quote on its line; CVS would refuse the file"),
                     "close it with a straight double quote; write a line break inside it as \\n");
        scanner->stopped = true;
        return false;
    }
    const bool straight = scanner->text[extent.open] == '"' && scanner->text[extent.close] == '"';
    bool usable = check_body(scanner, extent, straight);
    if (!straight)
        usable = report_quotes(scanner, extent, usable);
    if (!usable)
        scanner_correct(scanner, extent.open, extent.end, "\"\"");
    scanner->at = extent.end;
    return usable;
}

/* Whether any of eight bytes is a quote, a backslash, a control character or beyond ASCII. Eight at a time
 * saves 3% of validate's instructions. */
static bool holds_special(const char *bytes) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80;
}

bool scan_string(Scanner *scanner) {
    const char *start = scanner->text + scanner->at;
    if (*start != '"')
        return scan_unusual_string(scanner);
    const char *c = start + 1;
    for (const char *const end = scanner->text + scanner->size; end - c >= 8 && !holds_special(c);)
        c += 8;
    /* As a signed char, a byte of a longer UTF-8 sequence is below the space too. */
    while ((signed char)*c >= ' ' && *c != '"' && *c != '\\')
        c++;
    if (*c != '"')
        return scan_unusual_string(scanner);
    scanner->at += (size_t)(c + 1 - start);
    return true;
}
