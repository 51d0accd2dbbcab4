#include "runs/read/python_regex.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/str.h"
#include "base/utf8.h"

#define ESCAPE(mark) "for the character itself, write \\\\" mark " in JSON"
#define OCTAL "01234567"

static const RegexFault OPEN_GROUP = {"a ( is never closed", "close it; " ESCAPE("(")};
static const RegexFault STRAY_CLOSE = {"a ) closes nothing", "delete it; " ESCAPE(")")};
static const RegexFault OPEN_SET = {"a [ is never closed", "close it; " ESCAPE("[")};
static const RegexFault BARE_REPEAT = {"a *, + or ? has nothing to repeat",
                                       "for any text write .* instead; " ESCAPE("*")};
static const RegexFault BAD_ESCAPE = {"a backslash starts no known escape", "delete it; " ESCAPE("\\\\")};
static const RegexFault BAD_RANGE = {"a range in [...] does not go from a character to a later one",
                                     "swap its ends, or put the - last"};
static const RegexFault BAD_COUNTS = {"a {least,most} has its larger number first", "swap the numbers"};
static const RegexFault BAD_REFERENCE = {"a reference names no group that ends before it",
                                         "add the group; " ESCAPE("\\\\")};
static const RegexFault BAD_GROUP = {"a (? starts no group that Python knows",
                                     "write a named group as (?P<name>...), each name once"};
static const RegexFault LATE_FLAGS = {"a flag such as (?i) is not at the start", "move it there, or write (?i:...)"};
static const RegexFault LOOSE_LOOK_BEHIND = {"a look-behind has no fixed width",
                                             "take *, + and ? out of it, and give its alternatives one length"};
static const RegexFault NOT_FOLLOWED = {"", ""}; /* stops the check without a fault */

static const RegexFault POSIX_CLASS = {
    "Python reads a class such as [:digit:] as a list of characters, and gate does not",
    "write \\\\d, \\\\s, \\\\w or a range such as [a-z]; " ESCAPE("[")};
static const RegexFault VERTICAL_TAB = {"Python reads \\v as a vertical tab, and gate as any vertical space",
                                        "write \\\\x0b"};
static const RegexFault ESCAPE_IN_COMMENT = {"gate ends a (?#...) at its first ), even after a backslash",
                                             "take the ) out of the comment"};
static const RegexFault SPANS_LINES = {"CVS lets this pattern span lines, but gate matches a line at a time",
                                       "match a text that is on one line"};
static const RegexFault UNSEEN_CHARACTER = {
    "gate matches a line at a time, without its end and its colour codes, so it would miss this error",
    "match a text that is on one line; for a line's start write (?m)^"};

/* Beyond these sizes, PCRE2 may find a pattern too large. */
enum { MAX_PLAIN_LENGTH = 1000, MAX_PLAIN_COUNT = 65535 };

enum { MAX_DEPTH = 100, MAX_REFERABLE = 99, CLASS = -1, UNKNOWN_CHARACTER = -2, UNBOUNDED = INT32_MAX };

/* What a part of the pattern can match; `least` and `most` count characters. */
typedef struct {
    int64_t least, most;
    bool matches_empty;
    bool repeatable;
    bool needs_unseen; /* each match holds a character that `gate` takes out of a line */
} RegexPart;

static const RegexPart CHARACTER = {1, 1, .repeatable = true}, ANCHOR = {0}, NOTHING = {.matches_empty = true};

typedef struct {
    Arena *arena;
    const char *at;
    const char *start; /* past the flags and comments that the pattern starts with */
    const RegexFault *fault, *misread;
    bool multiline, anchors_to_text, unusual;
    size_t depth, groups, references;
    bool closed[MAX_REFERABLE + 1];
    Map names;
} Regex;

static RegexPart read_alternatives(Regex *regex);

static RegexPart fail(Regex *regex, const RegexFault *fault) {
    regex->fault = regex->fault ? regex->fault : fault;
    regex->at = "";
    return ANCHOR;
}

static void note_misread(Regex *regex, const RegexFault *difference) {
    regex->misread = regex->misread ? regex->misread : difference;
}

static RegexPart character(long code) {
    RegexPart part = CHARACTER;
    part.needs_unseen = code == '\n' || code == '\r' || code == '\033' || code == '\0';
    return part;
}

