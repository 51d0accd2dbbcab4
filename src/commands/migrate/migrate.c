/* The migrate command: it finds the configs in older formats, has each suite's Converter build the new files, and
 * writes all of them or none. */
#include <sys/stat.h>

#include "base/path.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "commands/call.h"
#include "commands/migrate/report.h"
#include "config/document.h"
#include "document/findings/findings.h"
#include "load/load.h"
#include "load/recognise.h"
#include "load/search.h"
#include "training/limits/origins.h"

typedef struct {
    Arena *arena;
    Arena *scratch; /* of the file at hand */
    const char *folder;
    Text report;
    const char **left_out; /* a line for each config that is not converted; they end the report, to be seen */
    size_t left_out_count;
    Map names;
    Map sole_thresholds; /* by folder: the name of its only threshold file, or "" */
    Map seen, originals; /* by file_id(); `originals` has their paths */
    const char **others; /* the file_id() of each file that is no config */
    SavedFile *files;
    size_t file_count, other_count, converted, current, unconverted;
    LeftToDo left;
    const JsonNode **repeated; /* in the config at hand and its threshold file */
    size_t repeated_count;
} MigrateCall;

/* Identifies a file, whichever link leads to it; NULL if there is no such file. */
static const char *file_id(Arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    return arena_format(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static void note_original(MigrateCall *call, const char *path) {
    const char *id = file_id(call->arena, path);
    if (id)
        *map_slot(call->arena, &call->originals, id) = arena_string(call->arena, path);
}

static void require_valid_json(Arena *arena, Diag *diag, const Source *source, const JsonNode *root) {
    const Findings findings = findings_list(diag, (RuleList){0});
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = findings.items[i];
        if (finding->severity == CVSCONF_ERROR)
            arena_fail(arena, CVSCONF_BAD_INPUT, "cannot migrate %s:%u:%u: %s; nothing was written", source->path,
                       (unsigned)finding->from.line, (unsigned)finding->from.column, finding->message);
    }
    if (!json_is(root, CVSCONF_OBJECT))
        arena_fail(arena, CVSCONF_BAD_INPUT, "cannot migrate %s: it is no JSON object; nothing was written",
                   source->path);
}

/* Python reads only the last of two equal keys, so the others move from the tree to `repeated`. */
static void take_out_repeated(MigrateCall *call, JsonNode *node) {
    Map last = {0};
    JSON_EACH (child, node) {
        if (child->key)
            *map_slot(call->scratch, &last, child->key) = child;
    }
    for (JsonNode **link = &node->child; *link;) {
        JsonNode *child = *link;
        if (child->key && map_get(&last, child->key) != child) {
            ARENA_PUSH(call->scratch, call->repeated, call->repeated_count, child);
            *link = child->next;
            node->count--;
        } else {
            take_out_repeated(call, child);
            link = &child->next;
        }
    }
}

/* The file that the config names, or else the only one beside it; NULL if there is neither. */
static const char *thresholds_path(MigrateCall *call, const JsonNode *root) {
    Arena *arena = call->scratch;
    const char *folder = path_folder(arena, root->source->path);
    const char *written = json_string(json_get(root, "threshold_json"));
    const char *name = str_trimmed(arena, written ? written : "");
    if (!name[0] && !(name = map_get(&call->sole_thresholds, folder))) {
        const ThresholdNames beside = threshold_names_in(folder_read(arena, folder));
        name = *map_slot(call->arena, &call->sole_thresholds, arena_string(call->arena, folder)) =
            arena_string(call->arena, beside.count == 1 ? beside.first : "");
    }
    return name[0] ? path_join(arena, folder, name) : NULL;
}

static const JsonNode *read_thresholds(MigrateCall *call, Migration *migration) {
    Arena *arena = call->scratch;
    const char *path = thresholds_path(call, migration->old);
    if (!path || !file_exists(path)) {
        migration_gap(migration, "no limits were carried over: %s. Restore it and migrate again, or " SET_LIMITS_ANEW,
                      path ? str_concat(arena, "the threshold file ", quoted(arena, path), " is missing")
                           : "threshold_json names no file, and there is not exactly one beside the config");
        return NULL;
    }
    const FileRead file = file_read(arena, path);
    if (file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", path, file.fault);
    note_original(call, path);
    Diag diag = {.arena = arena};
    Source *source = source_new(arena, path, SOURCE_THRESHOLDS, file);
    JsonNode *root = json_parse(&diag, source);
    require_valid_json(arena, &diag, source, root);
    take_out_repeated(call, root);
    return root;
}

static void add_file(MigrateCall *call, const char *name, Bytes content) {
    const SavedFile file = {.path = path_join(call->arena, call->folder, name),
                            .content = bytes_copy(call->arena, content)};
    ARENA_PUSH(call->arena, call->files, call->file_count, file);
}

/* The threshold file, with a record of the job that its one cell is for, if the old files tell that. */
static Bytes thresholds_text(Arena *arena, const NewConfig *new, const char *name, Bytes config_text) {
    const Bytes text = new_file_text(new->thresholds);
    if (!new->limits_trainer)
        return text;
    Load load = {.files = {{name, {.content = config_text}}, {.file.content = text}}};
    const Config *config = load_config(arena, &(Options){.user = "user"}, &load);
    const Cell *cell = config->training->sweep->run_count == 1 ? config->training->sweep->runs[0] : NULL;
    if (!cell || !cell->limits)
        return text;
    NewLimits limits = {cell->key, ORIGIN_HAND, .record.job = job_facts(config, cell, new->limits_nodes)};
    limits.record.job.of[FACT_TRAINER] = new->limits_trainer;
    return with_origins(config, text, &limits, 1);
}

static const char *thresholds_name(Arena *arena, const NewConfig *config) {
    return str_concat(arena, config->name, "_" THRESHOLDS_SUFFIX, "");
}

static void convert(MigrateCall *call, const Identity *identity, const JsonNode *root) {
    Arena *arena = call->scratch, *loaded = arena_child(arena);
    Migration *migration = arena_alloc(arena, sizeof *migration);
    *migration = (Migration){.arena = arena,
                             .suite = identity->suite,
                             .format = identity->format,
                             .old = root,
                             .names = &call->names,
                             .distributed = older_is_distributed(identity->format, root)};
    if (identity->format->framework)
        migration->old_thresholds = read_thresholds(call, migration);
    converter_for(identity->suite, identity->format)->convert(migration);
    if (!migration->config_count)
        migration_refuse(migration, NULL, "holds no model");
    for (size_t i = 0; i < migration->config_count; i++) {
        const NewConfig *config = migration->configs[i];
        NewValue *name = new_string(new_member(config->root, "threshold_json"), thresholds_name(arena, config));
        new_from(name, identity->format->framework ? json_get(root, "threshold_json") : NULL);
    }
    const Account account = migration_account(migration, call->repeated, call->repeated_count);
    for (size_t i = 0; i < migration->config_count; i++) {
        const NewConfig *config = migration->configs[i];
        const char *name = str_concat(arena, config->name, ".json", "");
        const Bytes text = new_file_text(config->root);
        add_file(call, thresholds_name(arena, config), thresholds_text(loaded, config, name, text));
        arena_clear(loaded);
        add_file(call, name, text);
    }
    Text report = text_part_of(&call->report, arena);
    report_migration(migration, account, call->folder, &call->left, &report);
    text_add_text(&call->report, &report);
    call->converted++;
}

static void pass_over_format(MigrateCall *call, const Identity *identity, const JsonNode *root, bool named) {
    const char *why =
        arena_format(call->arena, "%s is in %s, which migrate does not convert for %s; %s", root->source->path,
                     identity->format->name, identity->suite->training->recognition->title,
                     older_template_advice(call->arena, identity, root));
    const char *similar = older_similar_template(call->arena, identity, root);
    if (similar)
        why = str_concat(call->arena, why, ", and the nearest is: cvsconf copy ", similar);
    if (named)
        arena_fail(call->arena, CVSCONF_UNSUPPORTED, "%s", why);
    ARENA_PUSH(call->arena, call->left_out, call->left_out_count, why);
    call->unconverted++;
}

static void visit_file(MigrateCall *call, const char *path, bool named) {
    Arena *arena = call->scratch;
    arena_clear(arena);
    const char *id = file_id(call->arena, path);
    if (id && map_get(&call->seen, id))
        return;
    const FileRead file = file_read(arena, path);
    if (file.fault && (named || !file_is_special(path)))
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", path, file.fault);
    if (file.fault || !id)
        return;
    *map_slot(call->arena, &call->seen, id) = call;
    Diag diag = {.arena = arena};
    Source *source = source_new(arena, path, SOURCE_CONFIG, file);
    JsonNode *root = json_parse(&diag, source);
    call->repeated = NULL;
    call->repeated_count = 0;
    if (root)
        take_out_repeated(call, root);
    const Identity identity = recognise(arena, source, root, !diag.reported, NULL);
    if (named && identity.suite && !identity.suite->training) {
        const char *line =
            arena_format(call->arena, "%s is for the %s suite, and only training configs can be migrated", path,
                         identity.suite->name);
        ARENA_PUSH(call->arena, call->left_out, call->left_out_count, line);
    } else if (identity.kind == FILE_OLDER_CONFIG && root) {
        note_original(call, path);
        if (!converter_for(identity.suite, identity.format)) {
            pass_over_format(call, &identity, root, named);
            return;
        }
        require_valid_json(arena, &diag, source, root);
        convert(call, &identity, root);
    } else if (!root && (named || (is_of_training_suite(&identity) && !strstr(source->text.bytes, "train_params")))) {
        require_valid_json(arena, &diag, source, root);
    } else if (json_get(root, "train_params")) {
        const char *line = str_concat(call->arena, path, " is already in the current format", "");
        ARENA_PUSH(call->arena, call->left_out, call->left_out_count, line);
        call->current++;
    } else {
        ARENA_PUSH(call->arena, call->others, call->other_count, id);
    }
}

static void visit_operand(MigrateCall *call, const char *path) {
    if (!file_is_folder(path)) {
        visit_file(call, path, true);
        return;
    }
    Search search = {0};
    search_folder(call->arena, path, &search);
    for (const Found *found = search.files; search.count && found < search.files + search.count; found++) {
        if (found->fault)
            arena_fail(call->arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", found->path,
                       found->fault);
        visit_file(call, found->path, false);
    }
}

/* Where `path` will lead once its missing folders have been made: "new/../a" is then "a". */
static const char *future_path(Arena *arena, const char *path) {
    const char *reached = path[0] == '/' ? "/" : file_real_path(arena, ".");
    for (char *rest = arena_string(arena, path); rest;) {
        const char *part = str_split(&rest, '/');
        reached = file_real_path(arena, path_normal(arena, path_join(arena, reached, part[0] ? part : ".")));
    }
    return reached;
}

static void refuse_to_touch_originals(const MigrateCall *call) {
    Arena *arena = call->arena;
    const char *folder = future_path(arena, call->folder);
    for (size_t i = 0; i < call->file_count; i++) {
        const char *id = file_id(arena, path_join(arena, folder, path_name(call->files[i].path)));
        const char *original = id ? map_get(&call->originals, id) : NULL;
        if (original)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "writing %s would replace the original %s, which migrate never does; choose another folder",
                       call->files[i].path, original);
    }
}

static void summarise(MigrateCall *call) {
    size_t others = 0;
    for (size_t i = 0; i < call->other_count; i++)
        others += !map_get(&call->originals, call->others[i]);
    const char *unconverted =
        call->unconverted ? arena_format(call->arena, ", %zu to rewrite from a template", call->unconverted) : "";
    text_line(&call->report, "%zu config%s migrated into %zu%s, %zu already current, %zu other JSON file%s skipped",
              call->converted, plural(call->converted), call->file_count / 2, unconverted, call->current, others,
              plural(others));
    const LeftToDo left = call->left;
    if (left.with_losses)
        text_line(&call->report, "Some cells or limits of %zu config%s were not carried over; see above.",
                  left.with_losses, plural(left.with_losses));
    if (left.placeholders)
        text_printf(&call->report, "Fill in the %zu place%s marked " CHANGEME ", then run:", left.placeholders,
                    plural(left.placeholders));
    else if (call->converted)
        text_add(&call->report, left.with_losses ? "Run:" : "Nothing is left to fill in. Run:");
    if (call->converted)
        text_command(&call->report, text_width(&call->report) ? "\n  " : " ",
                     str_concat(call->arena, "cvsconf validate ", shell_word(call->arena, call->folder), ""));
}

static void migrate(const WriteCall *command, Text *out) {
    const Options *options = &command->context->options;
    const PathList *operands = command->subject;
    const char *folder = command->path;
    require_argument(out->arena, folder, "the folder");
    if (!operands->count || !folder[0])
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "migrate needs a path to read and a folder to write to");
    require_paths(out->arena, operands->items, operands->count);
    MigrateCall call = {
        .arena = out->arena, .scratch = arena_child(out->arena), .folder = folder, .report = text_held_for(out)};
    for (size_t i = 0; i < operands->count; i++)
        visit_operand(&call, operands->items[i]);
    for (size_t i = 0; i < call.left_out_count; i++)
        text_line(&call.report, "%s", call.left_out[i]);
    if (!call.converted && !call.current) {
        text_release(&call.report, out);
        text_flush(out);
        arena_fail(call.arena, CVSCONF_BAD_INPUT, "found no training config that can be migrated in %s%s",
                   operands->items[0], operands->count > 1 ? " or the other paths" : "");
    }
    refuse_to_touch_originals(&call);
    summarise(&call);
    Lock *lock = save_lock(call.arena, NULL, 0, &options->notices);
    const Save save = save_prepare(lock, call.files, call.file_count, options->force);
    save_commit(save);
    save_tell(save, &call.report, out);
}

cvsconf_status cvsconf_migrate(cvsconf_context *context, const char *const *paths, size_t count, const char *folder,
                               const cvsconf_sink *sink) {
    return call_write((WriteCall){migrate, context, sink, .path = folder, .subject = &(PathList){paths, count}});
}
