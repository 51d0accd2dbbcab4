#include <stdio.h>
#include <sys/stat.h>

#include "base/path.h"
#include "support/support.h"

Bytes read_file(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    if (file.fault)
        fail_test("cannot read %s: %s", path, file.fault);
    return file.content;
}

static void make_folders(Arena *arena, const char *folder) {
    if (!folder[0] || file_is_folder(folder))
        return;
    make_folders(arena, path_folder(arena, folder));
    assert_int_equal(mkdir(folder, 0700), 0);
}

void write_file(Arena *arena, const char *path, Bytes content) {
    make_folders(arena, path_folder(arena, path));
    FILE *file = fopen(path, "wb");
    if (!file)
        fail_test("cannot write %s", path);
    const size_t written = fwrite(content.bytes, 1, content.size, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(written, content.size);
}

void remove_tree(Arena *arena, const char *path) {
    const Folder folder = folder_read(arena, path);
    for (size_t i = 0; i < folder.count; i++) {
        const char *entry = path_join(arena, path, folder.entries[i].name);
        if (folder.entries[i].is_folder)
            remove_tree(arena, entry);
        else
            assert_int_equal(remove(entry), 0);
    }
    assert_int_equal(remove(path), 0);
}