static bool take(Regex *regex, const char *text) {
    const bool there = str_starts(regex->at, text);
    regex->at += there ? strlen(text) : 0;
    return there;
}

static int64_t bounded(int64_t width) {
    return width < UNBOUNDED ? width : UNBOUNDED;
}

static long read_code(Regex *regex, int base, size_t least, size_t most) {
    char digits[9] = "";
    size_t count = 0;
    while (count < most && is_one_of(*regex->at, base == 8 ? OCTAL : DIGITS "abcdefABCDEF"))
        digits[count++] = *regex->at++;
    const long code = strtol(digits, NULL, base);
    if (count < least || code > (base == 8 ? 0377 : 0x10FFFF))
        fail(regex, &BAD_ESCAPE);
    return code;
}

static long read_literal(Regex *regex) {
    const unsigned char lead = (unsigned char)*regex->at++;
    long code = lead < 0x80 ? lead : lead & (lead < 0xE0 ? 0x1F : lead < 0xF0 ? 0x0F : 0x07);
    for (int i = 0; i < 3 && lead >= 0x80 && utf8_continues(*regex->at); i++)
        code = code << 6 | (*regex->at++ & 0x3F);
    return code;
}

/* Returns the code point of a character that may be escaped, or CLASS for \d and the like. */
static long read_character(Regex *regex) {
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    if (!take(regex, "\\") || (*regex->at && !is_alphanumeric(*regex->at)))
        return read_literal(regex);
    regex->unusual |= is_one_of(*regex->at, DIGITS "NuU");
    if (*regex->at == 'v')
        note_misread(regex, &VERTICAL_TAB);
    if (is_one_of(*regex->at, OCTAL))
        return read_code(regex, 8, 1, 3);
    if (str_starts(regex->at, "N{") && strchr(regex->at, '}')) {
        regex->at = strchr(regex->at, '}') + 1;
        return UNKNOWN_CHARACTER;
    }
    const char mark = *regex->at;
    regex->at += mark != '\0';
    const size_t digits = mark == 'x' ? 2 : mark == 'u' ? 4 : 8;
    if (is_one_of(mark, "xuU"))
        return read_code(regex, 16, digits, digits);
    if (is_one_of(mark, letters))
        return controls[strchr(letters, mark) - letters];
    if (!is_one_of(mark, "dDsSwW"))
        fail(regex, &BAD_ESCAPE);
    return CLASS;
}

static bool is_posix_class(const char *text) {
    return str_starts(text, "[:") && str_starts(text + 2 + strspn(text + 2, LOWER_CASE "^<>"), ":]");
}

/* PCRE2 also gives a meaning to [.a.] and [=a=]. */
static long read_in_set(Regex *regex) {
    regex->unusual |= *regex->at == '[';
    if (is_posix_class(regex->at))
        note_misread(regex, &POSIX_CLASS);
    return read_character(regex);
}

static RegexPart read_set(Regex *regex) {
    regex->unusual |= is_one_of(*regex->at, ":.=");
    if (is_posix_class(regex->at - 1))
        note_misread(regex, &POSIX_CLASS);
    take(regex, "^");
    for (bool first = true; first || !take(regex, "]"); first = false) {
        if (!*regex->at)
            return fail(regex, &OPEN_SET);
        const long low = read_in_set(regex);
        if (regex->at[0] != '-' || !regex->at[1] || regex->at[1] == ']')
            continue;
        regex->at++;
        const long high = read_in_set(regex);
        if (low == CLASS || high == CLASS || (high >= 0 && high < low))
            return fail(regex, &BAD_RANGE);
    }
    return CHARACTER;
}

static RegexPart refer(Regex *regex, bool exists) {
    regex->references++;
    regex->unusual = true;
    return exists ? (RegexPart){0, UNBOUNDED, .repeatable = true} : fail(regex, &BAD_REFERENCE);
}

/* Three octal digits are a character, and one or two digits a group's number. */
static RegexPart read_escape(Regex *regex) {
    const char *text = regex->at + 1;
    if (is_one_of(text[0], "AbBZz")) {
        regex->anchors_to_text |= !is_one_of(text[0], "bB");
        regex->at += 2;
        return ANCHOR;
    }
    if (!is_digit(text[0]) || text[0] == '0' || strspn(text, OCTAL) >= 3)
        return character(read_character(regex));
    const bool two = is_digit(text[1]);
    regex->at += two ? 3 : 2;
    return refer(regex, regex->closed[two ? (text[0] - '0') * 10 + text[1] - '0' : text[0] - '0']);
}

