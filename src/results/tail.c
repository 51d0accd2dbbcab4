#include "results/tail.h"

#include <unistd.h>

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
