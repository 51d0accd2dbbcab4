#include "commands/edit/user_configs.h"

#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/values.h"
#include "config/document.h"
#include "load/load.h"
#include "load/search.h"
#include "suites/registry.h"
#include "training/jobs/sweep_format.h"

typedef struct {
    Arena *arena, *scratch;
    const Options *options;
    UserConfigs configs;
    size_t found; /* counts refused configs too, and those that were reached twice */
    Map seen;     /* by real path */
    StringList refusals;
} ConfigOpener;

static bool is_comment_or_mark(const Source *source, const Finding *finding) {
    const char *text = source->text.bytes + finding->place.start;
    return str_starts(text, "\xEF\xBB\xBF") || str_starts(text, "//") || str_starts(text, "/*") || text[0] == '#';
}

/* A repeated key is refused, since a change might reach the one that CVS does not read. */
static const char *repeated_key(Arena *arena, JsonNode *root) {
    Diag diag = {.arena = arena};
    settle_repeated_keys(&diag, root);
    const Findings findings = findings_list(&diag, (RuleList){0});
    return findings.count ? arena_format(arena, "line %u: %s", findings.items[0]->from.line, findings.items[0]->message)
                          : NULL;
}

/* Parses a file. `fault` is why its bytes cannot be spliced, or NULL. */
static const JsonNode *parse(Arena *arena, Source *source, const char **fault, bool *well_formed) {
    Diag diag = {.arena = arena};
    JsonNode *root = is_yaml(source) ? NULL : json_parse(&diag, source);
    const Findings findings = findings_list(&diag, (RuleList){0});
    *well_formed = !diag.reported;
    *fault = root ? NULL : "it is no JSON";
    for (size_t i = findings.count; i-- > 0;) {
        const Finding *finding = findings.items[i];
        if (finding->severity == CVSCONF_ERROR && !is_comment_or_mark(source, finding))
            *fault = arena_format(arena, "line %u: %s", finding->from.line, finding->message);
    }
    if (!*fault && source->stored.size != source->text.size)
        *fault = "it is not in UTF-8";
    if (!*fault)
        *fault = repeated_key(arena, root);
    return root;
}

static _Noreturn void refuse_broken(Arena *arena, const char *path, const char *fault, const char *config) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT,
               "cannot edit %s: %s; fix that first, with the help of `cvsconf validate %s`; nothing was written", path,
               fault, shell_word(arena, config));
}

static bool may_change_thresholds(const Options *options) {
    return options->gpu || options->nodes || options->cluster_file || options->added_cells.count ||
           options->removed_cells.count;
}

void open_user_thresholds(ConfigDraft *draft) {
    Arena *arena = draft->arena;
    const char *name = config_draft_threshold_name(draft);
    if (draft->threshold_name && str_equal(name, draft->threshold_name))
        return;
    const char *old_path = draft->threshold_count ? draft->threshold_path : NULL;
    const bool is_first = !draft->threshold_name;
    draft->threshold_name = name;
    draft->replaced_threshold_name = NULL;
    draft->threshold_count = 0;
    const Config *config = config_draft_load(draft, 0);
    Source *source = config->sources[SOURCE_THRESHOLDS];
    draft->took_other_thresholds |= !is_first && !(source && old_path && file_is_same(source->path, old_path));
    if (!source)
        return;
    const char *fault = NULL;
    bool well_formed = false;
    const JsonNode *root = parse(arena, source, &fault, &well_formed);
    if (!fault && !json_is(root, CVSCONF_OBJECT))
        fault = "it holds no object of cells";
    if (fault && may_change_thresholds(draft->context))
        refuse_broken(arena, source->path, fault, draft->path);
    if (fault)
        return;
    draft->thresholds = arena_alloc(arena, sizeof *draft->thresholds);
    draft->thresholds[0] = (ThresholdDraft){.draft = draft_new(arena, source->path, source->text)};
    draft->threshold_path = source->path;
    draft->threshold_stored = source->stored;
    draft->threshold_count = 1;
}

static void add_draft(ConfigOpener *opener, const char *path, const Suite *suite, Bytes stored) {
    Arena *arena = opener->arena;
    opener->found++;
    void **seen = map_slot(arena, &opener->seen, file_real_path(arena, path));
    if (*seen)
        return;
    *seen = opener;
    ConfigDraft draft = {.arena = arena, .path = path, .suite = suite, .context = opener->options};
    draft.stored = (Bytes){arena_copy(arena, stored.bytes, stored.size), stored.size};
    draft.config = resting_file(arena, path, draft.stored);
    draft.changes = arena_alloc(arena, sizeof *draft.changes);
    *draft.changes = text_new(arena);
    config_draft_wake(&draft);
    open_user_thresholds(&draft);
    config_draft_rest(&draft);
    ARENA_PUSH(arena, opener->configs.drafts, opener->configs.count, draft);
}

static const char *why_no_config(FileKind kind) {
    if (kind == FILE_THRESHOLDS)
        return "it is a threshold file; name the config that uses it";
    if (kind == FILE_CLUSTER)
        return "it is a cluster file; to fit a config to it, pass it with --cluster_file";
    return "it is no config of a suite that cvsconf checks";
}

static void pass_over(ConfigOpener *opener, const char *path, const char *why) {
    ARENA_PUSH(opener->arena, opener->configs.passed_over, opener->configs.passed_over_count,
               str_concat(opener->arena, "skipped ", path, why));
}