/* `number` is 0 for a group that captures nothing. */
static RegexPart read_body(Regex *regex, size_t number) {
    if (++regex->depth > MAX_DEPTH)
        return fail(regex, &NOT_FOLLOWED);
    RegexPart body = read_alternatives(regex);
    regex->depth--;
    if (number <= MAX_REFERABLE)
        regex->closed[number] = true;
    body.repeatable = true;
    return take(regex, ")") ? body : fail(regex, &OPEN_GROUP);
}

static RegexPart read_look(Regex *regex, bool behind) {
    const size_t references = regex->references;
    const RegexPart body = read_body(regex, 0);
    if (behind && body.least != body.most && regex->references == references)
        return fail(regex, &LOOSE_LOOK_BEHIND);
    return (RegexPart){.repeatable = true};
}

static RegexPart read_named(Regex *regex, bool defines) {
    const char *name = regex->at;
    while (is_alphanumeric(*regex->at) || *regex->at == '_' || (*regex->at & 0x80))
        regex->at++;
    const int size = (int)(regex->at - name);
    if (!size || is_digit(name[0]) || !take(regex, defines ? ">" : ")"))
        return fail(regex, &BAD_GROUP);
    void **known = map_slot(regex->arena, &regex->names, arena_format(regex->arena, "%.*s", size, name));
    if (!defines)
        return refer(regex, *known);
    if (*known)
        return fail(regex, &BAD_GROUP);
    *known = regex;
    return read_body(regex, ++regex->groups);
}

static RegexPart read_flags(Regex *regex) {
    const char *flags = regex->at;
    const size_t on = strspn(flags, "aimsutx"), off = flags[on] == '-' ? strspn(flags + on + 1, "imsx") : 0;
    regex->at += on + (off ? off + 1 : 0);
    const bool global = on && !off && take(regex, ")");
    if (global && flags - 2 != regex->start)
        return fail(regex, &LATE_FLAGS);
    regex->multiline |= memchr(flags, 'm', on) != NULL;
    if (memchr(flags, 's', on) && strchr(regex->at, '.'))
        note_misread(regex, &SPANS_LINES);
    if (memchr(flags, 'x', on))
        return fail(regex, &NOT_FOLLOWED);
    if (!global)
        return take(regex, ":") ? read_body(regex, 0) : fail(regex, &BAD_GROUP);
    regex->start = regex->at;
    return NOTHING;
}

static RegexPart read_group(Regex *regex) {
    if (!take(regex, "?"))
        return read_body(regex, ++regex->groups);
    regex->unusual |= *regex->at != ':' && !str_starts(regex->at, "i)");
    if (take(regex, "=") || take(regex, "!"))
        return read_look(regex, false);
    if (take(regex, "<=") || take(regex, "<!"))
        return read_look(regex, true);
    if (take(regex, "P<") || take(regex, "P="))
        return read_named(regex, regex->at[-1] == '<');
    if (take(regex, ">")) {
        RegexPart atomic = read_body(regex, 0);
        atomic.matches_empty = false;
        return atomic;
    }
    return take(regex, "(") ? fail(regex, &NOT_FOLLOWED) : read_flags(regex);
}

static void skip_comments(Regex *regex) {
    const bool at_start = regex->at == regex->start;
    while (take(regex, "(?#")) {
        regex->unusual = true;
        while (*regex->at && *regex->at != ')') {
            if (str_starts(regex->at, "\\)"))
                note_misread(regex, &ESCAPE_IN_COMMENT);
            regex->at += regex->at[0] == '\\' && regex->at[1] ? 2 : 1;
        }
        if (!take(regex, ")"))
            fail(regex, &OPEN_GROUP);
    }
    regex->start = at_start ? regex->at : regex->start;
}

