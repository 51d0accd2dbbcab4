#include "runs/read/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/utf8.h"

/* Work is counted in bytes that the match moves over, plus STEP_WORK for each item of the pattern that it tries. The
 * limit lets a pattern try a dozen items at each byte of the longest line, and takes about half a second to reach. */
enum { WORK_PER_LINE = 200 * 1000 * 1000, STEP_WORK = 16, HEAP_LIMIT_KIB = 64 * 1024, SHORTEST_KEYWORD = 4 };

typedef struct CompiledPattern {
    pcre2_code *code;
    bool has_keywords;
    const char *matched, *gave_up; /* messages */
} CompiledPattern;

typedef struct MatchState {
    Arena *arena;
    pcre2_match_data *data;
    pcre2_match_context *context;
    size_t work, position;
} MatchState;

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

static MatchState *match_state_new(Arena *arena) {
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

const char *pattern_compile_fault(Arena *arena, const char *expression) {
    const char *fault = NULL;
    pcre2_code_free(compile(arena, expression, &fault));
    return fault;
}

PatternMatcher patterns_compile(Arena *arena, PatternList list, KeywordList *keywords, int purpose) {
    PatternMatcher matcher = {.state = list.count ? match_state_new(arena) : NULL};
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

static bool holds_keyword_of(const Line *line, int purpose, size_t pattern) {
    for (size_t i = 0; i < line->keyword_count; i++) {
        if (line->keywords[i]->purpose == purpose && line->keywords[i]->index == pattern)
            return true;
    }
    return false;
}

const char *patterns_match(const PatternMatcher *matcher, const Line *line, int purpose, bool *gave_up) {
    for (size_t i = 0; i < matcher->count; i++) {
        const CompiledPattern *pattern = &matcher->items[i];
        if (pattern->has_keywords && !holds_keyword_of(line, purpose, i))
            continue;
        const int result = match(matcher->state, pattern->code, line, 0);
        *gave_up = result < 0 && result != PCRE2_ERROR_NOMATCH;
        if (result != PCRE2_ERROR_NOMATCH)
            return *gave_up ? pattern->gave_up : pattern->matched;
    }
    return NULL;
}
