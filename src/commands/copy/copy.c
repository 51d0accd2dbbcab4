/* The copy command: it writes templates, with the changes that the options ask for, and says what is left to do. */
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "base/table.h"
#include "commands/call.h"
#include "commands/copy/template.h"
#include "commands/edit/changes.h"
#include "commands/edit/next_steps.h"
#include "commands/edit/values.h"

/* Telling a user's file from a template of the same name, so that `copy` never invites its loss */

static _Noreturn void refuse_users_file(Arena *arena, const char *path) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT,
               "%s is your own, and copy takes only the built-in templates, so nothing was written; change it with "
               "`cvsconf edit %s`. For a fresh copy elsewhere, give the template's bare name, without .json, and a new "
               "folder as --output",
               quoted(arena, path), shell_path(arena, path));
}

/* Refuses an operand that can only mean a file of the user's. */
static void refuse_own_path(Arena *arena, const char *operand) {
    if (catalog_lookup(arena, operand) && !str_starts(operand, "./"))
        return;
    const char *path = file_exists(operand) ? operand : str_concat(arena, operand, ".json", "");
    if (file_exists(path) && !file_is_folder(path))
        refuse_users_file(arena, path);
}

/* Refuses a file that is named like the operand, and is neither the `original` nor already the `copy` to be made. */
static void refuse_changed_namesake(Arena *arena, const char *operand, Bytes original, Bytes copy) {
    if (!file_exists(operand) || file_is_folder(operand))
        return;
    const Bytes content = file_read(arena, operand).content;
    if (!same_bytes(content, original) && !same_bytes(content, copy))
        refuse_users_file(arena, operand);
}

/* Refuses to write over a file that holds something else than `copy`. */
static void refuse_to_discard(Arena *arena, const char *path, Bytes copy) {
    if (!file_exists(path) || file_is_special(path))
        return;
    const FileRead old = file_read(arena, path);
    if (!old.fault && !same_bytes(old.content, copy))
        arena_fail(arena, CVSCONF_FILE_EXISTS,
                   "%s exists and differs, so nothing was written; change your configs with `cvsconf edit`, or copy to "
                   "another folder with --output (--force would discard what the file holds)",
                   path);
}

/* What `copy --all` did to several configs alike, which it says once */

typedef struct {
    const char *text;
    size_t configs;
} SharedLine;

typedef struct {
    SharedLine **items;
    size_t count;
    Map by_text;
} SharedLines;

static char *copy_of_changes(Arena *arena, const ConfigDraft *draft) {
    return arena_string(arena, text_string(draft->changes));
}

static void count_line(Arena *arena, SharedLines *shared, const char *text) {
    SharedLine *line = map_get(&shared->by_text, text);
    if (!line) {
        line = arena_alloc(arena, sizeof *line);
        line->text = text;
        *map_slot(arena, &shared->by_text, text) = line;
        ARENA_PUSH(arena, shared->items, shared->count, line);
    }
    line->configs++;
}

static SharedLines shared_lines_of(Arena *arena, const ConfigDraft *drafts, size_t count) {
    SharedLines shared = {0};
    for (size_t i = 0; i < count; i++) {
        for (char *rest = copy_of_changes(arena, &drafts[i]), *text; (text = str_split(&rest, '\n')) && text[0];) {
            /* A line with a cell's key stays with its config, where it can be looked up. */
            if (!strchr(text, '='))
                count_line(arena, &shared, text);
        }
    }
    return shared;
}

/* Prints the lines of a draft's changes that no other draft has. */
static void tell_own_lines(const SharedLines *shared, const ConfigDraft *draft, Text *out) {
    for (char *rest = copy_of_changes(out->arena, draft), *text; (text = str_split(&rest, '\n')) && text[0];) {
        const SharedLine *line = map_get(&shared->by_text, text);
        if (!line || line->configs == 1)
            text_printf(out, "%s\n", text);
    }
}

