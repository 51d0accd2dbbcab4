/* Error patterns that would fail a good run, or that CVS and `gate` would not read alike. */
#include "runs/read/patterns.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "suites/maxtext/regex.h"

static const Rule RULE_ERROR_PATTERN = {
    .name = "error-pattern",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING | AS_NOTE,
    .summary = "an error pattern that fails every run, or is misread",
    .why = "CVS searches each log for the error_patterns with Python's re. One that does not compile fails the run, "
           "and so does one with an alternative that matches empty text. A \\b with one backslash is a warning: to "
           "JSON it is a backspace. So is a pattern that gate, which uses PCRE2 on one line at a time, cannot compile "
           "or would read in another way.",
    .wrong = "\"oom\": \"Out of memory|\"",
    .right = "\"oom\": \"Out of memory\"",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/utils/log_poller.py", ONLY_READ},
                 {"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ}},
};

/* Python takes the pattern. */
static void check_for_gate(const Config *config, const Value *value, const RegexVerdict *pattern) {
    const char *fault =
        pattern->is_plain || pattern->misread ? NULL : pattern_compile_fault(config->arena, value->text);
    if (pattern->misread)
        finding_help(config_warning(config, &RULE_ERROR_PATTERN, value, "%s", pattern->misread->what), "%s",
                     pattern->misread->help);
    else if (fault)
        finding_help(finding_note(config_warning(config, &RULE_ERROR_PATTERN, value,
                                                 "gate cannot compile this pattern, and would fail every cell"),
                                  "PCRE2 says: %s", fault),
                     "write it in a form that both Python's re and PCRE2 take");
    else if (pattern->anchors_to_text)
        finding_help(
            config_note(config, &RULE_ERROR_PATTERN, value,
                        "gate anchors this pattern to each line, but CVS only to the ends of all that it reads "
                        "at once, so CVS may miss the error"),
            "start the pattern with (?m), and use ^ and $");
}

static void check_pattern(const Config *config, const Value *value) {
    const RegexVerdict pattern = regex_check(config->arena, value->text);
    const RegexFault *fault = pattern.fault;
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
    else
        check_for_gate(config, value, &pattern);
}

static void check_error_patterns(const Config *config) {
    /* CVS passes over an empty pattern. */
    VALUE_EACH (value, maxtext_fields(config)->error_patterns) {
        if (usable(value) && value->text[0])
            check_pattern(config, value);
    }
}

const Check CHECK_ERROR_PATTERNS = {.of_config = check_error_patterns, .rules = {&RULE_ERROR_PATTERN}};
