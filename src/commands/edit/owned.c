#include "commands/edit/owned.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "document/json/writer.h"
#include "load/load.h"
#include "load/search.h"
#include "suites/registry.h"
#include "training/jobs/sweep_format.h"

typedef struct {
    Arena *arena, *scratch;
    const Options *options;
    OwnedConfigs configs;
    size_t found; /* with those that were reached twice */
    Map seen;     /* by real path */
    StringList refusals;
} Opening;

static bool is_comment_or_mark(const Source *source, const Finding *finding) {
    const char *text = source->text.bytes + finding->place.start;
    return str_starts(text, "\xEF\xBB\xBF") || str_starts(text, "//") || str_starts(text, "/*") || text[0] == '#';
}

/* Of two equal keys, a change might reach the one that CVS does not read. */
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

void open_owned_thresholds(ConfigDraft *draft) {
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
    draft->before = is_first ? config : draft->before;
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

void set_top_string(ConfigDraft *draft, const char *key, const char *text) {
    const JsonNode *node = json_get(draft->config.root, key);
    if (node)
        draft_replace(&draft->config, node, json_quoted(draft->arena, text));
    else
        draft_append(&draft->config, draft->config.root, key, json_quoted(draft->arena, text));
    draft_apply(&draft->config);
}

void name_new_threshold_file(ConfigDraft *draft, const char *name) {
    set_top_string(draft, "threshold_json", name);
    if (!draft->replaced_threshold_name)
        draft->replaced_threshold_name = draft->threshold_name;
    draft->threshold_name = name;
    draft->threshold_path = path_join(draft->arena, path_folder(draft->arena, draft->path), name);
    draft->threshold_stored = (Bytes){0};
}

static void add_draft(Opening *opening, const char *path, const Suite *suite, Bytes stored) {
    Arena *arena = opening->arena;
    opening->found++;
    void **seen = map_slot(arena, &opening->seen, file_real_path(arena, path));
    if (*seen)
        return;
    *seen = opening;
    ConfigDraft draft = {.arena = arena, .path = path, .suite = suite, .context = opening->options};
    draft.stored = (Bytes){arena_copy(arena, stored.bytes, stored.size), stored.size};
    draft.config = draft_new(arena, path, draft.stored);
    draft.changes = arena_alloc(arena, sizeof *draft.changes);
    *draft.changes = text_new(arena);
    open_owned_thresholds(&draft);
    ARENA_PUSH(arena, opening->configs.drafts, opening->configs.count, draft);
}

static const char *why_no_config(FileKind kind) {
    if (kind == FILE_THRESHOLDS)
        return "it is a threshold file; name the config that uses it";
    if (kind == FILE_CLUSTER)
        return "it is a cluster file; to fit a config to it, pass it with --cluster_file";
    return "it is no config of a training suite that cvsconf checks";
}

static void open_file(Opening *opening, const char *path, bool named) {
    Arena *arena = opening->scratch;
    arena_clear(arena);
    if (!named && (file_is_special(path) || !file_exists(path)))
        return;
    const char *values = opening->options->values_file;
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
    const Identity identity =
        recognise(opening->arena, source, root, well_formed, suite_named(opening->options->suite));
    const FileKind kind = identity.kind;
    if (!named && kind != FILE_CONFIG && kind != FILE_OLDER_CONFIG)
        return;
    if (!named && kind == FILE_CONFIG && looks_like_values(root, identity.suite)) {
        ARENA_PUSH(opening->arena, opening->configs.passed_over, opening->configs.passed_over_count, path);
        return;
    }
    if (kind == FILE_OLDER_CONFIG)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "cannot edit %s: it is in an older format; convert it with `cvsconf migrate %s --output DIR`; "
                   "nothing was written",
                   path, shell_word(arena, path));
    if (fault && kind != FILE_YAML && kind != FILE_THRESHOLDS && kind != FILE_CLUSTER)
        refuse_broken(arena, path, fault, path);
    if ((kind != FILE_CONFIG && kind != FILE_MAYBE_CONFIG) || !identity.suite || !json_is(root, CVSCONF_OBJECT))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot edit %s: %s; nothing was written", path, why_no_config(kind));
    add_draft(opening, path, identity.suite, source->stored);
}

typedef struct {
    Opening *opening;
    const char *path;
    bool named;
} FileToOpen;

static void open_given_file(Arena *arena, void *data) {
    (void)arena;
    const FileToOpen *file = data;
    open_file(file->opening, file->path, file->named);
}

/* Goes on after a file that is refused, so that all of them can be named. */
static void try_file(Opening *opening, const char *path, bool named) {
    const char *why = refusal_of(opening->arena, open_given_file, &(FileToOpen){opening, path, named});
    if (!why)
        return;
    opening->found++;
    ARENA_PUSH(opening->arena, opening->refusals.items, opening->refusals.count, why);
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

static void open_folder(Opening *opening, const char *folder) {
    Search search = {0};
    search_folder(opening->arena, folder, &search);
    const size_t before = opening->found;
    for (const Found *file = search.files; file && file < search.files + search.count; file++) {
        if (file->fault)
            arena_fail(opening->arena, CVSCONF_READ_FAILED, "cannot read %s: %s; nothing was written", file->path,
                       file->fault);
        try_file(opening, file->path, false);
    }
    if (opening->found == before)
        arena_fail(opening->arena, CVSCONF_READ_FAILED, "found no config in %s; nothing was written", folder);
}

OwnedConfigs open_owned_configs(Arena *arena, const Options *options, const char *const *paths, size_t count) {
    Opening opening = {.arena = arena, .scratch = arena_child(arena), .options = options};
    for (size_t i = 0; i < count; i++) {
        if (str_equal(paths[i], "-"))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "edit changes files in place, so it cannot read standard input");
        if (file_is_folder(paths[i]))
            open_folder(&opening, paths[i]);
        else
            try_file(&opening, paths[i], true);
    }
    if (opening.refusals.count)
        refuse_configs(arena, options, opening.refusals, opening.configs.count);
    return opening.configs;
}
