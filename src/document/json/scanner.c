#include "document/json/scanner.h"

#include "base/limits.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/utf8.h"

Place scanner_place(const Scanner *scanner, size_t start, size_t end) {
    return (Place){scanner->source, (uint32_t)start, (uint32_t)(end < scanner->size ? end : scanner->size), ""};
}

void scanner_correct(Scanner *scanner, size_t start, size_t end, const char *text) {
    if (!scanner->corrected)
        scanner->corrected = arena_copy(scanner->diag->arena, scanner->text, scanner->size);
    for (size_t i = start; i < end; i++)
        scanner->corrected[i] = (char)(*text ? *text++ : ' ');
}

static char next(const Scanner *scanner) {
    return scanner->text[scanner->at];
}

/* Stops at the next character, which is not what the grammar allows. */
static void stop(Scanner *scanner, const char *expected, const char *help) {
    const size_t at = scanner->at;
    scanner->stopped = true;
    if (at == scanner->size) {
        size_t end = at;
        while (end > 0 && is_space(scanner->text[end - 1]))
            end--;
        finding_help(
            scanner_report(scanner, &RULE_JSON_SYNTAX, end, end, "the file ends where %s should follow", expected),
            "it may have been cut short; close every { and [ that is open");
        return;
    }
    uint32_t point;
    const size_t length = utf8_decode(scanner->text + at, &point);
    const size_t end = at + (length ? length : 1);
    Arena *arena = scanner->diag->arena;
    const char *found = point ? quoted(arena, arena_copy(arena, scanner->text + at, end - at)) : "a NUL byte";
    finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, at, end, "expected %s, but found %s", expected, found),
                 "%s", help);
}

static size_t comment_length(const char *text) {
    if (text[0] == '#' || str_starts(text, "//"))
        return strcspn(text, "\r\n");
    if (!str_starts(text, "/*"))
        return 0;
    size_t length = 2;
    while (text[length] && !str_starts(text + length, "*/"))
        length++;
    return text[length] ? length + 2 : length;
}

static bool skip_comment(Scanner *scanner) {
    const size_t start = scanner->at;
    scanner->at += comment_length(scanner->text + start);
    if (scanner->at == start)
        return false;
    finding_help(scanner_report(scanner, &RULE_JSON_COMMENT, start, scanner->at,
                                "JSON has no comments; CVS would refuse the file"),
                 "delete it, or move the text to a root key that starts with an underscore: \"_comment\": \"...\"");
    scanner_correct(scanner, start, scanner->at, "");
    return true;
}

/* Text pasted from a web page or a chat brings no-break and zero-width spaces. */
static bool skip_false_spaces(Scanner *scanner) {
    const size_t start = scanner->at;
    uint32_t first = 0, point;
    for (size_t length; (length = utf8_decode(scanner->text + scanner->at, &point)) > 1 && utf8_is_hidden(point);) {
        first = first ? first : point;
        scanner->at += length;
    }
    if (!first)
        return false;
    finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, start, scanner->at,
                                "the invisible character U+%04X is no space in JSON; CVS would refuse the file", first),
                 "delete it, or type a plain space");
    scanner_correct(scanner, start, scanner->at, "");
    return true;
}

static void skip_any_space(Scanner *scanner) {
    do
        scanner->at += strspn(scanner->text + scanner->at, " \t\r\n");
    while (skip_comment(scanner) || skip_false_spaces(scanner));
}

/* The usual case, a line break and an indent or less, comes first: it saves 8% of validate's instructions. */
static inline void skip_space(Scanner *scanner) {
    const char *c = scanner->text + scanner->at;
    c += *c == '\n';
    while (*c == ' ')
        c++;
    scanner->at = (size_t)(c - scanner->text);
    if ((signed char)*c < ' ' || *c == '/' || *c == '#')
        skip_any_space(scanner);
}

static void scan_value(Scanner *scanner, JsonSpan span, int depth);

static void scan_member(Scanner *scanner, int depth) {
    JsonSpan span = {.key_start = (uint32_t)scanner->at};
    if (!scanner_at_quote(scanner)) {
        stop(scanner, "a key in double quotes", "write each member as \"key\": value, with one comma between members");
        return;
    }
    span.faulty_key = !scan_string(scanner);
    span.key_end = (uint32_t)scanner->at;
    if (scanner->stopped)
        return;
    skip_space(scanner);
    if (next(scanner) != ':') {
        stop(scanner, "a colon after the key", "write each member as \"key\": value");
        return;
    }
    scanner->at++;
    skip_space(scanner);
    scan_value(scanner, span, depth);
}

