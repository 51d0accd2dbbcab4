#include "runs/read/log_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/file.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/utf8.h"

static const struct {
    char suffix[5], magic[LONGEST_MAGIC + 1], unpacker[8];
} COMPRESSIONS[] = {{".gz", "\x1f\x8b", "gunzip"}, {".zst", "\x28\xb5\x2f\xfd", "unzstd"}, {".xz", "\3757zXZ", "unxz"},
                    {".bz2", "BZh9", "bunzip2"},   {".lz4", "\x04\x22\x4d\x18", "unlz4"},  {".zip", "PK\3\4", "unzip"}};

const char *unpacker_for(const char *head) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++) {
        if (str_starts(head, COMPRESSIONS[i].magic))
            return COMPRESSIONS[i].unpacker;
    }
    return NULL;
}

const char *name_when_unpacked(Arena *arena, const char *name) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++) {
        if (str_ends(name, COMPRESSIONS[i].suffix))
            return arena_copy(arena, name, strlen(name) - strlen(COMPRESSIONS[i].suffix));
    }
    return name;
}

const char *compressed_log_hint(Arena *arena, const char *path) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++) {
        const char *packed = str_concat(arena, path, COMPRESSIONS[i].suffix, "");
        if (file_exists(packed))
            return arena_format(arena, "%s is compressed: unpack it with %s", path_name(packed),
                                COMPRESSIONS[i].unpacker);
    }
    return NULL;
}

/* Streaming */

/* A read fits in the processor's cache. */
enum { READ_SIZE = 128 * 1024, COUNTING_SIZE = 32 * 1024, PROGRESS_STEP = 64 * 1024 * 1024, BLOCK = 64 };

typedef struct {
    LogFile *log;
    const Keywords *keywords;
    const Keyword **found;
    LineHandler *handle;
    void *data;
    char *bytes;
    size_t size;
    uint64_t read;    /* so far; the bytes end there */
    char *clean;      /* room for one line */
    bool skipping;    /* the rest of a line that was cut */
    bool had_keyword; /* in the latest line */
    bool wants_next;  /* the handler is to see the next line, whatever it holds */
} LineStream;

static void close_log(void *log) {
    if (((LogFile *)log)->fd >= 0)
        close(((LogFile *)log)->fd);
}

