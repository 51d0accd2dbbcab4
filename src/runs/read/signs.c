#include "runs/read/signs.h"

#include "base/map.h"
#include "base/str.h"

#define TRACEBACK "Traceback (most recent call last)"

enum { LONGEST_TRACEBACK = 5000 };

/* A keyword's index is its kind, with the number of its pair from 1 above that. */
enum { INDEX_TRACEBACK = TEXT_KIND_COUNT, INDEX_CHAIN, PAIR_SHIFT = 8, KIND_MASK = (1 << PAIR_SHIFT) - 1 };

void signs_add_keywords(Arena *arena, KeywordList *keywords, int purpose) {
    for (size_t kind = 0; kind < TEXT_KIND_COUNT; kind++) {
        const TextRow *row = &KNOWN_TEXTS[kind];
        keywords_add(arena, keywords, row->texts, (Keyword){.purpose = purpose, .index = kind});
        for (size_t i = 0; i < COUNT_OF(row->pairs); i++)
            keywords_add(arena, keywords, STRINGS(row->pairs[i].text),
                         (Keyword){.purpose = purpose, .index = kind | (i + 1) << PAIR_SHIFT});
    }
    keywords_add(arena, keywords, STRINGS(TRACEBACK), (Keyword){.purpose = purpose, .index = INDEX_TRACEBACK});
    keywords_add(arena, keywords,
                 STRINGS("During handling of the above exception", "The above exception was the direct cause"),
                 (Keyword){.purpose = purpose, .index = INDEX_CHAIN});
}

static bool ends_name(const char *at) {
    return *at == ':' || *at == '\0';
}

static uint64_t name_hash(const char *start, const char *end) {
    return hash_bytes(start, (size_t)(end - start)) | 1;
}

/* A hash of a name in the line that may be an exception's, or 0. That has a usual ending; or it is dotted or of several
 * words, and stands where the word Traceback did. */
static uint64_t exception_name_in(const Line *line, size_t column) {
    static const char endings[][10] = {"Error", "Exception", "Interrupt"};
    const char *text = line->text;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        for (const char *at = text; (at = strchr(at, endings[i][0])); at++) {
            if (!str_starts(at, endings[i]))
                continue;
            const char *start = at, *end = at + strlen(endings[i]);
            while (ends_name(end) && start > text && is_alphanumeric(start[-1]))
                start--;
            if (ends_name(end) && (i == 1 || start < at))
                return name_hash(start, end);
        }
    }
    const char *name = text + column;
    if (line->length <= column || !is_letter(*name) || (column > 0 && is_alphanumeric(name[-1])))
        return 0;
    const char *end = name + strspn(name, ALPHANUMERIC "_.");
    return ends_name(end) && name + 1 + strspn(name + 1, LOWER_CASE DIGITS "_") < end ? name_hash(name, end) : 0;
}

/* The lines that quote code may name exceptions too. */
static uint64_t exception_in(const Line *line, size_t column) {
    const uint64_t name = exception_name_in(line, column);
    const char *text = line->text;
    return name && !strstr(text, "  raise ") && !strstr(text, "  except ") && !strstr(text, "  File \"") ? name : 0;
}

/* Whether a line has the prefix of a warning, as in "[rank4]:W0709 10:01:12.487 316 codecache.py:1052]". */
static bool has_warning_prefix(const char *text) {
    for (const char *at = text; (at = strchr(at, 'W')); at++) {
        if (strspn(at + 1, DIGITS) == 4 && at[5] == ' ' && (at == text || !is_alphanumeric(at[-1])))
            return strchr(at, ']');
    }
    return false;
}

static TracebackLine follow_tracebacks(Tracebacks *tracebacks, const Line *line, bool opens, uint64_t *exception) {
    if (opens) {
        *tracebacks =
            (Tracebacks){tracebacks->open + 1, LONGEST_TRACEBACK, (size_t)(strstr(line->text, TRACEBACK) - line->text),
                         has_warning_prefix(line->text)};
        return LINE_OPENS_TRACEBACK;
    }
    if (tracebacks->open == 0)
        return LINE_PLAIN;
    *exception = exception_in(line, tracebacks->column);
    const bool ends = *exception != 0;
    tracebacks->open = --tracebacks->lines_left > 0 ? tracebacks->open - ends : 0;
    return ends ? LINE_ENDS_TRACEBACK : LINE_PLAIN;
}

LineSigns signs_of_line(Tracebacks *tracebacks, const Line *line, int purpose, unsigned fatal_flags) {
    LineSigns shown = {.offset = line->offset};
    bool opens = false, chains = false;
    for (size_t i = 0; i < line->keyword_count; i++) {
        const Keyword *keyword = line->keywords[i];
        const size_t kind = keyword->index & KIND_MASK, pair = keyword->index >> PAIR_SHIFT;
        if (keyword->purpose != purpose)
            continue;
        /* torchrun's report repeats the traceback of the rank that failed. */
        opens |= kind == INDEX_TRACEBACK && !strstr(line->text, "traceback : " TRACEBACK);
        chains |= kind == INDEX_CHAIN;
        /* A traceback shows the statement that raises, and then the exception with its message. */
        if (kind >= TEXT_KIND_COUNT || (pair && !strstr(line->text, KNOWN_TEXTS[kind].pairs[pair - 1].with)) ||
            strstr(line->text, "  raise "))
            continue;
        const Sign sign = {keyword->text, line->offset, (TextKind)kind};
        shown.sign = shown.sign.text ? shown.sign : sign;
        shown.fatal = !shown.fatal.text && KNOWN_TEXTS[kind].flags & fatal_flags ? sign : shown.fatal;
    }
    const bool in_traceback = opens || tracebacks->open > 0;
    shown.traceback = chains ? LINE_CHAINS_TRACEBACKS : follow_tracebacks(tracebacks, line, opens, &shown.exception);
    if (in_traceback && tracebacks->in_warning && has_warning_prefix(line->text))
        return (LineSigns){0};
    /* A setting may have any text, but two processes' lines may also be glued into one. */
    if (is_harmless(&shown) && shown.sign.kind == TEXT_SETTING)
        shown.fatal = (Sign){0};
    else if (is_harmless(&shown) && shown.fatal.text)
        shown.sign = shown.fatal;
    return shown;
}