static void report_trailing_comma(Scanner *scanner, size_t comma) {
    Finding *finding = scanner_report(scanner, &RULE_TRAILING_COMMA, comma, comma + 1,
                                      "a comma after the last item; CVS would refuse the file");
    finding_edit(finding_help(finding, "delete the comma"), finding->place, "");
    scanner_correct(scanner, comma, comma + 1, "");
}

/* A string that starts a later line is surely the next item. The comma goes in place of the line break. */
static bool recover_missing_comma(Scanner *scanner, size_t item_end) {
    const char *line_break = memchr(scanner->text + item_end, '\n', scanner->at - item_end);
    if (!line_break || !scanner_at_quote(scanner))
        return false;
    finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, item_end, item_end,
                                "a comma is missing after this item; CVS would refuse the file"),
                 "add a comma here");
    const size_t at = (size_t)(line_break - scanner->text);
    scanner_correct(scanner, at, at + 1, ",");
    return true;
}

/* Moves on from the end of an item to the next one, or to `closer`. */
static void scan_separator(Scanner *scanner, char closer) {
    const size_t item_end = scanner->at;
    skip_space(scanner);
    if (next(scanner) == ',') {
        const size_t comma = scanner->at++;
        skip_space(scanner);
        if (next(scanner) == closer)
            report_trailing_comma(scanner, comma);
    } else if (next(scanner) != closer && !recover_missing_comma(scanner, item_end)) {
        stop(scanner, closer == '}' ? "a comma or }" : "a comma or ]",
             "look just before this for a missing comma or bracket, or a quote inside a string that needs to be \\\"");
    }
}

static void scan_container(Scanner *scanner, int depth) {
    const char closer = next(scanner) == '{' ? '}' : ']';
    if (depth > LIMIT_NESTING) {
        finding_help(scanner_report(scanner, &RULE_LIMIT, scanner->at, scanner->at + 1,
                                    "nesting is deeper than the limit of %d levels", LIMIT_NESTING),
                     "flatten the data; a config needs 5 levels");
        scanner->stopped = true;
        return;
    }
    scanner->at++;
    skip_space(scanner);
    while (!scanner->stopped && next(scanner) != closer) {
        if (closer == '}')
            scan_member(scanner, depth);
        else
            scan_value(scanner, (JsonSpan){0}, depth);
        if (!scanner->stopped)
            scan_separator(scanner, closer);
    }
    scanner->at++;
}

static void scan_value(Scanner *scanner, JsonSpan span, int depth) {
    const size_t index = scanner->count;
    const char first = next(scanner);
    bool usable = true;
    span.start = (uint32_t)scanner->at;
    ARENA_PUSH(scanner->diag->arena, scanner->spans, scanner->count, span);
    if (scanner_at_quote(scanner))
        usable = scan_string(scanner);
    else if (first == '{' || first == '[')
        scan_container(scanner, depth + 1);
    else if ((unsigned char)first <= ' ' || is_one_of(first, ",:]}"))
        stop(scanner, "a value", "put a value here, or delete what is left over");
    else
        usable = scan_word(scanner);
    scanner->spans[index].end = (uint32_t)scanner->at;
    scanner->spans[index].faulty = !usable;
    scanner->spans[index].is_plain_string = usable && first == '"' && scanner->text[scanner->at - 1] == '"' &&
                                            !memchr(scanner->text + span.start, '\\', scanner->at - span.start);
}

static const char *const HOW_TO_START[SOURCE_ROLES] = {
    [SOURCE_CONFIG] = "start from a template: `cvsconf list` shows them",
    [SOURCE_THRESHOLDS] = "delete it, and take the threshold file that `cvsconf copy` brings with a template",
    [SOURCE_CLUSTER] = "write an object with a username, and the hosts under node_dict"};

void scan_document(Scanner *scanner) {
    skip_space(scanner);
    if (scanner->at == scanner->size) {
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, 0, 0, "the file is empty; CVS would refuse it"), "%s",
                     HOW_TO_START[scanner->source->role]);
        scanner->stopped = true;
        return;
    }
    scan_value(scanner, (JsonSpan){0}, 0);
    /* A first word that is no JSON means another kind of file, and the rest would only repeat that. */
    scanner->stopped |= scanner->spans[0].faulty;
    if (scanner->stopped)
        return;
    skip_space(scanner);
    if (scanner->at < scanner->size)
        stop(scanner, "the end of the file", "delete what follows, or look above for a } that closes too early");
}