/* Returns the bytes read: 0 at the end, and after a failure. */
static size_t log_read_at(LogFile *log, char *bytes, size_t size, uint64_t offset) {
    ssize_t got;
    do
        got = pread(log->fd, bytes, size, (off_t)offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        log->fault = file_error(log->arena, errno);
    return got > 0 ? (size_t)got : 0;
}

void log_open(LogFile *log, const char *path) {
    close_log(log);
    log->fd = -1;
    log->path = path;
    log->size = 0;
    log->fault = NULL;
    log->fd = file_open(log->arena, path, &log->size, &log->fault);
    struct stat status;
    log->modified = log->fd >= 0 && fstat(log->fd, &status) == 0 ? (double)status.st_mtime : 0;

    char head[LONGEST_MAGIC + 1] = "";
    const char *unpacker = log->fd >= 0 && log_read_at(log, head, LONGEST_MAGIC, 0) > 0 ? unpacker_for(head) : NULL;
    if (unpacker)
        log->fault = str_concat(log->arena, "it is compressed: unpack it with ", unpacker, "");
}

LogFile *log_file_new(Arena *arena, const cvsconf_sink *notices) {
    LogFile *log = arena_alloc(arena, sizeof *log);
    void **open_log = arena_defer(arena, close_log);
    *log = (LogFile){.arena = arena, .fd = -1, .progress = text_to_sink(arena, notices)};
    *open_log = log;
    return log;
}

LogFile *worker_log_file(Worker *worker, LogFile *of_caller) {
    if (!worker->state && !worker->is_alone)
        worker->state = log_file_new(worker->own, worker->is_caller ? &of_caller->progress.sink : NULL);
    return worker->is_alone ? of_caller : worker->state;
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

/* The start of the line that `at` is in, but not before `floor`. */
static const char *line_start(const char *floor, const char *at) {
    while (at > floor && !ends_line(at[-1]))
        at--;
    return at;
}

/* memchr() finds the end of a usual line, which saves 3% of gate's instructions. */
static const char *line_end(const char *at, const char *ceiling) {
    const char *end = memchr(at, '\n', (size_t)(ceiling - at) < 1024 ? (size_t)(ceiling - at) : 1024);
    const char *early = end ? memchr(at, '\r', (size_t)(end - at)) : NULL;
    if (end)
        return early ? early : end;
    while (at < ceiling && !ends_line(*at))
        at++;
    return at;
}

static size_t drop_nuls(char *bytes, size_t size) {
    size_t kept = memchr(bytes, '\0', size) ? 0 : size;
    for (size_t i = kept; i < size; i++) {
        bytes[kept] = bytes[i];
        kept += bytes[i] != '\0';
    }
    return kept;
}

/* `end` if there is none. */
static const char *find_byte(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

/* The length of the colour code at an escape; 0 if it is none. "Erase to the end of the line" counts as one, since grep
 * and progress bars put it beside them. */
static size_t colour_length(const char *escape) {
    if (escape[1] != '[')
        return 0;
    size_t length = 2;
    while (is_digit(escape[length]) || escape[length] == ';')
        length++;
    return escape[length] == 'm' || escape[length] == 'K' ? length + 1 : 0;
}

static size_t drop_colours(char *text, size_t length) {
    const char *const end = text + length;
    const char *in = find_byte(text, end, '\033');
    char *out = text + (in - text);
    while (in < end) {
        const char *kept = in + colour_length(in);
        in = find_byte(kept == in ? kept + 1 : kept, end, '\033');
        memmove(out, kept, (size_t)(in - kept));
        out += in - kept;
    }
    *out = '\0';
    return (size_t)(out - text);
}

/* Drops colour codes and NUL bytes, and ends the text with a NUL, for which there must be room. Returns its length. */
static size_t line_clean(char *text, size_t length) {
    length = drop_nuls(text, length);
    text[length] = '\0';
    return drop_colours(text, length);
}

/* A bit for each escape among the next BLOCK bytes. SSE2 saves a fifth of gate's instructions on a coloured log. */
static uint64_t escapes_at(const char *at, const char *end) {
    uint64_t bits = 0;
#ifdef __SSE2__
    if (end - at >= BLOCK) {
        for (int i = 0; i < BLOCK; i += 16) {
            const __m128i bytes = _mm_loadu_si128((const void *)(at + i));
            bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\033'))) << i;
        }
        return bits;
    }
#endif
    end = end - at > BLOCK ? at + BLOCK : end;
    for (const char *escape = at; (escape = find_byte(escape, end, '\033')) < end; escape++)
        bits |= (uint64_t)1 << (escape - at);
    return bits;
}

static const char *after_colours(const char *at) {
    for (size_t length; *at == '\033' && (length = colour_length(at)) > 0;)
        at += length;
    return at;
}

/* The first colour code that may stand inside a keyword, or `end`. Most stand beside a bracket, a digit or the end of a
 * line, so a log with colours on every line can be searched as it is. A line ends just before `end`. */
static const char *find_colour_in_keyword(const Keywords *keywords, const char *start, const char *end) {
    const char *after = start; /* the latest run of codes */
    for (const char *at = find_byte(start, end, '\033'); at < end;) {
        const uint64_t escapes = escapes_at(at, end);
        for (uint64_t left = escapes; left; left &= left - 1) {
            const char *escape = at + __builtin_ctzll(left);
            if (escape < after)
                continue;
            after = after_colours(escape);
            if (escape > start && !ends_line(*after) &&
                keywords_may_join(keywords, escape[-1], *after, *after_colours(after + 1)))
                return escape;
        }
        at = end - at > BLOCK ? at + BLOCK : end;
        at = escapes ? at : find_byte(at, end, '\033');
    }
    return end;
}

static void pass_to_handler(LineStream *stream, const char *start, const char *end, bool torn) {
    size_t length = (size_t)(end - start) < LIMIT_LOG_LINE_BYTES ? (size_t)(end - start) : LIMIT_LOG_LINE_BYTES;
    length = line_clean(memcpy(stream->clean, start, length), length);
    const size_t count = keywords_find_all(stream->keywords, stream->clean, stream->clean + length, stream->found);
    const uint64_t offset = stream->read - (uint64_t)(stream->bytes + stream->size - start);
    stream->had_keyword = count > 0;
    if (count > 0 || (stream->wants_next && length > 0))
        stream->wants_next =
            stream->handle(stream->data, &(Line){stream->clean, length, offset, torn, stream->found, count});
}

/* A NUL or a colour code may stand inside a keyword, so such a line is cleaned before it is searched. So is the line
 * after one with a keyword: steps come in rows, and each would be searched twice. */
static void scan_whole_lines(LineStream *stream, const char *at, const char *end) {
    const char *nul = NULL, *escape = NULL;
    for (;;) {
        while (at < end && ends_line(*at))
            at++;
        if (at == end)
            return;
        const char *found = at;
        if (!stream->wants_next && !stream->had_keyword) {
            nul = !nul || nul < at ? find_byte(at, end, '\0') : nul;
            escape = !escape || escape < at ? find_colour_in_keyword(stream->keywords, at, end) : escape;
            const char *plain_end = nul < escape ? nul : escape;
            found = keywords_find(stream->keywords, at, plain_end);
            found = found ? found : plain_end;
        }
        if (found == end)
            return;
        const char *start = line_start(at, found);
        at = line_end(found, end);
        pass_to_handler(stream, start, at, false);
    }
}

/* Scans what has just been read, from `fresh` on, and keeps the line that it ends in. */
static void scan_new_bytes(LineStream *stream, const char *fresh) {
    const char *const end = stream->bytes + stream->size;
    const char *start = stream->skipping ? line_end(fresh, end) : stream->bytes;
    stream->skipping &= start == end;
    const char *rest = line_start(fresh > start ? fresh : start, end);
    rest = rest > fresh ? rest : start;
    scan_whole_lines(stream, start, rest);
    if (rest > stream->bytes)
        memmove(stream->bytes, rest, (size_t)(end - rest));
    stream->size = (size_t)(end - rest);
    /* A network file system can leave a hole of NULs longer than any line. */
    if (stream->size > LIMIT_LOG_LINE_BYTES - READ_SIZE)
        stream->size = drop_nuls(stream->bytes, stream->size);
    if (stream->size >= LIMIT_LOG_LINE_BYTES) {
        pass_to_handler(stream, stream->bytes, stream->bytes + stream->size, false);
        stream->size = 0;
        stream->skipping = true;
    }
}

static void show_progress(LogFile *log, uint64_t read, bool done) {
    if (!text_on_terminal(&log->progress) || read < PROGRESS_STEP)
        return;
    text_add(&log->progress, "\r\033[K");
    if (!done)
        text_say(&log->progress, DIM, "reading the log: %llu of %llu MiB", (unsigned long long)(read >> 20),
                 (unsigned long long)(log->size >> 20));
    text_flush(&log->progress);
}

void log_scan(LogFile *log, const LineScan *scan) {
    if (!log->buffer) {
        log->buffer = arena_grow(log->arena, NULL, 0, LIMIT_LOG_LINE_BYTES + READ_SIZE);
        log->clean = arena_grow(log->arena, NULL, 0, LIMIT_LOG_LINE_BYTES + 1);
    }
    LineStream stream = {log,        scan->keywords, scan->found,         scan->handle,
                         scan->data, log->buffer,    .clean = log->clean, .wants_next = scan->wants_first_line};
    for (size_t got; (!scan->max_bytes || stream.read < scan->max_bytes) &&
                     (got = log_read_at(log, stream.bytes + stream.size, READ_SIZE, stream.read)) > 0;) {
        stream.read += got;
        stream.size += got;
        scan_new_bytes(&stream, stream.bytes + stream.size - got);
        if (stream.read % PROGRESS_STEP < got)
            show_progress(log, stream.read, false);
    }
    if (stream.size > 0)
        pass_to_handler(&stream, stream.bytes, stream.bytes + stream.size, true);
    show_progress(log, stream.read, true);
}

uint64_t log_line_number(LogFile *log, uint64_t offset) {
    char bytes[COUNTING_SIZE];
    uint64_t line = 1;
    size_t got = 1;
    for (uint64_t read = 0; read < offset && got > 0; read += got) {
        got = log_read_at(log, bytes, offset - read < sizeof bytes ? (size_t)(offset - read) : sizeof bytes, read);
        for (const char *at = bytes; (at = memchr(at, '\n', got - (size_t)(at - bytes))); at++)
            line++;
    }
    return line;
}

uint64_t log_tail_offset(const LogFile *file, size_t lines) {
    char bytes[8192];
    /* A newline at the very end starts no line. */
    for (uint64_t end = file->size ? file->size - 1 : 0; end > 0;) {
        const size_t size = end < sizeof bytes ? (size_t)end : sizeof bytes;
        end -= size;
        if (pread(file->fd, bytes, size, (off_t)end) != (ssize_t)size)
            return 0;
        for (size_t i = size; i > 0; i--) {
            if (bytes[i - 1] == '\n' && --lines == 0)
                return end + i;
        }
    }
    return 0;
}

/* Excerpts, and the end of a log */

enum { REACH = 128 * 1024, LONGEST_QUOTE = 1017 };

/* Secrets are masked first, since the cut could part one from its name. No word is cut in two. */
const char *shortened_line(Arena *arena, const char *whole, const char *keyword) {
    const char *const line = secrets_masked_string(arena, whole, IN_LOG);
    const char *found = keyword ? strstr(whole, keyword) : NULL;
    const size_t offset = found ? (size_t)(found - whole) : 0;
    const char *start = found && offset + strlen(keyword) > LONGEST_QUOTE ? line + offset - LONGEST_QUOTE / 4 : line;
    while (start > line && start < line + offset && !is_space(start[-1]))
        start++;
    size_t length = strnlen(start, LONGEST_QUOTE);
    while (length > LONGEST_QUOTE - 4 && utf8_continues(start[length]))
        length--;
    size_t word_start = length;
    while (start[length] && word_start > 0 && is_alphanumeric(start[word_start - 1]))
        word_start--;
    length = word_start > LONGEST_QUOTE / 2 ? word_start : length;
    return arena_format(arena, "%s%.*s%s", start > line ? "..." : "", (int)length, start, start[length] ? "..." : "");
}

static Excerpt excerpt_read(Arena *arena, LogFile *file, uint64_t from, uint64_t to) {
    to = to < file->size ? to : file->size;
    const size_t wanted = to > from ? (size_t)(to - from) : 0;
    char *bytes = arena_grow(arena, NULL, 0, wanted + 1);
    const size_t size = file->fault ? 0 : log_read_at(file, bytes, wanted, from);
    Excerpt excerpt = {.offset = from};
    uint64_t newlines = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        const ExcerptLine line = {bytes + start, from + start, newlines};
        newlines += end < size && bytes[end] == '\n';
        if (line_clean(bytes + start, end - start) > strspn(line.text, " \t"))
            ARENA_PUSH(arena, excerpt.lines, excerpt.count, line);
    }
    return excerpt;
}

uint64_t last_line_offset(Arena *arena, LogFile *file) {
    const Excerpt end = excerpt_read(arena, file, file->size > REACH ? file->size - REACH : 0, file->size);
    return end.count ? end.lines[end.count - 1].offset : file->size;
}

Excerpt excerpt_around(Arena *arena, LogFile *file, uint64_t offset, uint64_t floor) {
    floor = floor < offset ? floor : offset;
    const uint64_t from = offset - floor > REACH ? offset - REACH : floor;
    Excerpt excerpt = excerpt_read(arena, file, from, offset + LIMIT_LOG_LINE_BYTES);
    /* The first line may have lost its start. After a hole of NULs, `offset` lies within its line. */
    if (from > floor && excerpt.count > 1 && excerpt.lines[1].offset <= offset) {
        excerpt.lines++;
        excerpt.count--;
    }
    while (excerpt.at + 1 < excerpt.count && excerpt.lines[excerpt.at + 1].offset <= offset)
        excerpt.at++;
    return excerpt;
}

LogEnd log_end(LogFile *file) {
    enum { TAIL_BYTES = 8192 };
    char bytes[TAIL_BYTES + 1];
    LogEnd found = {.is_blank = true};
    for (uint64_t from = file->size; from > 0 && found.is_blank;) {
        const size_t size = from < TAIL_BYTES ? (size_t)from : TAIL_BYTES;
        from -= size;
        for (size_t end = log_read_at(file, bytes, size, from), start; end > 0 && !found.date.month;
             end = start ? start - 1 : 0) {
            for (start = end; start > 0 && bytes[start - 1] != '\n';)
                start--;
            const size_t length = line_clean(bytes + start, end - start);
            found.is_blank &= length == strspn(bytes + start, " \t\r");
            found.date = start > 0 || from == 0 ? date_of_line(bytes + start) : (LogDate){0};
            found.date_offset = from + start;
        }
    }
    return found;
}