bool sign_outranks(Sign sign, Sign other) {
    if (!sign.text || !other.text)
        return sign.text;
    const TextRole role = KNOWN_TEXTS[sign.kind].role, other_role = KNOWN_TEXTS[other.kind].role;
    return role != other_role ? role < other_role : sign.kind < other.kind;
}

static void keep_best(Sign *best, Sign sign) {
    if (sign_outranks(sign, *best))
        *best = sign;
}

/* Whether the sign is only a result of an earlier one in the log. */
static bool follows_earlier_sign(const Signs *signs, Sign sign, const char *line) {
    const unsigned flags = KNOWN_TEXTS[sign.kind].flags;
    const bool has_raised = signs->exception.text && signs->exception.offset < sign.offset;
    const bool is_raised = flags & RAISED_AFTER_TIME_OUT && (strstr(line, "Error: ") || strstr(line, "Exception: "));
    if (((flags & FOLLOWS_TIME_OUT || is_raised) && signs->timed_out) || (flags & FOLLOWS_EXCEPTION && has_raised))
        return true;
    if ((signs->sent_sigterm && str_equal(sign.text, "SIGTERM")) ||
        (signs->sent_sigkill && str_equal(sign.text, "SIGKILL")))
        return true;
    /* A rank that waits for a peer raises or aborts. Any other end, such as a segmentation fault, is its own. */
    const bool lost_peer = signs->effect.text && signs->effect.kind <= TEXT_LOST_PEER;
    return lost_peer && (strstr(line, "(exitcode: 1)") || strstr(line, "(exitcode: -6)") || strstr(line, "Aborted") ||
                         sign.kind == TEXT_TASK_FAILED);
}

/* Keeps the last two exceptions. A traceback's first line stands in until its exception comes. Not kept are an
 * exception that only reports another process's end, one that is chained to the next, and another rank's repeat of the
 * last. */
static void take_traceback(Signs *signs, const LineSigns *shown) {
    const Sign sign = shown->sign;
    const bool is_open = signs->exception.text && signs->exception.text[0];
    const bool is_own = !sign.text || KNOWN_TEXTS[sign.kind].role == ROLE_CAUSE;
    const bool is_repeat =
        shown->exception == signs->exception_name && (is_open ? signs->exception_before : signs->exception).text;
    if (shown->traceback == LINE_OPENS_TRACEBACK && !is_open) {
        signs->exception_before = signs->exception;
        signs->exception = (Sign){TRACEBACK, shown->offset, TEXT_EXCEPTION};
    } else if (shown->traceback == LINE_ENDS_TRACEBACK && is_own && !is_repeat) {
        signs->exception_name = shown->exception;
        signs->exception_before = is_open ? signs->exception_before : signs->exception;
        signs->exception = (Sign){"", shown->offset, TEXT_EXCEPTION};
    } else if (shown->traceback == LINE_CHAINS_TRACEBACKS || (shown->traceback == LINE_ENDS_TRACEBACK && is_open)) {
        signs->exception = signs->exception_before;
    }
}

void signs_take_line(Signs *signs, const LineSigns *shown, const char *line) {
    const Sign sign = shown->sign;
    const TextRow *row = &KNOWN_TEXTS[sign.kind];
    if (!signs->fatal.text)
        signs->fatal = shown->fatal;
    if (shown->traceback != LINE_PLAIN && !signs->timed_out)
        take_traceback(signs, shown);
    if (!sign.text || (row->role == ROLE_CAUSE && follows_earlier_sign(signs, sign, line)))
        return;
    signs->sent_sigterm |= sign.kind == TEXT_SENDS_SIGTERM;
    signs->sent_sigkill |= sign.kind == TEXT_SENDS_SIGKILL;
    signs->timed_out |= (row->flags & IS_TIME_OUT) != 0;
    if (row->role != ROLE_HARMLESS)
        keep_best(row->role == ROLE_EFFECT          ? &signs->effect
                  : row->flags & ONLY_WITHOUT_STEPS ? &signs->start_up
                                                    : &signs->cause,
                  sign);
}

Sign signs_latest(const Signs *signs, bool run_has_steps) {
    Sign best = signs->cause;
    keep_best(&best, signs->exception);
    keep_best(&best, signs->effect);
    keep_best(&best, run_has_steps ? (Sign){0} : signs->start_up);
    return best;
}

void signs_set_aside(Signs *signs) {
    const Sign latest = signs_latest(signs, true);
    if (latest.kind != TEXT_STUCK)
        keep_best(&signs->early, latest);
    *signs = (Signs){.early = signs->early, .fatal = signs->fatal};
}

void signs_take_step(Signs *signs, bool finite) {
    if (signs->fatal.text && KNOWN_TEXTS[signs->fatal.kind].flags & FATAL_ANYWHERE)
        return;
    signs->fatal = (Sign){0};
    if (finite)
        signs_set_aside(signs);
}
