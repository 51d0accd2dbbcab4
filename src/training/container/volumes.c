#include "training/container/volumes.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "training/container/shell.h"

static Volume parse_volume(Arena *arena, const Value *value) {
    const char *parts[3] = {"", "", ""};
    size_t count = 0;
    for (char *rest = arena_string(arena, shell_sees(arena, value->text)); rest; count++) {
        const char *part = str_split(&rest, ':');
        if (count < COUNT_OF(parts))
            parts[count] = part;
    }
    Volume volume = {value, count > 1 ? parts[0] : "", parts[count > 1], parts[2], count, NULL, NULL, false};
    volume.normal_source = path_normal(arena, volume.source);
    volume.normal_target = path_normal(arena, volume.target);
    for (char *rest = count > 2 ? arena_string(arena, volume.modes) : NULL; rest;)
        volume.read_only |= str_equal(str_split(&rest, ','), "ro");
    return volume;
}

void volumes_read(Config *config) {
    const Value *list = config->training->common->container.runtime.args.volumes;
    Volumes *volumes = arena_alloc(config->arena, sizeof *volumes);
    /* Under a misspelt key every mount is lost, and the finding on that key is enough. */
    const bool misspelt =
        list->state == VALUE_ABSENT && !config->diag->assume_nothing && find_misspelling(list->owner, list->key);
    volumes->incomplete = list->state == VALUE_FAULTY || misspelt;
    size_t empty = 0;
    VALUE_EACH (value, list) {
        volumes->incomplete |= !usable(value) || shell_expands(value->text);
        /* An empty one is an error, and a flood of them is not worth its memory. */
        if (usable(value) && (value->text[0] || empty++ < LIMIT_SHORT_ENTRIES))
            ARENA_PUSH(config->arena, volumes->items, volumes->count, parse_volume(config->arena, value));
    }
    config->training->volumes = volumes;
}

const char *ssh_volume(Arena *arena, const Config *config) {
    return str_concat(arena, "/home/", config->user ? config->user : "USER", "/.ssh:" SSH_TARGET);
}

bool starts_container(const Config *config) {
    const Value *lifetime = config->training->common->container.lifetime;
    return usable(lifetime) && !str_equal(lifetime->text, "no_launch");
}

const Volume *volume_holding(const Config *config, const char *path) {
    const char *normal = path_normal(config->arena, path);
    const Volume *innermost = NULL;
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        const Volume *volume = &config->training->volumes->items[i];
        if (path_within(normal, volume->normal_target) &&
            (!innermost || strlen(volume->normal_target) > strlen(innermost->normal_target)))
            innermost = volume;
    }
    return innermost;
}

Mount mount_of(const Config *config, const char *path) {
    if (!starts_container(config))
        return MOUNT_UNKNOWN;
    const Volume *innermost = volume_holding(config, path);
    if (innermost && str_equal(innermost->normal_source, innermost->normal_target))
        return innermost->read_only ? MOUNT_READ_ONLY : MOUNT_WRITABLE;
    return config->training->volumes->incomplete ? MOUNT_UNKNOWN : MOUNT_NONE;
}

bool volumes_cover(const Config *config, const char *path) {
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        if (path_within(path, config->training->volumes->items[i].normal_target))
            return true;
    }
    return false;
}

bool volumes_are_certain(const Config *config) {
    return starts_container(config) && !config->training->volumes->incomplete;
}

bool is_in_no_volume(const Config *config, const char *path) {
    return path && volumes_are_certain(config) && !volume_holding(config, path);
}

Finding *explained_by_volumes(const Config *config, Finding *finding) {
    for (size_t i = 0; i < config->training->volumes->count; i++)
        finding_explained_by(finding, config->training->volumes->items[i].value);
    return finding;
}

Finding *advise_mount(const Config *config, Finding *finding, const char *path) {
    Arena *arena = finding->arena;
    explained_by_volumes(config, finding);
    const char *folder = path_folder(arena, path_normal(arena, path));
    if (path[0] != '/')
        return finding_help(finding, "write an absolute path inside a volume that has the same path on both sides");
    if (str_equal(folder, "/"))
        folder = path;
    return finding_help(finding, "add %s to container.runtime.args.volumes, or use a folder inside such a volume",
                        quoted(arena, str_concat(arena, folder, ":", folder)));
}