static void tell_shared_lines(const SharedLines *shared, Text *out) {
    Table table = {.arena = out->arena, .columns = 2};
    for (size_t i = 0; i < shared->count; i++) {
        if (shared->items[i]->configs == 1)
            continue;
        table_add(&table, "%zu configs", shared->items[i]->configs);
        table_add(&table, "%s", shared->items[i]->text);
    }
    text_add(out, table.count ? "\nIn several configs:\n" : "");
    table_write(&table, 2, out);
}

/* Choosing, changing and writing the files */

/* One call's work. `entries` and `drafts` are in step. */
typedef struct {
    Arena *arena;
    const Options *options;
    const Entry **entries;
    ConfigDraft *drafts;
    size_t count;
    SavedFile *files; /* each config after its threshold files, and then any files that are copied as they are */
    size_t file_count;
    Map by_path;
    const char *site;      /* the folder of --all, which `validate` can take whole; else NULL */
    const char *left_out;  /* the lines that name the templates that cannot run there */
    const char *not_asked; /* the lines that name the bring-up templates that the values have no section for */
} CopyCall;

static void add_template(CopyCall *copy, const Entry *entry) {
    size_t count = copy->count;
    ARENA_PUSH(copy->arena, copy->entries, count, entry);
    ARENA_PUSH(copy->arena, copy->drafts, copy->count, template_open(copy->arena, entry, copy->options->gpu));
}

static void change_templates(const CopyCall *copy) {
    if (!copy->count)
        return;
    const Cluster cluster = target_cluster(copy->arena, copy->options);
    templates_move_homes(copy->drafts, copy->count, &cluster);
    make_changes(copy->drafts, copy->count, copy->options);
}

/* The entry's index, or `count` if it has not been added. */
static size_t index_of(const CopyCall *copy, const Entry *entry) {
    size_t index = 0;
    while (index < copy->count && copy->entries[index] != entry)
        index++;
    return index;
}

static void add_file(CopyCall *copy, const char *path, Bytes content) {
    if (map_get(&copy->by_path, path))
        return;
    *map_slot(copy->arena, &copy->by_path, path) = copy;
    ARENA_PUSH(copy->arena, copy->files, copy->file_count, ((SavedFile){.path = path, .content = content}));
}

static void add_files_of(CopyCall *copy, const ConfigDraft *draft) {
    Arena *arena = copy->arena;
    for (size_t i = 0; i < draft->threshold_count; i++) {
        const Draft *thresholds = &draft->thresholds[i].draft;
        const char *name = path_name(thresholds->source->path);
        if (str_equal(name, path_name(draft->path)))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is the name of the config's threshold file; choose another",
                       draft->path);
        add_file(copy, path_join(arena, path_folder(arena, draft->path), name), draft_text(thresholds));
    }
    add_file(copy, draft->path, draft_text(&draft->config));
}

static Save prepare(const CopyCall *copy) {
    Lock *lock = save_lock(copy->arena, NULL, 0, &copy->options->notices);
    (void)save_lock_covers(lock, copy->files, copy->file_count);
    for (size_t i = copy->file_count; !copy->options->force && i-- > 0;)
        refuse_to_discard(copy->arena, copy->files[i].path, copy->files[i].content);
    return save_prepare(lock, copy->files, copy->file_count, copy->options->force);
}

static void tell_written(const SavedFile *files, size_t count, Text *out) {
    for (const SavedFile *file = files; file < files + count; file++)
        text_whole_line(
            out, 0, arena_format(out->arena, file->unchanged ? "kept %s, which is the same" : "wrote %s", file->path));
}

static void tell_copy(const CopyCall *copy, Text *out) {
    Arena *scratch = arena_child(copy->arena);
    NextSteps steps = {.arena = copy->arena, .options = copy->options};
    const SavedFile *file = copy->files;
    const SharedLines shared = shared_lines_of(copy->arena, copy->drafts, copy->site ? copy->count : 0);
    for (size_t i = 0; i < copy->count; i++) {
        const ConfigDraft loading = config_draft_in(scratch, &copy->drafts[i]), *draft = &loading;
        const Config *config = load_at_site(draft, copy->entries[i], copy->options);
        text_add(out, i ? "\n" : "");
        tell_written(file + draft->threshold_count, 1, out);
        tell_written(file, draft->threshold_count, out);
        file += draft->threshold_count + 1;
        tell_own_lines(&shared, draft, out);
        tell_warnings(draft, config, out);
        next_steps_add(&steps, config);
        arena_clear(scratch);
    }
    tell_written(file, copy->file_count - (size_t)(file - copy->files), out);
    tell_shared_lines(&shared, out);
    if (copy->left_out && copy->left_out[0])
        text_printf(out, "\nLeft out, as they cannot run here:\n%s", copy->left_out);
    if (copy->not_asked && copy->not_asked[0])
        text_printf(out, "\nLeft out until the values file has a section for the suite, even an empty one:\n%s",
                    copy->not_asked);
    if (copy->count)
        tell_next_steps(&steps, copy->site, out);
}

