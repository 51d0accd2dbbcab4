#include "suites/maxtext/log_errors.h"

#include "base/quote.h"
#include "base/str.h"
#include "results/plain_pattern.h"
#include "suites/maxtext/maxtext.h"

#define ALWAYS                                                                                                         \
    "Traceback (most recent call last):", "ImportError:", "ModuleNotFoundError:", "Fatal Python error:",               \
        "Terminating process because the JAX distributed service detected fatal errors"

static const char *const WITH_PATTERNS[] = {ALWAYS, NULL};

const char *const MAXTEXT_ERROR_TEXTS[] = {ALWAYS,
                                           "NCCL ERROR",
                                           "NCCL timeout",
                                           "local work queue catastrophic error",
                                           "HW Exception by GPU",
                                           "GPU Hang",
                                           "Uncorrectable error",
                                           "GPU Reset",
                                           "AssertionError",
                                           "ValueError:",
                                           "JaxStackTrace",
                                           "During handling of the above exception",
                                           "triggered the following exception",
                                           "FAILED_PRECONDITION: No visible GPU devices",
                                           "failed call to hipInit: HIP_ERROR_NoDevice",
                                           "librocm reported version is: NOT_FOUND",
                                           "CoordinationServiceError",
                                           "tensorflow.BarrierError",
                                           "RESOURCE_EXHAUSTED: Out of memory",
                                           "failed: RESOURCE_EXHAUSTED",
                                           "Segmentation fault",
                                           "SIGSEGV",
                                           "signal 11",
                                           "core dumped",
                                           NULL};

/* The severity and the month. */
const char *const FATAL_LINE_KEYWORDS[] = {"F01", "F02", "F03", "F04", "F05", "F06", "F07",
                                           "F08", "F09", "F10", "F11", "F12", NULL};

typedef struct {
    PlainPattern pattern;
    const char *message;
} NamedPattern;

typedef struct {
    NamedPattern *items;
    size_t count;
} Patterns;

/* As in "F0914 10:12:57.9". */
static bool has_fatal_head(const char *text) {
    static const char shape[] = "0000 00:00:00.0";
    for (const char *at = text; (at = strpbrk(at, "Ff")); at++) {
        size_t same = 0;
        while (shape[same] && (shape[same] == '0' ? is_digit(at[same + 1]) : at[same + 1] == shape[same]))
            same++;
        if (!shape[same] && (at == text || (!is_alphanumeric(at[-1]) && at[-1] != '_')))
            return true;
    }
    return false;
}

const char *maxtext_match_error(const void *data, const Line *line) {
    const Patterns *patterns = data;
    for (size_t i = 0; patterns && i < patterns->count; i++) {
        if (plain_pattern_matches(&patterns->items[i].pattern, line->text))
            return patterns->items[i].message;
    }
    return has_fatal_head(line->text) ? "the log has a line of fatal severity" : NULL;
}

/* As JSON, since a name that starts with "_" is no comment to CVS here. NULL if there are none. */
static const JsonNode *written_patterns(const Config *config) {
    const JsonNode *node = maxtext_fields(config)->error_patterns->node;
    return json_is(node, CVSCONF_OBJECT) && node->child ? node : NULL;
}

static bool is_applied(const JsonNode *pattern) {
    return json_is(pattern, CVSCONF_STRING) && pattern->key && pattern->text[0];
}

void maxtext_apply_patterns(Arena *arena, const Config *config, LogGrammar *grammar) {
    const JsonNode *written = written_patterns(config);
    Patterns *patterns = arena_alloc(arena, sizeof *patterns);
    const char **keywords = NULL;
    size_t count = 0;
    JSON_EACH (value, written) {
        const PlainPattern pattern = is_applied(value) ? plain_pattern_read(arena, value->text) : (PlainPattern){0};
        if (!pattern.count)
            continue;
        const NamedPattern named = {pattern, arena_format(arena, "the log matches the error pattern %s, which is %s",
                                                          quoted(arena, value->key), quoted(arena, value->text))};
        ARENA_PUSH(arena, patterns->items, patterns->count, named);
        for (size_t i = 0; i < pattern.count; i++)
            ARENA_PUSH(arena, keywords, count, pattern.alternatives[i].keyword);
    }
    for (size_t i = 0; i < COUNT_OF(FATAL_LINE_KEYWORDS); i++)
        ARENA_PUSH(arena, keywords, count, FATAL_LINE_KEYWORDS[i]);
    grammar->error_texts.texts = written ? WITH_PATTERNS : MAXTEXT_ERROR_TEXTS;
    grammar->error_matcher.keywords.texts = keywords;
    grammar->error_matcher.data = patterns;
}

void maxtext_warn_of_patterns(Arena *arena, const Config *config, Text *notices) {
    JSON_EACH (value, written_patterns(config)) {
        if (is_applied(value) && !plain_pattern_read(arena, value->text).count)
            text_line(notices,
                      "cvsconf: warning: the error pattern %s is not applied, though CVS would apply it; cvsconf "
                      "matches only plain text, \".\" and \"|\"",
                      quoted(arena, value->key));
    }
}
