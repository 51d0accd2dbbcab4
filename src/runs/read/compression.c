#include "runs/read/compression.h"

#include "base/file.h"
#include "base/path.h"
#include "base/str.h"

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
