#include "base/quote.h"
#include "base/str.h"
#include "base/utf8.h"
#include "document/json/scanner.h"

static bool ends_word(const char *text) {
    if (is_alphanumeric(*text))
        return false;
    uint32_t point;
    return (unsigned char)*text <= ' ' || is_one_of(*text, ",]}#") || str_starts(text, "//") ||
           str_starts(text, "/*") || (utf8_decode(text, &point) > 1 && utf8_is_hidden(point));
}

static const char *after_digits(const char *text) {
    const char *end = text;
    while (is_digit(*end))
        end++;
    return end > text ? end : NULL;
}

/* The end of the JSON number at `text`, or NULL. */
static const char *after_number(const char *text) {
    text += *text == '-';
    text = *text == '0' ? text + 1 : after_digits(text);
    if (text && *text == '.')
        text = after_digits(text + 1);
    if (text && to_lower(*text) == 'e')
        text = after_digits(text + 1 + is_one_of(text[1], "+-"));
    return text;
}

static const char *literal_meant(const char *word) {
    static const char *const literals[] = {"true", "false", "null", NULL};
    return str_equal(word, "None") ? "null" : str_find_any_case(word, literals);
}

static void report_stray_word(Scanner *scanner, size_t start, const char *word) {
    static const char *const not_finite[] = {"NaN", "Infinity", "-Infinity", NULL};
    Arena *arena = scanner->diag->arena;
    const Place place = scanner_place(scanner, start, scanner->at);
    if (str_listed(word, not_finite))
        finding_help(diag_error(scanner->diag, &RULE_UNSUPPORTED_JSON, place,
                                "%s is not a finite number; a comparison with it decides nothing", word),
                     "write a finite number");
    else if (is_digit(word[0]) || is_one_of(word[0], "+-."))
        finding_help(diag_refusal(scanner->diag, &RULE_JSON_SYNTAX, place,
                                  "%s is not a JSON number; CVS would refuse the file", quoted(arena, word)),
                     "write it like 10, 0.5 or 1e3, with no leading zero; or put it in double quotes if it is text");
    else
        finding_help(diag_refusal(scanner->diag, &RULE_JSON_SYNTAX, place, "%s is not JSON; CVS would refuse the file",
                                  quoted(arena, word)),
                     scanner->count > 1 ? "put text in double quotes" : "the file must be one JSON object, { ... }");
}

bool scan_word(Scanner *scanner) {
    const size_t start = scanner->at;
    do
        scanner->at++;
    while (!ends_word(scanner->text + scanner->at));
    const size_t length = scanner->at - start;
    JsonSpan *span = &scanner->spans[scanner->count - 1];
    span->is_number = after_number(scanner->text + start) == scanner->text + scanner->at;
    if (span->is_number)
        return true;
    const char *word = arena_copy(scanner->diag->arena, scanner->text + start, length);
    const char *literal = literal_meant(word);
    if (literal && str_equal(word, literal))
        return true;
    if (literal) {
        Finding *finding = scanner_report(scanner, &RULE_PYTHON_LITERAL, start, scanner->at,
                                          "JSON does not spell it %s; CVS would refuse the file", word);
        finding_edit(finding_help(finding, "write %s", literal), finding->place, literal);
        scanner_correct(scanner, start, scanner->at, literal);
    } else {
        report_stray_word(scanner, start, word);
        span->is_number = true;
    }
    return literal;
}
