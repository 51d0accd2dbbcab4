#include "document/json/scanner.h"

#include <cJSON.h>
#include <endian.h>
#include <limits.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/text.h"
#include "base/utf8.h"
#include "document/json/json.h"

const Rule RULE_ENCODING = {
    .name = "encoding",
    .severity = CVSCONF_ERROR,
    .summary = "a file that is not plain UTF-8",
    .why = "CVS reads its files as UTF-8 with Python's json, which refuses a byte order mark (BOM), UTF-16 and bytes "
           "of other encodings. Notepad and PowerShell write these without saying so.",
    .wrong = "a file saved as \"UTF-8 with BOM\" or \"Unicode\"",
    .right = "the same file saved as \"UTF-8\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_SYNTAX = {
    .name = "json-syntax",
    .severity = CVSCONF_ERROR,
    .summary = "text that is not JSON",
    .why =
        "CVS stops at the first fault of grammar: a missing comma or bracket, text without quotes, a lone backslash, "
        "a leading zero, or a no-break space pasted from a web page.",
    .wrong = "\"iters\": 010\n\"enabled\": true",
    .right = "\"iters\": 10,\n\"enabled\": true",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_COMMENT = {
    .name = "json-comment",
    .severity = CVSCONF_ERROR,
    .summary = "a comment in the style of C or of a shell",
    .why = "JSON has no comments. CVS ignores a root key that starts with an underscore, so that is where a remark "
           "goes.",
    .wrong = "\"gpu_name\": \"MI325X\", // rack 7",
    .right = "\"_comment\": \"rack 7\",\n\"gpu_name\": \"MI325X\",",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_TRAILING_COMMA = {
    .name = "trailing-comma",
    .severity = CVSCONF_ERROR,
    .summary = "a comma after the last item",
    .why = "Deleting the last line of a list or block leaves a comma behind, and CVS refuses the file.",
    .wrong = "\"devices\": [\"/dev/kfd\", \"/dev/dri\",]",
    .right = "\"devices\": [\"/dev/kfd\", \"/dev/dri\"]",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_QUOTES = {
    .name = "json-quotes",
    .severity = CVSCONF_ERROR,
    .summary = "single or curly quotes",
    .why = "Python prints single quotes, and word processors and chat programs curl double ones. JSON knows only "
           "straight double quotes.",
    .wrong = "\"gpu_name\": 'MI325X'",
    .right = "\"gpu_name\": \"MI325X\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_PYTHON_LITERAL = {
    .name = "python-literal",
    .severity = CVSCONF_ERROR,
    .summary = "True, False or None",
    .why = "JSON spells these true, false and null, and CVS refuses any other spelling.",
    .wrong = "\"enforce_thresholds\": True",
    .right = "\"enforce_thresholds\": true",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_UNSUPPORTED_JSON = {
    .name = "unsupported-json",
    .severity = CVSCONF_ERROR,
    .summary = "NaN, Infinity, a NUL character or a lone surrogate",
    .why = "Python's json loads these, but they are of no use in a config: a comparison with NaN is always false, and "
           "no path or command line can hold a NUL or half a character.",
    .wrong = "\"max_slope\": NaN",
    .right = "\"max_slope\": 0.0",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_LIMIT = {
    .name = "limit",
    .severity = CVSCONF_ERROR,
    .summary = "input past one of cvsconf's limits",
    .why = "A file may have 16 MiB and 64 levels; a string, once resolved, 64 KiB, and all resolved strings together 8 "
           "times the file, from 1 to 64 MiB; a sweep 100,000 cells; a cluster 100,000 nodes of 1,024 GPUs; model_name "
           "255 bytes, and tokenizer_model 4,096; RCCL 1,000 collectives, 64 types, 1,000 axes, and 100,000 values or "
           "reference sizes. What lies past a limit is not checked, so this cannot be ignored.",
    .wrong = "a log or a data set given as the config",
    .right = "the config",
};

typedef struct {
    Diag *diag;
    Source *source;
    const char *text;
    size_t size;
    size_t at;
    char *copy;   /* of the text; it holds the nodes' keys and texts, each where it was written */
    bool stopped; /* by a fault that it cannot get past */
} Scanner;

static Place scanner_place(const Scanner *scanner, size_t start, size_t end) {
    return (Place){scanner->source, (uint32_t)start, (uint32_t)(end < scanner->size ? end : scanner->size), ""};
}

/* Reports a fault that CVS refuses the file for. */
#define scanner_report(scanner, rule, start, end, ...)                                                                 \
    diag_refusal((scanner)->diag, rule, scanner_place(scanner, start, end), __VA_ARGS__)

/* Bytes `start` to `end` of the text as a string. The byte at `end` is part of no other. */
static const char *cut_out(Scanner *scanner, size_t start, size_t end) {
    scanner->copy[end] = '\0';
    return scanner->copy + start;
}

/* Encodings */

typedef struct {
    const char *name;
    size_t width;
    bool big_endian;
} Encoding;

static const Encoding WIDE_ENCODINGS[] = {
    {"UTF-32", 4, false}, {"UTF-32", 4, true}, {"UTF-16", 2, false}, {"UTF-16", 2, true}};

enum { BYTE_ORDER_MARK = 0xFEFF };

/* UINT32_MAX if the bytes end first. */
static uint32_t unit_at(Bytes stored, size_t at, const Encoding *encoding) {
    if (at + encoding->width > stored.size)
        return UINT32_MAX;
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding->width; i++)
        unit = unit << 8 | (unsigned char)stored.bytes[at + (encoding->big_endian ? i : encoding->width - 1 - i)];
    return unit;
}

/* JSON starts with ASCII, so a wide encoding shows even without a mark. */
static const Encoding *wide_encoding(Bytes stored) {
    for (size_t i = 0; i < COUNT_OF(WIDE_ENCODINGS); i++) {
        const uint32_t first = unit_at(stored, 0, &WIDE_ENCODINGS[i]);
        if (first == BYTE_ORDER_MARK || (first > 0 && first < 0x80))
            return &WIDE_ENCODINGS[i];
    }
    return NULL;
}

static bool decode(Bytes stored, const Encoding *encoding, Text *out) {
    const size_t start = unit_at(stored, 0, encoding) == BYTE_ORDER_MARK ? encoding->width : 0;
    for (size_t at = start; at < stored.size; at += encoding->width) {
        uint32_t point = unit_at(stored, at, encoding);
        const uint32_t low = unit_at(stored, at + encoding->width, encoding);
        if (point >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
            at += encoding->width;
        }
        if (point > 0x10FFFF || is_surrogate(point))
            return false;
        char bytes[4];
        text_add_bytes(out, bytes, utf8_encode(point, bytes));
    }
    return true;
}

static void scan_wide(Scanner *scanner, const Encoding *encoding) {
    Text decoded = text_new(scanner->diag->arena);
    scanner->stopped = !decode(scanner->source->stored, encoding, &decoded);
    scanner->source->text = text_bytes(&decoded);
    Finding *finding =
        scanner_report(scanner, &RULE_ENCODING, 0, 0, "the file is saved as %s; CVS reads only UTF-8", encoding->name);
    finding_help(finding, "save it as UTF-8 without a byte order mark");
    /* Any edit writes the decoded text back, so an empty one is the whole fix. */
    if (!scanner->stopped)
        finding_edit(finding, finding->place, "");
}

/* Deals with a byte order mark and UTF-16, and so sets `text`, `size` and `at`. */
static void scan_encoding(Scanner *scanner) {
    const Encoding *wide = wide_encoding(scanner->source->stored);
    if (wide)
        scan_wide(scanner, wide);
    scanner->text = scanner->source->text.bytes;
    scanner->size = scanner->source->text.size;
    if (wide || !str_starts(scanner->text, "\xEF\xBB\xBF"))
        return;
    Finding *finding = scanner_report(scanner, &RULE_ENCODING, 0, 3,
                                      "the file starts with a byte order mark (BOM); CVS would refuse it");
    finding_edit(finding_help(finding, "save it as UTF-8 without a BOM"), finding->place, "");
    scanner->at = 3;
}

/* Numbers, literals and stray words */

static bool ends_word(const char *text) {
    if (is_alphanumeric(*text) || *text == ',')
        return *text == ',';
    uint32_t point;
    return (unsigned char)*text <= ' ' || is_one_of(*text, "]}#") || str_starts(text, "//") || str_starts(text, "/*") ||
           (utf8_decode(text, &point) > 1 && utf8_is_hidden(point));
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

static void report_stray_word(Scanner *scanner, const JsonNode *node) {
    static const char *const not_finite[] = {"NaN", "Infinity", "-Infinity", NULL};
    Arena *arena = scanner->diag->arena;
    const char *word = node->text;
    const Place place = scanner_place(scanner, node->start, scanner->at);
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
                     node->parent ? "put text in double quotes" : "the file must be one JSON object, { ... }");
}

/* Reads the word at `at` into `node`. A stray word counts as a faulty number. */
static void scan_word(Scanner *scanner, JsonNode *node) {
    do
        scanner->at++;
    while (!ends_word(scanner->text + scanner->at));
    node->type = CVSCONF_NUMBER;
    node->text = cut_out(scanner, node->start, scanner->at);
    if (after_number(scanner->text + node->start) == scanner->text + scanner->at) {
        scan_number(node->text, &node->number);
        return;
    }
    const char *literal = literal_meant(node->text);
    if (!literal) {
        report_stray_word(scanner, node);
        node->faulty = true;
        return;
    }
    if (!str_equal(node->text, literal)) {
        Finding *finding = scanner_report(scanner, &RULE_PYTHON_LITERAL, node->start, scanner->at,
                                          "JSON does not spell it %s; CVS would refuse the file", node->text);
        finding_edit(finding_help(finding, "write %s", literal), finding->place, literal);
    }
    node->type = literal[0] == 'n' ? CVSCONF_NULL : CVSCONF_BOOL;
    node->number = literal[0] == 't';
    node->text = literal;
}

/* Strings */

/* The offsets of a string's opening quote, of its text, of its closing quote, and of what follows. */
typedef struct {
    size_t open, body, close, end;
} StringExtent;

/* U+2018 to U+201F: the single and double quotes of word processors. */
static bool is_curly(const char *text) {
    return str_starts(text, "\xE2\x80") && (unsigned char)text[2] >= 0x98 && (unsigned char)text[2] <= 0x9F;
}

static size_t quote_length(const char *text) {
    return text[0] == '"' || text[0] == '\'' ? 1 : is_curly(text) ? 3 : 0;
}

static bool scanner_at_quote(const Scanner *scanner) {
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
static StringExtent find_extent(const Scanner *scanner, bool (*closes)(const char *), size_t limit) {
    const char *text = scanner->text;
    StringExtent extent = {scanner->at, scanner->at + quote_length(text + scanner->at), 0, 0};
    size_t at = extent.body;
    for (; at < limit && text[at] != '\n' && text[at] != '\r' && !closes(text + at); at++)
        at += text[at] == '\\' && at + 1 < limit && !is_one_of(text[at + 1], "\r\n");
    extent.close = at;
    if (at < limit && closes(text + at))
        extent.end = at + quote_length(text + at);
    return extent;
}

static StringExtent string_extent(const Scanner *scanner) {
    const char first = scanner->text[scanner->at];
    if (first != '"')
        return find_extent(scanner, first == '\'' ? closes_single : closes_curly, scanner->size);
    const StringExtent straight = find_extent(scanner, closes_straight, scanner->size);
    if (straight.end && may_follow_string(scanner->text + straight.end))
        return straight;
    /* Retyping the end of a value in a word processor curls the closing quote alone. */
    const StringExtent mixed = find_extent(scanner, closes_curly, straight.close);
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

static bool check_body(Scanner *scanner, StringExtent extent, bool straight) {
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

static const char *requoted(const Scanner *scanner, StringExtent extent) {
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

/* Whether a string can be requoted safely: the quotes at its ends are of one kind, and none inside could be its real
 * end or a second pair around the text. */
static bool has_one_reading(const char *text, StringExtent extent) {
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

/* Returns the string in straight double quotes; NULL if it has no one reading, or inner quotes make it longer. */
static const char *report_quotes(Scanner *scanner, StringExtent extent, bool valid_body) {
    const bool single = scanner->text[extent.open] == '\'';
    Finding *finding = scanner_report(scanner, &RULE_JSON_QUOTES, extent.open, extent.end,
                                      "%s quotes are not JSON; CVS would refuse the file", single ? "single" : "curly");
    finding_help(finding, "use straight double quotes: \"...\"");
    if (!valid_body || !has_one_reading(scanner->text, extent))
        return NULL;
    const char *corrected = requoted(scanner, extent);
    finding_edit(finding, finding->place, corrected);
    return strlen(corrected) <= extent.end - extent.open ? corrected : NULL;
}

/* Writes the text of a valid JSON string to `out`. It needs less room than the string as it is written. */
static const char *unescape(Arena *arena, const char *written, size_t size, char *out) {
    cJSON *item = cJSON_ParseWithLength(written, size);
    if (!item)
        arena_exhausted(arena);
    memcpy(out, item->valuestring, strlen(item->valuestring) + 1);
    cJSON_Delete(item);
    return out;
}

static const char *scan_unusual_string(Scanner *scanner) {
    const StringExtent extent = string_extent(scanner);
    if (!extent.end) {
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, extent.open, extent.close,
                                    "this string has no closing quote on its line; CVS would refuse the file"),
                     "close it with a straight double quote; write a line break inside it as \\n");
        scanner->stopped = true;
        return NULL;
    }
    const bool straight = scanner->text[extent.open] == '"' && scanner->text[extent.close] == '"';
    const bool valid = check_body(scanner, extent, straight);
    const char *written = !straight ? report_quotes(scanner, extent, valid)
                          : valid   ? scanner->text + extent.open
                                    : NULL;
    scanner->at = extent.end;
    if (!written)
        return NULL;
    return unescape(scanner->diag->arena, written, straight ? extent.end - extent.open : strlen(written),
                    scanner->copy + extent.open);
}

/* The first byte from `at` on that is a quote, a backslash, a control character or beyond ASCII. Testing eight at a
 * time saves 5% of validate's instructions. */
static inline const char *find_special(const char *at, const char *end) {
    const uint64_t ones = 0x0101010101010101U;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        const uint64_t found =
            (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / CHAR_BIT;
    }
    /* As a signed char, a byte of a longer UTF-8 sequence is below the space too. */
    while ((signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Reads the string at `at`, and returns its text, or NULL if it has no usable one. */
static inline const char *scan_string(Scanner *scanner) {
    const char *text = scanner->text;
    const size_t body = scanner->at + 1;
    const char *close = text[scanner->at] == '"' ? find_special(text + body, text + scanner->size) : NULL;
    if (!close || *close != '"')
        return scan_unusual_string(scanner);
    scanner->at = (size_t)(close + 1 - text);
    return cut_out(scanner, body, scanner->at - 1);
}

/* Space, objects and lists */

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

static JsonNode *new_node(const Scanner *scanner, JsonNode *parent) {
    JsonNode *node = arena_alloc(scanner->diag->arena, sizeof *node);
    node->source = scanner->source;
    node->parent = parent;
    node->text = "";
    node->index = parent ? parent->count++ : 0;
    return node;
}

/* Reads a member up to its value. */
static void scan_key(Scanner *scanner, JsonNode *node) {
    if (!scanner_at_quote(scanner)) {
        stop(scanner, "a key in double quotes", "write each member as \"key\": value, with one comma between members");
        return;
    }
    node->key_start = (uint32_t)scanner->at;
    const char *key = scan_string(scanner);
    node->key = key ? key : "";
    node->faulty_key = !key;
    node->key_end = (uint32_t)scanner->at;
    if (scanner->stopped)
        return;
    skip_space(scanner);
    if (next(scanner) != ':') {
        stop(scanner, "a colon after the key", "write each member as \"key\": value");
        return;
    }
    scanner->at++;
    skip_space(scanner);
}

static void report_trailing_comma(Scanner *scanner, size_t comma) {
    Finding *finding = scanner_report(scanner, &RULE_TRAILING_COMMA, comma, comma + 1,
                                      "a comma after the last item; CVS would refuse the file");
    finding_edit(finding_help(finding, "delete the comma"), finding->place, "");
}

/* A string that starts a later line is surely the next item. */
static bool recover_missing_comma(Scanner *scanner, size_t item_end) {
    if (!memchr(scanner->text + item_end, '\n', scanner->at - item_end) || !scanner_at_quote(scanner))
        return false;
    finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, item_end, item_end,
                                "a comma is missing after this item; CVS would refuse the file"),
                 "add a comma here");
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

static inline void scan_value(Scanner *scanner, JsonNode *node, int depth);

static void scan_container(Scanner *scanner, JsonNode *node, int depth) {
    const char closer = next(scanner) == '{' ? '}' : ']';
    node->type = closer == '}' ? CVSCONF_OBJECT : CVSCONF_ARRAY;
    if (depth > LIMIT_NESTING) {
        finding_help(scanner_report(scanner, &RULE_LIMIT, scanner->at, scanner->at + 1,
                                    "nesting is deeper than the limit of %d levels", LIMIT_NESTING),
                     "flatten the data; a config needs 5 levels");
        scanner->stopped = true;
        return;
    }
    scanner->at++;
    skip_space(scanner);
    for (JsonNode **link = &node->child; !scanner->stopped && next(scanner) != closer; link = &(*link)->next) {
        *link = new_node(scanner, node);
        if (closer == '}')
            scan_key(scanner, *link);
        if (!scanner->stopped)
            scan_value(scanner, *link, depth);
        if (!scanner->stopped)
            scan_separator(scanner, closer);
    }
    scanner->at++;
}

static inline void scan_value(Scanner *scanner, JsonNode *node, int depth) {
    const char first = next(scanner);
    node->start = (uint32_t)scanner->at;
    if (scanner_at_quote(scanner)) {
        const char *text = scan_string(scanner);
        node->type = CVSCONF_STRING;
        node->text = text ? text : "";
        node->faulty = !text;
    } else if (first == '{' || first == '[') {
        scan_container(scanner, node, depth + 1);
    } else if ((unsigned char)first <= ' ' || is_one_of(first, ",:]}")) {
        stop(scanner, "a value", "put a value here, or delete what is left over");
    } else {
        scan_word(scanner, node);
    }
    node->end = (uint32_t)scanner->at;
}

static const char *const HOW_TO_START[SOURCE_ROLES] = {
    [SOURCE_CONFIG] = "start from a template: `cvsconf list` shows them",
    [SOURCE_THRESHOLDS] = "delete it, and take the threshold file that `cvsconf copy` brings with a template",
    [SOURCE_CLUSTER] = "write an object with a username, and the hosts under node_dict"};

static void scan_document(Scanner *scanner, JsonNode *root) {
    scanner->copy = arena_copy(scanner->diag->arena, scanner->text, scanner->size);
    skip_space(scanner);
    if (scanner->at == scanner->size) {
        finding_help(scanner_report(scanner, &RULE_JSON_SYNTAX, 0, 0, "the file is empty; CVS would refuse it"), "%s",
                     HOW_TO_START[scanner->source->role]);
        scanner->stopped = true;
        return;
    }
    scan_value(scanner, root, 0);
    /* A first word that is no JSON means another kind of file, and the rest would only repeat that. */
    scanner->stopped |= root->faulty;
    if (scanner->stopped)
        return;
    skip_space(scanner);
    if (scanner->at < scanner->size)
        stop(scanner, "the end of the file", "delete what follows, or look above for a } that closes too early");
}

JsonNode *json_parse(Diag *diag, Source *source) {
    Scanner scanner = {.diag = diag, .source = source};
    if (source->too_large) {
        finding_help(scanner_report(&scanner, &RULE_LIMIT, 0, 0, "the file is larger than the limit of %d MiB",
                                    LIMIT_FILE_BYTES >> 20),
                     "check that this is the right file; a config is a few kilobytes");
        return NULL;
    }
    scan_encoding(&scanner);
    JsonNode *root = new_node(&scanner, NULL);
    if (!scanner.stopped)
        scan_document(&scanner, root);
    return scanner.stopped ? NULL : root;
}
