/* Reading a log file: a stream of the lines that hold a keyword, excerpts around a line, and its end. A compressed log
 * is recognised, but never unpacked. */
#ifndef CVSCONF_RUNS_READ_LOG_FILE_H
#define CVSCONF_RUNS_READ_LOG_FILE_H

#include "base/tasks.h"
#include "base/text.h"
#include "runs/read/keywords.h"
#include "runs/read/line_parts.h"

typedef struct {
    const char *text; /* without colour codes and NUL bytes; a carriage return ends a line too */
    size_t length;
    uint64_t offset;                /* in the file */
    bool torn;                      /* the file ends before the line does */
    const Keyword *const *keywords; /* that it holds, in the order of their list */
    size_t keyword_count;
} Line;

/* Returns true to get the next line too, even if that holds no keyword. */
typedef bool LineHandler(void *data, const Line *line);

/* Reads one log after another. The last stays open until the arena ends. */
typedef struct {
    Arena *arena;
    const char *path;
    int fd;
    uint64_t size;
    double modified;      /* in seconds since 1970 */
    const char *fault;    /* why it could not be read, or NULL */
    Text progress;        /* shown if it is a terminal */
    char *buffer, *clean; /* log_scan()'s, kept for the next file */
} LogFile;

LogFile *log_file_new(Arena *arena, const cvsconf_sink *notices);

/* The file with which a worker reads: the caller's, unless other threads are at work. */
LogFile *worker_log_file(Worker *worker, LogFile *of_caller);

void log_open(LogFile *log, const char *path);

typedef struct {
    const Keywords *keywords;
    const Keyword **found; /* room for all the keywords */
    LineHandler *handle;
    void *data;
    bool wants_first_line;
    uint64_t max_bytes; /* 0 for the whole log */
} LineScan;

void log_scan(LogFile *log, const LineScan *scan);

/* The offset from which `tail -n LINES` would print. */
uint64_t log_tail_offset(const LogFile *file, size_t lines);

/* Lines are counted only when one must be named, by reading up to it again. */
uint64_t log_line_number(LogFile *log, uint64_t offset);

typedef struct {
    const char *text; /* without colour codes */
    uint64_t offset;
    uint64_t newlines; /* between the excerpt's start and this line */
} ExcerptLine;

/* The lines that are not blank, around one of them. */
typedef struct {
    ExcerptLine *lines;
    size_t count;
    size_t at; /* the line that was asked for; `count` if the file has none there */
    uint64_t offset;
} Excerpt;

/* The lines around the one at `offset`, with nothing from before `floor`. */
Excerpt excerpt_around(Arena *arena, LogFile *file, uint64_t offset, uint64_t floor);

/* Where the last line starts that is not blank. */
uint64_t last_line_offset(Arena *arena, LogFile *file);

/* A line as it is quoted: without its secrets, and if it is long, cut to the part around `keyword`, which may be NULL.
 */
const char *shortened_line(Arena *arena, const char *whole, const char *keyword);

typedef struct {
    LogDate date; /* the last in the log's last few kilobytes of text */
    uint64_t date_offset;
    bool is_blank; /* the whole log is white space and NULs */
} LogEnd;

LogEnd log_end(LogFile *file);

enum { LONGEST_MAGIC = 5 };

/* The program that unpacks a file which starts with the string `head`; NULL if it is not compressed. */
const char *unpacker_for(const char *head);

/* The name without the ending of a compressed file; the name itself if it has none. */
const char *name_when_unpacked(Arena *arena, const char *name);

/* Advice to unpack PATH.gz or the like; NULL if there is no such file. */
const char *compressed_log_hint(Arena *arena, const char *path);

#endif
