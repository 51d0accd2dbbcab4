/* Stands in for libFuzzer in the ordinary test build: it runs a target on the files that it is given. */
#include "fuzz.h"

static void replay(Arena *arena, void *data) {
    for (char **path = data; *path; path++) {
        const FileRead file = file_read(arena, *path);
        REQUIRE(!file.fault);
        LLVMFuzzerTestOneInput((const uint8_t *)file.content.bytes, file.content.size);
    }
}

int main(int count, char **arguments) {
    Arena *arena = arena_new();
    REQUIRE(arena && count > 1);
    const cvsconf_status status = arena_try(arena, replay, arguments + 1);
    arena_free(arena);
    return status != CVSCONF_OK;
}
