#include "base/path.h"

#include "base/str.h"

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    const size_t length = (size_t)(path_name(path) - path);
    return arena_copy(arena, path, length > 1 ? length - 1 : length);
}

const char *path_join(Arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || folder[0] == '\0')
        return path;
    return str_concat(arena, folder, str_ends(folder, "/") ? "" : "/", path);
}

/* False for some paths that are normal too. Telling the usual ones saves a tenth of a health config's instructions. */
static bool is_normal(const char *path) {
    if (path[0] == '\0' || path[0] == '.')
        return false;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        if (slash[1] == '/' || slash[1] == '.' || slash[1] == '\0')
            return false;
    }
    return true;
}

const char *path_normal(Arena *arena, const char *path) {
    if (is_normal(path))
        return arena_string(arena, path);
    char *normal = arena_alloc(arena, strlen(path) + 2);
    const size_t root = path[0] == '/';
    size_t size = root;
    size_t depth = 0; /* the components that a ".." can take back */
    normal[0] = '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        for (length = 0; path[length] && path[length] != '/';)
            length++;
        const bool up = length == 2 && str_starts(path, "..");
        if (up && depth > 0) {
            for (depth--; size > root && normal[--size] != '/';)
                continue;
        } else if (up ? !root : length > 1 || (length == 1 && path[0] != '.')) {
            if (size > root)
                normal[size++] = '/';
            memcpy(normal + size, path, length);
            size += length;
            depth += !up;
        }
    }
    normal[size] = '\0';
    return size > 0 ? normal : ".";
}

bool path_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (path[length] == '\0' || path[length] == '/' || str_equal(folder, "/"));
}

const char *dotted_key(Arena *arena, const char *above, const char *key) {
    return str_concat(arena, above, above[0] ? "." : "", key);
}

const char *dotted_item(Arena *arena, const char *above, size_t index) {
    return arena_format(arena, "%s[%zu]", above, index);
}
