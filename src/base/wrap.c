#include "base/wrap.h"

#include "base/str.h"
#include "base/utf8.h"

enum { MIN_WIDTH = 20, HANG = 2, LONGEST_LABEL = 6, ESCAPE = 033 };

typedef struct {
    const cvsconf_sink *sink;
    bool failed;
    size_t size;
    char bytes[2048];
} SinkBuffer;

typedef struct {
    const char *end;
    size_t width;
    size_t column;
    size_t indent; /* of its first line */
    size_t hang;   /* of the others */
    WrapMark mode;
    bool has_text; /* since the last break */
} WrappedLine;

size_t sink_width(const cvsconf_sink *sink) {
    const size_t width = sink->flags / CVSCONF_SINK_WIDTH(1);
    return width > 0 && width < MIN_WIDTH ? MIN_WIDTH : width;
}

static bool is_mark(char c) {
    return c >= WRAP_ALIGN && c <= WRAP_COMMAND;
}

/* Skips marks and colour codes, which take no columns. */
static const char *skip_unseen(const char *at, const char *end) {
    while (at < end && (is_mark(*at) || *at == ESCAPE)) {
        if (*at++ != ESCAPE)
            continue;
        while (at < end && !is_one_of(*at++, "mK"))
            continue;
    }
    return at;
}

size_t display_width(const char *bytes, size_t size) {
    const char *const end = bytes + size;
    size_t width = 0;
    while ((bytes = skip_unseen(bytes, end)) < end) {
        uint32_t point;
        const size_t length = utf8_decode(bytes, &point);
        width += utf8_columns(point);
        bytes += length ? length : 1;
    }
    return width;
}

static void send(SinkBuffer *out, const char *bytes, size_t size) {
    out->failed = out->failed || (size > 0 && !out->sink->write(out->sink->user, bytes, size));
}

