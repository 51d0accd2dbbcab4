#include "base/path.h"
#include "base/save.h"
#include "base/str.h"
#include "catalog/catalog.h"
#include "change/changes.h"
#include "change/next_steps.h"

static const char *name_of(const Entry *entry) {
    return path_name(entry->file->path);
}

static _Noreturn void refuse_gpu(Arena *arena, const Entry *entry, const Gpu *gpu) {
    const Entry *other = catalog_for_gpu(entry, gpu);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is for %s, not %s; %s%s", name_of(entry),
               word_list(arena, entry_gpu_names(arena, entry), "and"), gpu->name,
               other ? "use " : "`cvsconf list` shows the templates and their GPUs", other ? name_of(other) : "");
}

static ConfigDraft open_template(Arena *arena, const Entry *entry, const Gpu *gpu, Text *changes) {
    ConfigDraft template = {arena,
                            name_of(entry),
                            entry_suite(arena, entry),
                            .backends = entry->backends,
                            .changes = changes,
                            .is_template = true};
    template.config = draft_new(arena, template.path, entry->file->content);
    for (const ServedGpu *served = entry->gpus; served->gpu; served++) {
        const CatalogFile *file = served->thresholds;
        if (gpu && !str_equal(gpu->name, served->gpu))
            continue;
        const ThresholdDraft thresholds = {served_gpu(arena, served),
                                           draft_new(arena, path_name(file->path), file->content)};
        ARENA_PUSH(arena, template.thresholds, template.threshold_count, thresholds);
    }
    if (gpu && !template.thresholds)
        refuse_gpu(arena, entry, gpu);
    return template;
}

static void require_mode(Arena *arena, const Entry *entry, int64_t nodes) {
    const Entry *other = entry->distributed || nodes <= 1 ? entry : catalog_distributed(entry);
    if (other != entry)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is for one node; for %lld, start from %s", name_of(entry),
                   (long long)nodes, other ? name_of(other) : "a distributed template");
}

static const char *target_path(Arena *arena, const char *destination, const char *name) {
    if (!destination)
        return name;
    if (str_equal(destination, "-"))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "copy writes several files, so --output cannot be standard output");
    return str_ends(destination, ".json") && !file_is_folder(destination) ? destination
                                                                          : path_join(arena, destination, name);
}

static void tell_written(const SavedFile *file, Text *out) {
    text_line(out, file->unchanged ? "kept %s, which is the same" : "wrote %s", file->path);
}

static void copy_config(Options *options, const Entry *entry, const char *path, Text *out) {
    Arena *arena = out->arena;
    Text changes = text_new(arena);
    ConfigDraft template = open_template(arena, entry, options->gpu, &changes);
    require_mode(arena, entry, options->nodes);
    make_changes(&template, 1, options);
    if (template.cannot_run)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s; nothing was written", template.cannot_run);
    template.path = path;
    const Config *config = config_draft_load(&template, options->nodes);
    const size_t last = template.threshold_count;
    SavedFile *files = arena_array(arena, last + 1, sizeof *files);
    for (size_t i = 0; i < last; i++) {
        const Source *source = template.thresholds[i].draft.source;
        files[i] =
            (SavedFile){.path = path_join(arena, path_folder(arena, path), source->path), .content = source->text};
        if (str_equal(source->path, path_name(path)))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is the name of the config's threshold file; choose another",
                       path);
    }
    files[last] = (SavedFile){.path = path, .content = draft_text(&template.config)};
    const Save save = save_prepare(arena, files, last + 1, options->force);
    Text told = text_held_for(out);
    for (size_t i = 0; i <= last; i++)
        tell_written(&files[(last + i) % (last + 1)], &told);
    text_add(&told, text_string(&changes));
    tell_next_steps(&config, 1, NULL, options, &told);
    save_commit(save);
    text_release(&told, out);
}

static void copy_unchanged(SavedFile *files, size_t count, const Options *options, Text *out) {
    const Save save = save_prepare(out->arena, files, count, options->force);
    Text told = text_held_for(out);
    for (size_t i = 0; i < count; i++)
        tell_written(&files[i], &told);
    save_commit(save);
    text_release(&told, out);
}

static void refuse_changes(Arena *arena, const Options *options, const char *what) {
    if (options_have_changes(options))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--gpu, --nodes and --set are for one config, not for %s", what);
}

void catalog_copy(Options *options, const char *name, const char *destination, Text *out) {
    const CatalogFile *found = catalog_find(out->arena, name);
    const Entry *entry = catalog_entry_of(found);
    SavedFile file = {.path = target_path(out->arena, destination, path_name(found->path)), .content = found->content};
    if (entry) {
        copy_config(options, entry, file.path, out);
        return;
    }
    refuse_changes(out->arena, options, "a threshold file");
    copy_unchanged(&file, 1, options, out);
}

void catalog_copy_all(const Options *options, const char *folder, Text *out) {
    Arena *arena = out->arena;
    refuse_changes(arena, options, "--all");
    SavedFile *files = NULL;
    size_t count = 0;
    for (const CatalogFile *file = CATALOG_FILES; file->path; file++)
        ARENA_PUSH(arena, files, count,
                   ((SavedFile){.path = path_join(arena, folder, file->path), .content = file->content}));
    copy_unchanged(files, count, options, out);
}
