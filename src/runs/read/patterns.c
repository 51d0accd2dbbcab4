#include "runs/read/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/utf8.h"

/* Compiling and matching with PCRE2. */

/* Work is counted in bytes that the match moves over, plus STEP_WORK for each item of the pattern that it tries. The
 * limit lets a pattern try a dozen items at each byte of the longest line, and takes about half a second to reach. */
enum { WORK_PER_LINE = 200 * 1000 * 1000, STEP_WORK = 16, HEAP_LIMIT_KIB = 64 * 1024, SHORTEST_KEYWORD = 4 };

typedef struct CompiledPattern {
    pcre2_code *code;
    bool has_keywords;
    const char *matched, *gave_up; /* messages */
} CompiledPattern;

struct MatchState {
    Arena *arena;
    pcre2_match_data *data;
    pcre2_match_context *context;
    size_t work, position;
};

/* PCRE2's own match limit starts anew at each byte of the line, so it alone would not bound the work on a long one. */
static int count_work(pcre2_callout_block *block, void *data) {
    MatchState *state = data;
    const size_t now = block->current_position, before = state->position;
    state->work += STEP_WORK + (now > before ? now - before : before - now);
    state->position = now;
    return state->work > WORK_PER_LINE ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void free_code(void *code) {
    pcre2_code_free(code);
}

static void free_state(void *state) {
    pcre2_match_data_free(((MatchState *)state)->data);
    pcre2_match_context_free(((MatchState *)state)->context);
}

MatchState *match_state_new(Arena *arena) {
    MatchState *state = arena_alloc(arena, sizeof *state);
    *arena_defer(arena, free_state) = state;
    *state = (MatchState){arena, pcre2_match_data_create(1, NULL), .context = pcre2_match_context_create(NULL)};
    if (!state->data || !state->context)
        arena_exhausted(arena);
    pcre2_set_callout(state->context, count_work, state);
    pcre2_set_heap_limit(state->context, HEAP_LIMIT_KIB);
    return state;
}

/* The last character of the escape, class or counted repeat that starts at `at`; for any other, `at` itself. */
static const char *end_of_item(const char *at) {
    const char *end = at;
    if (*at == '[') {
        end += 1 + (at[1] == '^');
        for (end += *end == ']'; *end && *end != ']'; end++)
            end += *end == '\\' && end[1];
    } else if (*at == '{') {
        end += 1 + strspn(at + 1, DIGITS ",");
        return *end == '}' ? end : at;
    } else if (*at == '\\') {
        end++;
    }
    return *end ? end : end - 1;
}

/* Rewrites Python's \UXXXXXXXX. A character below U+10000 stays an escape, as it could mean something in a pattern. */
static void add_long_escape(Text *text, const char *escape) {
    const uint32_t code = (uint32_t)strtoul(arena_copy(text->arena, escape + 2, 8), NULL, 16);
    char character[4];
    if (code <= UINT16_MAX)
        text_printf(text, "\\u%04x", code);
    else
        text_add_bytes(text, character, utf8_encode(code, character));
}

/* PCRE2 would take Python's "\U000000e9" for text, and before 10.43 the repeat "{,3}" too. Since then it would take the
 * text "{1, 2}" for a repeat. */
static const char *in_pcre2_syntax(Arena *arena, const char *expression) {
    Text text = text_new(arena);
    const char *after_set = expression;
    for (const char *at = expression, *end; *at; at = end + 1) {
        if (*at == '[' && at >= after_set)
            after_set = end_of_item(at) + 1;
        end = *at == '\\' || at >= after_set ? end_of_item(at) : at;
        if (str_starts(at, "\\U") && strspn(at + 2, DIGITS "abcdefABCDEF") >= 8) {
            add_long_escape(&text, at);
            end += 8;
            continue;
        }
        text_add(&text, *at == '{' && end == at && is_one_of(at[1], DIGITS ", \t") ? "\\" : "");
        text_add_char(&text, *at);
        text_add(&text, *at == '{' && end > at && at[1] == ',' ? "0" : "");
        text_add_bytes(&text, at + 1, (size_t)(end - at));
    }
    return text_string(&text);
}

/* Adds the longest literal of each alternative. It adds nothing unless each has one that every match must hold. */
static bool add_keywords(Arena *arena, const char *expression, KeywordList *keywords, Keyword like) {
    const size_t count_before = keywords->count;
    Text run = text_new(arena);
    const char *longest = "";
    int depth = 0;
    bool sure = true;
    for (const char *at = expression, *end; sure; at = end + 1) {
        end = *at ? end_of_item(at) : at;
        const bool is_escape = *at == '\\' && end > at, is_optional = *at && is_one_of(end[1], "?*{");
        const bool is_literal = is_escape ? !is_alphanumeric(*end) : *at && !is_one_of(*at, "()[{}|.*+?^$");
        /* After these, what follows does not stand for itself. */
        sure = !(is_escape && is_alphanumeric(*end) && !is_one_of(*end, "dDsSwWbBAZnrt")) &&
               !(str_starts(at, "(?") && memchr(at, 'x', 2 + strspn(at + 2, LOWER_CASE "-")));
        if (is_literal && depth == 0 && !is_optional && (unsigned char)*end < 0x80) {
            text_add_char(&run, *end);
            continue;
        }
        longest = run.size > strlen(longest) ? arena_string(arena, text_string(&run)) : longest;
        run.size = 0;
        depth += (*at == '(') - (*at == ')');
        if (*at && (*at != '|' || depth > 0))
            continue;
        sure = strlen(longest) >= SHORTEST_KEYWORD;
        keywords_add(arena, keywords, STRINGS(longest), like);
        longest = "";
        if (!*at)
            break;
    }
    keywords->count = sure ? keywords->count : count_before;
    return sure;
}

/* Sets `fault` to PCRE2's reason where it returns NULL. */
static pcre2_code *compile(Arena *arena, const char *expression, const char **fault) {
    const uint32_t options = PCRE2_CASELESS | PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_ALT_BSUX |
                             PCRE2_AUTO_CALLOUT | PCRE2_NEVER_BACKSLASH_C;
    expression = in_pcre2_syntax(arena, expression);
    int error;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, options, &error, &offset, NULL);
    if (code)
        return code;
    if (error == PCRE2_ERROR_HEAP_FAILED)
        arena_exhausted(arena);
    PCRE2_UCHAR why[256];
    pcre2_get_error_message(error, why, sizeof why);
    *fault = arena_string(arena, (const char *)why);
    return NULL;
}

