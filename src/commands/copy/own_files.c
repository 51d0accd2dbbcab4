/* Telling a user's own file from a template of the same name, so that `copy` never invites its loss. */
#include "base/file.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/copy/template.h"

static _Noreturn void refuse(Arena *arena, const char *path) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT,
               "%s is your own, and copy takes only the built-in templates, so nothing was written; change it with "
               "`cvsconf edit %s`. For a fresh copy elsewhere, give the template's bare name, without .json, and a new "
               "folder as --output",
               quoted(arena, path), shell_path(arena, path));
}

static bool is_same(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

void refuse_own_path(Arena *arena, const char *operand) {
    if (catalog_lookup(arena, operand) && !str_starts(operand, "./"))
        return;
    const char *path = file_exists(operand) ? operand : str_concat(arena, operand, ".json", "");
    if (file_exists(path) && !file_is_folder(path))
        refuse(arena, path);
}

void refuse_changed_namesake(Arena *arena, const char *operand, Bytes original, Bytes copy) {
    if (!file_exists(operand) || file_is_folder(operand))
        return;
    const Bytes content = file_read(arena, operand).content;
    if (!is_same(content, original) && !is_same(content, copy))
        refuse(arena, operand);
}

void refuse_to_discard(Arena *arena, const char *path, Bytes copy) {
    if (!file_exists(path) || file_is_special(path))
        return;
    const FileRead old = file_read(arena, path);
    if (!old.fault && !is_same(old.content, copy))
        arena_fail(arena, CVSCONF_FILE_EXISTS,
                   "%s exists and differs, so nothing was written; change your configs with `cvsconf edit`, or copy to "
                   "another folder with --output (--force would discard what the file holds)",
                   path);
}