static void write_copy(const CopyCall *copy, Text *out) {
    const Save save = prepare(copy);
    Text told = text_held_for(out);
    tell_copy(copy, &told);
    save_commit(save);
    save_tell(save, &told, out);
}

static void refuse_standard_output(Arena *arena, const char *destination) {
    if (destination && str_equal(destination, "-"))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "copy writes several files, so --output cannot be standard output");
}

static bool names_a_file(const char *destination) {
    return destination && str_ends(destination, ".json") && !file_is_folder(destination);
}

static const char *target_path(Arena *arena, const char *destination, const CatalogFile *file) {
    return names_a_file(destination) ? destination
                                     : path_join(arena, destination ? destination : "", path_name(file->path));
}

/* Refuses several nodes for single templates, unless a distributed one is copied too, which the nodes are then for. */
static void require_mode(const CopyCall *copy) {
    size_t single = copy->count;
    for (size_t i = copy->count; i-- > 0;) {
        if (copy->entries[i]->distributed)
            return;
        single = entry_trains(copy->entries[i]) ? i : single;
    }
    const int64_t nodes = single < copy->count ? target_cluster(copy->arena, copy->options).nodes : 0;
    if (nodes <= 1)
        return;
    const Entry *other = catalog_distributed(copy->entries[single]);
    arena_fail(copy->arena, CVSCONF_BAD_ARGUMENT, "%s is for one node; for %lld, start from %s",
               copy->drafts[single].path, (long long)nodes,
               other ? path_name(other->file->path) : "a distributed template");
}

static const CatalogFile *add_named(CopyCall *copy, const char *name) {
    refuse_own_path(copy->arena, name);
    const CatalogFile *file = catalog_find(copy->arena, name);
    const Entry *entry = catalog_entry_of(file);
    if (!entry && options_have_changes(copy->options))
        arena_fail(copy->arena, CVSCONF_BAD_ARGUMENT,
                   "changes such as --gpu are for a config, not for a threshold file");
    if (entry && index_of(copy, entry) == copy->count)
        add_template(copy, entry);
    return file;
}

static void add_named_draft(CopyCall *copy, size_t index, const char *destination) {
    ConfigDraft *draft = &copy->drafts[index];
    if (draft->cannot_run)
        arena_fail(copy->arena, CVSCONF_BAD_ARGUMENT, "%s%s; nothing was written",
                   copy->count > 1 ? str_concat(copy->arena, draft->path, ": ", "") : "", draft->cannot_run);
    draft->path = target_path(copy->arena, destination, copy->entries[index]->file);
    add_files_of(copy, draft);
}

static void catalog_copy(const Options *options, const char *const *names, size_t count, const char *destination,
                         Text *out) {
    Arena *arena = out->arena;
    CopyCall copy = {.arena = arena, .options = options};
    const CatalogFile **files = arena_array(arena, count, sizeof(const CatalogFile *));
    for (size_t i = 0; i < count; i++)
        files[i] = add_named(&copy, names[i]);
    refuse_standard_output(arena, destination);
    if (count > 1 && names_a_file(destination))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "several templates need a folder as --output, and %s names one file",
                   destination);
    require_mode(&copy);
    change_templates(&copy);
    /* With --force or --output, a template's name means the template, whatever file has that name too. */
    for (size_t i = 0; i < count && !options->force && !destination; i++) {
        const size_t index = index_of(&copy, catalog_entry_of(files[i]));
        refuse_changed_namesake(arena, names[i], files[i]->content,
                                index < copy.count ? draft_text(&copy.drafts[index].config) : files[i]->content);
    }
    for (size_t i = 0; i < copy.count; i++)
        add_named_draft(&copy, i, destination);
    for (size_t i = 0; i < count; i++)
        add_file(&copy, target_path(arena, destination, files[i]), files[i]->content);
    write_copy(&copy, out);
}