static void put(SinkBuffer *out, const char *bytes, size_t size) {
    if (out->size + size > sizeof out->bytes) {
        send(out, out->bytes, out->size);
        out->size = 0;
    }
    if (size > sizeof out->bytes) {
        send(out, bytes, size);
        return;
    }
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static const char *first_seen(const char *at, const char *end) {
    while ((at = skip_unseen(at, end)) < end && *at == ' ')
        at++;
    return at;
}

/* GitHub Actions obeys a line that starts with "::", after any spaces. Returns those colons, or NULL. */
static const char *leading_colons(const char *at, const char *end) {
    at = first_seen(at, end);
    return end - at >= 2 && at[0] == ':' && at[1] == ':' ? at : NULL;
}

static void put_words(SinkBuffer *out, WrappedLine *line, const char *from, const char *to) {
    const char *colons = line->has_text ? NULL : leading_colons(from, to);
    line->has_text = line->has_text || first_seen(from, to) < to;
    for (const char *at = from; at < to; at++) {
        if (*at == WRAP_ALIGN)
            line->hang = line->column + display_width(from, (size_t)(at - from));
        else if (at == colons)
            put(out, "\\x3a", 4);
        else if (!is_mark(*at))
            put(out, at, 1);
    }
    line->column += display_width(from, (size_t)(to - from)) + (colons ? 3 : 0);
}

static const char *find(const char *from, const char *end, char c) {
    const char *found = memchr(from, c, (size_t)(end - from));
    return found ? found : end;
}

static const char *skip_spaces(const char *at, const char *end) {
    while (at < end && *at == ' ')
        at++;
    return at;
}

static const char *shell_word_end(const char *at, const char *end) {
    for (char quote = 0; at < end && (quote || *at != ' '); at++) {
        if (*at == '\\' && quote != '\'' && at + 1 < end)
            at++;
        else if (!quote && is_one_of(*at, "'\""))
            quote = *at;
        else if (*at == quote)
            quote = 0;
    }
    return at;
}

/* A command in backquotes is one word, and so is a quotation that fits on a line. */
static const char *prose_word_end(const WrappedLine *line, const char *at) {
    for (; at < line->end && *at != ' '; at++) {
        if (*at == WRAP_NEVER)
            return line->end;
        if (!is_one_of(*at, "`\""))
            continue;
        const size_t rest = (size_t)(line->end - at), room = line->width - line->indent - HANG;
        const char *limit = *at == '"' && rest > room ? at + room : line->end;
        const char *close = find(at + 1, limit, *at);
        at = close < limit && at[1] != ' ' ? close : at;
    }
    return at;
}

static bool holds(const char *from, const char *to, char c) {
    return find(from, to, c) < to;
}

/* Whether two words must stay on one line: a flag and its value, a sign and its number, or a number and its unit. */
static bool belongs_to_next(const char *word, const char *end, const char *next) {
    if (is_one_of(end[-1], ",;:.)") || *next == '-')
        return false;
    const bool is_unit = (*next >= 'A' && *next <= 'Z') || str_starts(next, "ms") || str_starts(next, "tokens");
    return *word == '-' || is_one_of(end[-1], "<=>") || (is_unit && is_one_of(*word, DIGITS));
}

/* Whether the space between two words seems to lie inside a path, as in "runs/May 3/a.json". */
static bool continues_path(const char *word, const char *end, const char *next, const char *next_end) {
    return holds(word, end, '/') && !is_one_of(end[-1], ",;:)\"`") && *next != '/' &&
           (holds(next, next_end, '/') || holds(next, next_end - 1, '.'));
}

static const char *word_end(const WrappedLine *line, const char *at) {
    return line->mode == WRAP_COMMAND ? shell_word_end(at, line->end) : prose_word_end(line, at);
}

/* The end of the words from `start` that go on one line. */
static const char *group_end(WrappedLine *line, const char *start) {
    if (*start == WRAP_COMMAND)
        line->mode = WRAP_COMMAND;
    const char *word = start, *end = word_end(line, word);
    while (end + 1 < line->end && end[1] != ' ' && end[1] != WRAP_COMMAND) {
        const char *next = end + 1, *next_end = word_end(line, next);
        const bool whole = line->mode == WRAP_COMMAND ? *next == '\\' && next + 1 == line->end
                                                      : continues_path(word, end, next, next_end);
        if (!whole && !(belongs_to_next(word, end, next) &&
                        line->hang + HANG + display_width(start, (size_t)(next_end - start)) <= line->width))
            break;
        word = next, end = next_end;
    }
    return end;
}

/* A long path moves left if it then fits. A longer one is left to the terminal, from where it can be copied whole. */
static void start_next_line(SinkBuffer *out, WrappedLine *line, size_t needed) {
    const char *ending = line->mode == WRAP_COMMAND ? " \\\n" : "\n";
    put(out, ending, strlen(ending));
    line->has_text = false;
    line->column = line->hang;
    if (line->column + needed > line->width && line->column > line->indent + HANG)
        line->column = line->indent + HANG;
    if (line->column + needed > line->width && needed <= line->width)
        line->column = line->width - needed;
    for (size_t i = 0; i < line->column; i++)
        put(out, " ", 1);
}

static void wrap_line(SinkBuffer *out, const char *at, const char *end, size_t width) {
    const char *const first = skip_spaces(at, end);
    const size_t indent = (size_t)(first - at) < width / 2 ? (size_t)(first - at) : width / 2;
    const size_t label = (size_t)(find(first, end, ' ') - first);
    const bool has_label = label > 1 && label <= LONGEST_LABEL && first[label - 1] == ':' && *first >= 'a';
    WrappedLine line = {end, width, .indent = indent, .hang = indent + (has_label ? label + 1 : HANG)};
    for (const char *word = first; word < end; word = skip_spaces(at, end)) {
        const bool may_break = word != first && *word != WRAP_COMMAND;
        const char *stop = group_end(&line, word);
        const size_t needed =
            display_width(word, (size_t)(stop - word)) + (line.mode == WRAP_COMMAND && stop < end ? 2 : 0);
        /* A break would only strand a short label, as what follows it fits nowhere. */
        const bool in_vain = needed > width && line.column <= line.hang;
        const bool breaks = may_break && !in_vain && line.column + (size_t)(word - at) + needed > width;
        if (breaks)
            start_next_line(out, &line, needed);
        put_words(out, &line, breaks ? word : at, stop);
        at = stop;
    }
}

static void write_wrapped_lines(SinkBuffer *out, const char *at, const char *end, size_t width) {
    while (at < end) {
        const char *stop = find(at, end, '\n');
        if (display_width(at, (size_t)(stop - at)) > width || leading_colons(at, stop))
            wrap_line(out, at, stop, width);
        else
            put_words(out, &(WrappedLine){0}, at, stop);
        put(out, stop, stop < end);
        at = stop + (stop < end);
    }
    send(out, out->bytes, out->size);
}

static void write_whole_lines(SinkBuffer *out, const char *unsent, const char *end) {
    for (const char *at = unsent; at < end; at = find(at, end, '\n') + 1) {
        const char *colons = leading_colons(at, end);
        if (!colons)
            continue;
        send(out, unsent, (size_t)(colons - unsent));
        send(out, "\\x3a", 4);
        unsent = colons + 1;
    }
    send(out, unsent, (size_t)(end - unsent));
}

bool write_for_people(const cvsconf_sink *sink, const char *bytes, size_t size) {
    SinkBuffer out;
    out.sink = sink, out.failed = false, out.size = 0;
    if (sink_width(sink))
        write_wrapped_lines(&out, bytes, bytes + size, sink_width(sink));
    else
        write_whole_lines(&out, bytes, bytes + size);
    return !out.failed;
}
