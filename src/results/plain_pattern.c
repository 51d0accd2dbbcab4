#include "results/plain_pattern.h"

#include "base/str.h"
#include "base/utf8.h"

static const char *longest_literal(const char *text, size_t length) {
    const char *longest = text;
    for (size_t at = 0, most = 0, size; at < length; at += size + 1) {
        size = strlen(text + at);
        longest = size > most ? text + at : longest;
        most = size > most ? size : most;
    }
    return longest;
}

PlainPattern plain_pattern_read(Arena *arena, const char *expression) {
    PlainPattern pattern = {0};
    char *start = arena_alloc(arena, strlen(expression) + 1), *out = start;
    for (const char *at = expression;; at++) {
        if (*at == '|' || *at == '\0') {
            const size_t length = (size_t)(out - start);
            const Alternative alternative = {start, length, longest_literal(start, length)};
            ARENA_PUSH(arena, pattern.alternatives, pattern.count, alternative);
            if (*at == '\0')
                return pattern;
            start = ++out;
        } else if (*at == '\\' && at[1] && !is_alphanumeric(at[1])) {
            *out++ = *++at;
        } else if (is_one_of(*at, "\\()[]{}*+?^$")) {
            return (PlainPattern){0};
        } else {
            *out++ = (char)(*at == '.' ? '\0' : to_lower(*at));
        }
    }
}

static bool matches_at(const Alternative *alternative, const char *at) {
    for (size_t i = 0; i < alternative->length; i++) {
        const char wanted = alternative->text[i];
        if (*at == '\0' || (wanted ? to_lower(*at) != wanted : utf8_continues(*at)))
            return false;
        at++;
        while (!wanted && utf8_continues(*at))
            at++;
    }
    return true;
}

/* The next place where the alternative's first character stands, or NULL. */
static const char *next_start(const Alternative *alternative, const char *at) {
    const char first = alternative->text[0];
    const char cases[] = {first, (char)(is_letter(first) ? first & ~0x20 : '\0'), '\0'};
    return first ? strpbrk(at, cases) : *at ? at : NULL;
}

bool plain_pattern_matches(const PlainPattern *pattern, const char *line) {
    for (size_t i = 0; i < pattern->count; i++) {
        const Alternative *alternative = &pattern->alternatives[i];
        for (const char *at = line; (at = next_start(alternative, at)); at++) {
            if (matches_at(alternative, at))
                return true;
        }
    }
    return false;
}