/* Returns false, and reads nothing, if no repeat comes next. A { that starts no count is a plain character. */
static bool read_repeat(Regex *regex, int64_t *least, int64_t *most) {
    const char *text = regex->at;
    if (is_one_of(*text, "*+?")) {
        *least = *text == '+';
        *most = *text == '?' ? 1 : UNBOUNDED;
        regex->at++;
        return true;
    }
    if (text[0] != '{' || text[1] == '}')
        return false;
    const char *comma = text + 1 + strspn(text + 1, DIGITS);
    const char *close = *comma == ',' ? comma + 1 + strspn(comma + 1, DIGITS) : comma;
    if (*close != '}')
        return false;
    *least = bounded(strtoll(text + 1, NULL, 10));
    *most = close == comma ? *least : close == comma + 1 ? UNBOUNDED : bounded(strtoll(comma + 1, NULL, 10));
    regex->at = close + 1;
    return true;
}

static RegexPart read_atom(Regex *regex) {
    int64_t least, most;
    if (read_repeat(regex, &least, &most))
        return fail(regex, &BARE_REPEAT);
    if (take(regex, "("))
        return read_group(regex);
    if (take(regex, "["))
        return read_set(regex);
    if (*regex->at == '\\')
        return read_escape(regex);
    const long code = read_literal(regex);
    const bool is_anchor = code == '^' || code == '$';
    regex->anchors_to_text |= is_anchor && !regex->multiline;
    return is_anchor ? ANCHOR : character(code);
}

/* Most patterns are plain text, which is passed over at once. Its last character is left, as a repeat may follow. */
static int64_t skip_plain_text(Regex *regex) {
    const size_t length = strspn(regex->at, ALPHANUMERIC " _-:,;=/'");
    const size_t skipped = length ? length - 1 : 0;
    regex->at += skipped;
    return (int64_t)skipped;
}

static RegexPart read_item(Regex *regex) {
    const bool is_group = *regex->at == '(';
    const bool is_any_character = str_starts(regex->at, "[\\s\\S]") || str_starts(regex->at, "(.|\\n)");
    const RegexPart atom = read_atom(regex);
    int64_t least, most;
    skip_comments(regex);
    if (!atom.repeatable || !read_repeat(regex, &least, &most))
        return atom;
    if (most < least)
        return fail(regex, &BAD_COUNTS);
    if (is_any_character)
        note_misread(regex, &SPANS_LINES);
    /* PCRE2 copies a group for each count. */
    regex->unusual |= regex->at[-1] == '}' && (is_group || least > MAX_PLAIN_COUNT || most > MAX_PLAIN_COUNT);
    regex->at += is_one_of(*regex->at, "?+"); /* lazy or possessive */
    return (RegexPart){bounded(atom.least * least), bounded(atom.most * most), atom.matches_empty || least == 0,
                       .needs_unseen = atom.needs_unseen && least > 0};
}

static RegexPart read_sequence(Regex *regex) {
    RegexPart sum = NOTHING;
    for (skip_comments(regex); *regex->at && !is_one_of(*regex->at, "|)"); skip_comments(regex)) {
        const int64_t plain = skip_plain_text(regex);
        const RegexPart item = read_item(regex);
        sum = (RegexPart){bounded(sum.least + plain + item.least), bounded(sum.most + plain + item.most),
                          sum.matches_empty && !plain && item.matches_empty,
                          .needs_unseen = sum.needs_unseen || item.needs_unseen};
    }
    if (sum.needs_unseen && regex->depth == 0)
        note_misread(regex, &UNSEEN_CHARACTER);
    return sum;
}

static RegexPart read_alternatives(Regex *regex) {
    RegexPart any = read_sequence(regex);
    while (take(regex, "|")) {
        const RegexPart next = read_sequence(regex);
        any.least = next.least < any.least ? next.least : any.least;
        any.most = next.most > any.most ? next.most : any.most;
        any.matches_empty |= next.matches_empty;
        any.needs_unseen &= next.needs_unseen;
    }
    return any;
}

RegexVerdict regex_check(Arena *arena, const char *pattern) {
    Regex regex = {.arena = arena, .at = pattern, .start = pattern};
    const RegexPart whole = read_alternatives(&regex);
    if (*regex.at)
        fail(&regex, &STRAY_CLOSE);
    return (RegexVerdict){.fault = regex.fault == &NOT_FOLLOWED ? NULL : regex.fault,
                          .matches_empty = !regex.fault && whole.matches_empty,
                          .misread = regex.misread,
                          .anchors_to_text = regex.anchors_to_text,
                          .is_plain = !regex.fault && !regex.unusual && regex.at - pattern <= MAX_PLAIN_LENGTH};
}
