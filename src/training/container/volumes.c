/* Docker volumes: reading them, finding the one that holds a path, and checking them. */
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
        /* An empty volume is an error. Only the first few are kept, so that a flood of them takes little memory. */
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

/* ---- Docker's grammar for a volume: [source:]target[:modes] ---- */

static const Rule RULE_VOLUME_SYNTAX = {
    .name = "volume-syntax",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a volume that Docker refuses",
    .why =
        "The form is a target, or source:target with optional :modes. The target is absolute and not /, and a source "
        "with a slash is absolute too. One that starts with ./ depends on Docker's version, and is a warning. "
        "There is at most one mode of each kind; nocopy needs a named volume, and propagation a host path.",
    .wrong = "\"/mnt/corpus:corpus\"",
    .right = "\"/mnt/corpus:/corpus\"",
    .evidence = {{"moby/moby", "b985e231", "daemon/volume/mounts/linux_parser.go", ONLY_READ}},
};

static const Rule RULE_VOLUME_TARGET = {
    .name = "volume-target",
    .severity = CVSCONF_ERROR,
    .summary = "two volumes with one target",
    .why = "Docker refuses to start such a container. CVS mounts the user's SSH keys on /host_ssh, so that target is "
           "taken.",
    .wrong = "[\"/mnt/a:/data\", \"/mnt/b:/data\"]",
    .right = "[\"/mnt/a:/data/a\", \"/mnt/b:/data/b\"]",
    .evidence = {{"moby/moby", "b985e231", "daemon/volumes.go", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/container.py", ONLY_READ}},
};

enum { ACCESS = 1 << 0, LABEL = 1 << 1, COPYING = 1 << 2, CONSISTENCY = 1 << 3, PROPAGATION = 1 << 4 };

static const struct {
    char name[12];
    unsigned kind;
} MODES[] = {{"ro", ACCESS},
             {"rw", ACCESS},
             {"z", LABEL},
             {"Z", LABEL},
             {"nocopy", COPYING},
             {"cached", CONSISTENCY},
             {"delegated", CONSISTENCY},
             {"consistent", CONSISTENCY},
             {"private", PROPAGATION},
             {"rprivate", PROPAGATION},
             {"shared", PROPAGATION},
             {"rshared", PROPAGATION},
             {"slave", PROPAGATION},
             {"rslave", PROPAGATION}};

/* The kind of a volume's mode; 0 if Docker has no such mode. */
static unsigned kind_of_mode(const char *mode) {
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        if (str_equal(mode, MODES[i].name))
            return MODES[i].kind;
    }
    return 0;
}

static const char *modes_fault(Arena *arena, const Volume *volume) {
    unsigned kinds = 0;
    for (char *rest = volume->parts > 2 ? arena_string(arena, volume->modes) : NULL; rest;) {
        const unsigned kind = kind_of_mode(str_split(&rest, ','));
        if (!kind)
            return "a mode must be ro, rw, z or another that Docker knows";
        if (kinds & kind)
            return "it has two modes of one kind, such as both ro and rw, or z and Z";
        kinds |= kind;
    }
    const bool named = is_alphanumeric(volume->source[0]);
    if (named && (kinds & PROPAGATION))
        return "a propagation mode needs a host path as the source";
    return !named && (kinds & COPYING) ? "nocopy needs a named volume as the source" : NULL;
}

static bool is_dot_relative(const char *source) {
    return str_equal(source, ".") || str_equal(source, "..") || str_starts(source, "./") || str_starts(source, "../");
}

static const char *volume_fault(Arena *arena, const Volume *volume) {
    const char *source = volume->source;
    if (volume->parts > 3)
        return "it has more than two colons";
    if (volume->target[0] != '/')
        return "the target, inside the container, must be an absolute path";
    if (str_equal(volume->normal_target, "/"))
        return "the target cannot be /";
    if (volume->parts > 1 && source[0] != '/' && !is_dot_relative(source) &&
        !(is_alphanumeric(source[0]) && str_is_alphanumeric(source, "_.-")))
        return "the source must be an absolute path, or the name of a Docker volume";
    return modes_fault(arena, volume);
}

static void check_volume(const Config *config, const Volume *volume) {
    const char *fault = volume_fault(config->arena, volume);
    if (fault)
        finding_help(config_report_exclusive(config, &RULE_VOLUME_SYNTAX, CVSCONF_ERROR, volume->value,
                                             "Docker would refuse this volume: %s", fault),
                     "write it like \"/mnt/data:/mnt/data\" or \"/mnt/data:/data:ro\"");
    else if (is_dot_relative(volume->source))
        finding_help(config_report_exclusive(
                         config, &RULE_VOLUME_SYNTAX, CVSCONF_WARNING, volume->value,
                         "only newer Docker versions take a relative source, and then from the login folder"),
                     "write the source as an absolute path");
}

/* Docker merges identical volumes, so only differing ones with one target are reported. */
static void check_target(const Config *config, const Volume *volume, Map *by_target) {
    Arena *arena = config->arena;
    const char *text = shell_sees(arena, volume->value->text);
    void **slot = map_slot(arena, by_target, volume->normal_target);
    if (!*slot)
        *slot = (void *)(str_equal(volume->normal_target, SSH_TARGET) ? ssh_volume(arena, config) : text);
    if (!str_equal(*slot, text))
        finding_help(config_report_exclusive(config, &RULE_VOLUME_TARGET, CVSCONF_ERROR, volume->value,
                                             "%s is also the target of %s%s; Docker would refuse the container",
                                             quoted(arena, volume->target),
                                             str_equal(volume->normal_target, SSH_TARGET) ? "CVS's own " : "",
                                             quoted(arena, *slot)),
                     "delete one, or give it another target");
}

static void check_volumes(const Config *config) {
    Map by_target = {0};
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        const Volume *volume = &config->training->volumes->items[i];
        const bool expands = shell_expands(volume->value->text);
        check_shell_text(config, volume->value);
        if (!expands) {
            check_volume(config, volume);
            check_target(config, volume, &by_target);
        }
    }
}

const Check CHECK_VOLUMES = {.of_config = check_volumes, .rules = {&RULE_VOLUME_SYNTAX, &RULE_VOLUME_TARGET}};
