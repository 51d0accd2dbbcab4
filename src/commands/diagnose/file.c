/* What a file's name and first bytes show. */
#include <unistd.h>

#include "base/file.h"
#include "base/str.h"
#include "commands/diagnose/find.h"
#include "runs/read/log_file.h"

enum { HEAD_BYTES = 4096 };

static bool has_ending(const char *name, const char *const *endings) {
    const char *dot = strrchr(name, '.');
    return dot && str_find_any_case(dot + 1, endings);
}

bool named_like_log(const char *name) {
    static const char *const endings[] = {"log", "out", "err", NULL};
    return has_ending(name, endings);
}

/* Such files quote a trainer's texts, or are too large to search for nothing. */
bool named_like_source(const char *name) {
    static const char *const endings[] = {"json", "jsonl", "yaml",  "yml", "toml",        "ini",  "xml", "html",
                                          "md",   "rst",   "csv",   "py",  "pyc",         "sh",   "c",   "h",
                                          "cpp",  "ipynb", "patch", "idx", "safetensors", "bin",  "pt",  "so",
                                          "o",    "a",     "js",    "svg", "distcp",      "diff", NULL};
    return has_ending(name, endings);
}

/* A log may have holes of NULs, colour codes and some stray bytes. Random bytes are a tenth control characters. */
static bool is_binary(const char *bytes, size_t size) {
    size_t controls = 0, counted = 0;
    for (size_t i = 0; i < size; i++) {
        counted += bytes[i] != '\0';
        controls += bytes[i] > 0 && bytes[i] < ' ' && !is_space(bytes[i]) && !is_one_of(bytes[i], "\033\b");
    }
    return controls > counted / 20;
}

const char *why_not_text(Arena *arena, const char *path) {
    char head[HEAD_BYTES + 1] = {0};
    const char *fault = NULL;
    uint64_t size;
    const int fd = file_open(arena, path, &size, &fault);
    if (fd < 0)
        return fault;
    const ssize_t got = pread(fd, head, HEAD_BYTES, 0);
    close(fd);
    const char *unpacker = unpacker_for(head);
    if (unpacker)
        return arena_format(arena, "it is compressed; unpack it with %s", unpacker);
    return got > 0 && is_binary(head, (size_t)got) ? "it is a binary file, not a log" : NULL;
}
