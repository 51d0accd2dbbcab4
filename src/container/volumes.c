#include "container/volumes.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"

static Volume parse_volume(Arena *arena, Value *value) {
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
    const Value *list = config->common->container.runtime.args.volumes;
    /* Under a misspelt key every mount is lost, and the finding on that key is enough. */
    const bool misspelt = list->state == VALUE_ABSENT && !config->diag.ignored[RULE_UNKNOWN_KEY] &&
                          find_misspelling(list->owner, list->key);
    config->volumes_in_doubt = list->state == VALUE_FAULTY || misspelt;
    VALUE_EACH (value, list) {
        config->volumes_in_doubt |= !usable(value);
        if (usable(value))
            ARENA_PUSH(config->arena, config->volumes, config->volume_count, parse_volume(config->arena, value));
    }
}

const char *ssh_volume(Arena *arena, const Config *config) {
    return str_concat(arena, "/home/", config->user ? config->user : "USER", "/.ssh:" SSH_TARGET);
}

bool starts_container(const Config *config) {
    const Value *lifetime = config->common->container.lifetime;
    return usable(lifetime) && !str_equal(lifetime->text, "no_launch");
}

Mount mount_of(const Config *config, const char *path) {
    if (!starts_container(config))
        return MOUNT_UNKNOWN;
    const char *normal = path_normal(config->arena, path);
    const Volume *innermost = NULL;
    for (const Volume *volume = config->volumes; volume && volume < config->volumes + config->volume_count; volume++) {
        if (path_within(normal, volume->normal_target) &&
            (!innermost || strlen(volume->normal_target) > strlen(innermost->normal_target)))
            innermost = volume;
    }
    if (innermost && str_equal(innermost->normal_source, innermost->normal_target))
        return innermost->read_only ? MOUNT_READ_ONLY : MOUNT_WRITABLE;
    return config->volumes_in_doubt ? MOUNT_UNKNOWN : MOUNT_NONE;
}

Finding *advise_mount(Finding *finding, const char *path) {
    Arena *arena = finding->arena;
    const char *folder = path_folder(arena, path_normal(arena, path));
    if (path[0] != '/')
        return finding_help(finding, "write an absolute path inside a volume that has the same path on both sides");
    if (str_equal(folder, "/"))
        folder = path;
    return finding_help(finding, "add %s to container.runtime.args.volumes, or use a folder inside such a volume",
                        quoted(arena, str_concat(arena, folder, ":", folder)));
}