/* A bring-up config that cannot be changed does not stop the edit of its folder, unless a value names its suite. */
static bool passes_over_bring_up(ConfigOpener *opener, const char *path, const Identity *identity, const char *fault) {
    if (!identity->suite || identity->suite->training)
        return false;
    if (!fault && identity->kind == FILE_OLDER_CONFIG)
        fault = "it is in an older format";
    if (!fault && !opener->options->diff && !file_is_replaceable(path))
        fault = "it is read-only, or has other hard links";
    const Suite *part;
    for (size_t i = 0; fault && (part = suite_part(identity->suite, i)); i++) {
        if (values_name_suite(opener->scratch, opener->options, part))
            return false;
    }
    if (fault)
        pass_over(opener, path, str_concat(opener->scratch, ", which cannot be edited: ", fault, ""));
    return fault;
}

static void open_file(ConfigOpener *opener, const char *path, bool named) {
    Arena *arena = opener->scratch;
    arena_clear(arena);
    if (!named && (file_is_special(path) || !file_exists(path)))
        return;
    const char *values = opener->options->values_file;
    if (values && file_is_same(path, values)) {
        if (named)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot edit %s: it is the file of --values", path);
        return;
    }
    const FileRead file = file_read(arena, path);
    if (file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", path, file.fault);
    Source *source = source_new(arena, path, SOURCE_CONFIG, file);
    const char *fault = NULL;
    bool well_formed = false;
    const JsonNode *root = parse(arena, source, &fault, &well_formed);
    const Identity identity = recognise(opener->arena, source, root, well_formed, suite_named(opener->options->suite));
    const FileKind kind = identity.kind;
    if (!named && kind != FILE_CONFIG && kind != FILE_OLDER_CONFIG)
        return;
    if (!named && kind == FILE_CONFIG && looks_like_values(root, identity.suite)) {
        pass_over(opener, path, ", which holds only some of a config's values; name it to edit it");
        return;
    }
    if (!named && passes_over_bring_up(opener, path, &identity, fault))
        return;
    if (kind == FILE_OLDER_CONFIG)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "cannot edit %s: it is in an older format; convert it with `cvsconf migrate %s --output DIR`; "
                   "nothing was written",
                   path, shell_word(arena, path));
    if (fault && kind != FILE_YAML && kind != FILE_THRESHOLDS && kind != FILE_CLUSTER)
        refuse_broken(arena, path, fault, path);
    if ((kind != FILE_CONFIG && kind != FILE_MAYBE_CONFIG) || !identity.suite || !json_is(root, CVSCONF_OBJECT))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot edit %s: %s; nothing was written", path, why_no_config(kind));
    add_draft(opener, path, identity.suite, source->stored);
}

typedef struct {
    ConfigOpener *opener;
    const char *path;
    bool named;
} FileToOpen;

static void open_file_work(Arena *arena, void *data) {
    (void)arena;
    const FileToOpen *file = data;
    open_file(file->opener, file->path, file->named);
}

/* Opens a file, and goes on if it is refused, so that all of them can be named. */
static void try_file(ConfigOpener *opener, const char *path, bool named) {
    const char *why = refusal_of(opener->arena, open_file_work, &(FileToOpen){opener, path, named});
    if (!why)
        return;
    opener->found++;
    ARENA_PUSH(opener->arena, opener->refusals.items, opener->refusals.count, why);
}

void refuse_configs(Arena *arena, const Options *options, StringList refusals, size_t others) {
    const char *advice = others ? arena_format(arena,
                                               ". To change the other %zu of the %zu configs, name only those, or "
                                               "move the rest out of the folder",
                                               others, others + refusals.count)
                                : "";
    const bool in_lines = refusals.count > 1 && options->notices.write;
    Text text = in_lines ? text_for_people(arena, &options->notices) : text_new(arena);
    for (size_t i = 0; i < refusals.count; i++)
        (in_lines ? text_line : text_printf)(&text, "%s%s", refusals.items[i], in_lines ? "" : "; ");
    if (!in_lines)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%snothing was written%s", text_string(&text), advice);
    text_flush(&text);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "these %zu configs cannot take the change; nothing was written%s",
               refusals.count, advice);
}

static void open_folder(ConfigOpener *opener, const char *folder) {
    Search search = {0};
    search_folder(opener->arena, folder, &search);
    const size_t before = opener->found, skipped_before = opener->configs.passed_over_count;
    for (const Found *file = search.files; file && file < search.files + search.count; file++) {
        if (file->fault)
            arena_fail(opener->arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", file->path,
                       file->fault);
        try_file(opener, file->path, false);
    }
    if (opener->found > before)
        return;
    const UserConfigs *configs = &opener->configs;
    const char *why = configs->passed_over_count > skipped_before ? configs->passed_over[skipped_before] : NULL;
    arena_fail(opener->arena, CVSCONF_READ_FAILED, "found no config in %s%s%s; nothing was written", folder,
               why ? ": " : "", why ? why : "");
}

UserConfigs open_user_configs(Arena *arena, const Options *options, const char *const *paths, size_t count) {
    ConfigOpener opener = {.arena = arena, .scratch = arena_child(arena), .options = options};
    for (size_t i = 0; i < count; i++) {
        if (str_equal(paths[i], "-"))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "edit changes files in place, so it cannot read standard input");
        if (file_is_folder(paths[i]))
            open_folder(&opener, paths[i]);
        else
            try_file(&opener, paths[i], true);
    }
    if (opener.refusals.count)
        refuse_configs(arena, options, opener.refusals, opener.configs.count);
    return opener.configs;
}
