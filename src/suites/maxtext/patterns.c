/* Error patterns that would fail a good run. This is no parser for Python's re: it finds the usual mistakes, and what
 * it reports is certain. */
#include "base/str.h"
#include "suites/maxtext/maxtext.h"

static const Rule RULE_ERROR_PATTERN = {
    .name = "error-pattern",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an error pattern that fails every run",
    .why = "CVS searches each log for the error_patterns with Python's re. One that does not compile fails the run, "
           "and so does one with an alternative that matches empty text. A \\b with one backslash is a warning: to "
           "JSON it is a backspace.",
    .wrong = "\"oom\": \"Out of memory|\"",
    .right = "\"oom\": \"Out of memory\"",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/utils/log_poller.py", ONLY_READ},
                 {"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ}},
};

typedef struct {
    const char *at;
    size_t depth;
    size_t needed;   /* the items that the outermost alternative cannot match without */
    bool repeatable; /* an item comes just before */
    bool matches_empty;
} Pattern;

typedef struct {
    const char *what, *help;
} SyntaxFault;

#define ESCAPE(mark) "for the character itself, write \\\\" mark " in JSON"

static const SyntaxFault OPEN_GROUP = {"a ( is never closed", "close it; " ESCAPE("(")};
static const SyntaxFault STRAY_CLOSE = {"a ) closes nothing", "delete it; " ESCAPE(")")};
static const SyntaxFault OPEN_SET = {"a [ is never closed", "close it; " ESCAPE("[")};
static const SyntaxFault BARE_REPEAT = {"a *, + or ? has nothing to repeat",
                                        "for any text write .* instead; " ESCAPE("*")};
static const SyntaxFault BAD_ESCAPE = {"a backslash starts no known escape", "delete it; " ESCAPE("\\\\")};

/* Comments and verbose mode give every character another meaning. */
static bool may_have_comments(const char *text) {
    for (const char *group = text; (group = strstr(group, "(?")); group += 2) {
        if (is_one_of(group[2 + strspn(group + 2, "aiLmsu-")], "x#"))
            return true;
    }
    return false;
}

static void count_item(Pattern *pattern) {
    pattern->needed += pattern->depth == 0;
    pattern->repeatable = true;
}

static void end_alternative(Pattern *pattern) {
    pattern->repeatable = false;
    if (pattern->depth > 0)
        return;
    pattern->matches_empty |= pattern->needed == 0;
    pattern->needed = 0;
}

static const SyntaxFault *read_escape(Pattern *pattern) {
    const char next = *pattern->at;
    if (!next || (is_letter(next) && !is_one_of(next, "AbBdDsSwWzZafnrtvxuUN")))
        return &BAD_ESCAPE;
    pattern->at++;
    return NULL;
}

static const SyntaxFault *read_set(Pattern *pattern) {
    pattern->at += *pattern->at == '^';
    pattern->at += *pattern->at == ']';
    const SyntaxFault *fault = NULL;
    while (!fault && *pattern->at && *pattern->at != ']')
        fault = *pattern->at++ == '\\' ? read_escape(pattern) : NULL;
    if (fault || !*pattern->at)
        return fault ? fault : &OPEN_SET;
    pattern->at++;
    return NULL;
}

static const SyntaxFault *read_repeat(Pattern *pattern, char mark) {
    if (!pattern->repeatable)
        return &BARE_REPEAT;
    pattern->needed -= pattern->depth == 0 && mark != '+';
    pattern->at += is_one_of(*pattern->at, "?+"); /* lazy or possessive */
    pattern->repeatable = false;
    return NULL;
}

static const SyntaxFault *read_token(Pattern *pattern) {
    const char mark = *pattern->at++;
    if (is_one_of(mark, "*+?"))
        return read_repeat(pattern, mark);
    if (mark == ')' && pattern->depth == 0)
        return &STRAY_CLOSE;
    if (mark == '|') {
        end_alternative(pattern);
    } else if (mark == '(') {
        pattern->at += *pattern->at == '?';
        pattern->depth++;
        pattern->repeatable = false;
    } else {
        pattern->depth -= mark == ')';
        count_item(pattern);
    }
    return mark == '\\' ? read_escape(pattern) : mark == '[' ? read_set(pattern) : NULL;
}

static const SyntaxFault *read_pattern(Pattern *pattern) {
    while (*pattern->at) {
        const SyntaxFault *fault = read_token(pattern);
        if (fault)
            return fault;
    }
    end_alternative(pattern);
    return pattern->depth > 0 ? &OPEN_GROUP : NULL;
}

static void check_pattern(const Config *config, const Value *value) {
    Pattern pattern = {.at = value->text};
    const SyntaxFault *fault = read_pattern(&pattern);
    if (fault)
        finding_help(config_error(config, &RULE_ERROR_PATTERN, value,
                                  "in this regular expression %s; CVS would fail every run", fault->what),
                     "%s", fault->help);
    else if (pattern.matches_empty)
        finding_help(config_error(config, &RULE_ERROR_PATTERN, value,
                                  "this pattern matches empty text, and so any log; CVS would fail every run"),
                     "delete a stray |, and give each alternative some text that must be there");
    else if (strchr(value->text, '\b'))
        finding_help(config_warning(config, &RULE_ERROR_PATTERN, value,
                                    "to JSON, \\b is a backspace, so the pattern would miss the error"),
                     "for a word's edge, write \\\\b");
}

static void check_error_patterns(const Config *config) {
    /* CVS passes over an empty pattern. */
    VALUE_EACH (value, maxtext_fields(config)->error_patterns) {
        if (usable(value) && value->text[0] && !may_have_comments(value->text))
            check_pattern(config, value);
    }
}

const Check CHECK_ERROR_PATTERNS = {.of_config = check_error_patterns, .rules = {&RULE_ERROR_PATTERN}};