PatternMatcher patterns_compile(Arena *arena, PatternList list, KeywordList *keywords, int purpose) {
    PatternMatcher matcher = {0};
    for (const Pattern *pattern = list.items; pattern && pattern < list.items + list.count; pattern++) {
        const char *name = quoted(arena, pattern->name), *fault = NULL;
        void **slot = arena_defer(arena, free_code);
        CompiledPattern compiled = {.code = compile(arena, pattern->expression, &fault)};
        *slot = compiled.code;
        if (fault && !matcher.fault)
            matcher.fault = arena_format(
                arena, "the error pattern %s does not compile, so the logs cannot be searched for it: %s", name, fault);
        if (!compiled.code)
            continue;
        (void)pcre2_jit_compile(compiled.code, PCRE2_JIT_COMPLETE); /* without it, matching is only slower */
        compiled.has_keywords = add_keywords(arena, pattern->expression, keywords,
                                             (Keyword){.any_case = true, .purpose = purpose, .index = matcher.count});
        compiled.matched = arena_format(arena, "the log matches the error pattern %s, which is %s", name,
                                        quoted(arena, pattern->expression));
        compiled.gave_up =
            arena_format(arena, "the error pattern %s runs into its match limit on this line; make it simpler", name);
        matcher.needs_every_line |= !compiled.has_keywords;
        ARENA_PUSH(arena, matcher.items, matcher.count, compiled);
    }
    return matcher;
}

static int match(MatchState *state, const pcre2_code *code, const Line *line, uint32_t options) {
    state->work = state->position = 0;
    const int result = pcre2_match(code, (PCRE2_SPTR)line->text, line->length, 0, options, state->data, state->context);
    if (result == PCRE2_ERROR_NOMEMORY)
        arena_exhausted(state->arena);
    return result == PCRE2_ERROR_JIT_STACKLIMIT ? match(state, code, line, PCRE2_NO_JIT) : result;
}

bool regex_misses(Arena *arena, const char *pattern, const char *text) {
    const char *fault;
    void **slot = arena_defer(arena, free_code);
    const pcre2_code *code = *slot = compile(arena, pattern, &fault);
    return code &&
           match(match_state_new(arena), code, &(Line){.text = text, .length = strlen(text)}, 0) == PCRE2_ERROR_NOMATCH;
}

static bool holds_keyword_of(const Line *line, int purpose, size_t pattern) {
    for (size_t i = 0; i < line->keyword_count; i++) {
        if (line->keywords[i]->purpose == purpose && line->keywords[i]->index == pattern)
            return true;
    }
    return false;
}

const char *patterns_match(const PatternMatcher *matcher, MatchState *state, const Line *line, int purpose,
                           bool *gave_up) {
    for (size_t i = 0; i < matcher->count; i++) {
        const CompiledPattern *pattern = &matcher->items[i];
        if (pattern->has_keywords && !holds_keyword_of(line, purpose, i))
            continue;
        const int result = match(state, pattern->code, line, 0);
        *gave_up = result < 0 && result != PCRE2_ERROR_NOMATCH;
        if (result != PCRE2_ERROR_NOMATCH)
            return *gave_up ? pattern->gave_up : pattern->matched;
    }
    return NULL;
}

/* Checking the syntax as Python's re does. PCRE2 cannot stand in for it, as each takes patterns that the other refuses.
 */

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
    const size_t length = alphanumeric_length(regex->at, " _-:,;=/'");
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
    RegexVerdict verdict = {.fault = regex.fault == &NOT_FOLLOWED ? NULL : regex.fault,
                            .matches_empty = !regex.fault && whole.matches_empty,
                            .misread = regex.misread,
                            .anchors_to_text = regex.anchors_to_text};
    /* PCRE2 is sure to compile a plain pattern, so `validate` saves the time of asking it. */
    const bool is_plain = !regex.fault && !regex.unusual && regex.at - pattern <= MAX_PLAIN_LENGTH;
    if (!verdict.fault && !is_plain)
        pcre2_code_free(compile(arena, pattern, &verdict.pcre2_fault));
    return verdict;
}