/* Keeps the drafts that can run, and returns a line for each of the others. */
static const char *leave_out_unfit(CopyCall *copy) {
    Text lines = text_new(copy->arena);
    const char **reasons = reasons_to_leave_out(copy->drafts, copy->entries, copy->count, copy->options);
    size_t kept = 0;
    for (size_t i = 0; i < copy->count; i++) {
        const char *why = reasons[i];
        if (why && !kept && i + 1 == copy->count)
            arena_fail(copy->arena, CVSCONF_BAD_ARGUMENT,
                       "no template can run with these changes, so nothing was written; as for %s: %s",
                       copy->drafts[i].path, why);
        if (why) {
            text_line(&lines, "  %s: %s", copy->drafts[i].path, why);
            continue;
        }
        copy->entries[kept] = copy->entries[i];
        copy->drafts[kept++] = copy->drafts[i];
    }
    copy->count = kept;
    return text_string(&lines);
}

static void add_site(CopyCall *copy, const char *folder) {
    const Gpu *gpu = copy->options->gpu;
    refuse_standard_output(copy->arena, folder);
    Text not_asked = text_new(copy->arena);
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        /* A bring-up template has placeholders of its own, which a site's values must be ready for. */
        if (!entry_trains(entry) && !values_name_suite(copy->arena, copy->options, entry_suite(copy->arena, entry)))
            text_line(&not_asked, "  %s: \"%s\"", path_name(entry->file->path), entry->suite);
        else if (!entry->example && (!gpu || template_suits_gpu(entry, gpu)))
            add_template(copy, entry);
    }
    copy->not_asked = text_string(&not_asked);
    change_templates(copy);
    copy->left_out = leave_out_unfit(copy);
    copy->site = folder[0] ? folder : ".";
    for (ConfigDraft *draft = copy->drafts; draft < copy->drafts + copy->count; draft++) {
        draft->path = path_join(copy->arena, folder, draft->path);
        add_files_of(copy, draft);
    }
}

static void catalog_copy_all(const Options *options, const char *folder, Text *out) {
    CopyCall copy = {.arena = out->arena, .options = options};
    if (options_have_changes(options)) {
        add_site(&copy, folder);
    } else {
        for (const CatalogFile *file = CATALOG_FILES; file->path; file++)
            add_file(&copy, path_join(copy.arena, folder, file->path), file->content);
    }
    write_copy(&copy, out);
}

typedef struct {
    const char *const *names;
    size_t count;
} TemplateNames;

static void copy(const WriteCall *command, Text *out) {
    const TemplateNames *templates = command->subject;
    require_argument(out->arena, templates->names, "the list of templates");
    if (templates->count == 0)
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "there is no template to copy");
    for (size_t i = 0; i < templates->count; i++)
        require_argument(out->arena, templates->names[i], "the template's name");
    catalog_copy(&command->context->options, templates->names, templates->count, command->path, out);
}

cvsconf_status cvsconf_copy_several(cvsconf_context *context, const char *const *names, size_t count,
                                    const char *destination, const cvsconf_sink *sink) {
    return call_write((WriteCall){copy, context, sink, .path = destination, .subject = &(TemplateNames){names, count}});
}

cvsconf_status cvsconf_copy(cvsconf_context *context, const char *name, const char *destination,
                            const cvsconf_sink *sink) {
    return cvsconf_copy_several(context, &name, 1, destination, sink);
}

static void copy_all(const WriteCall *command, Text *out) {
    require_argument(out->arena, command->path, "the folder");
    catalog_copy_all(&command->context->options, command->path, out);
}

cvsconf_status cvsconf_copy_all(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return call_write((WriteCall){copy_all, context, sink, .path = folder});
}
