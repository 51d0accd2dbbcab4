#include "commands/edit/config_draft.h"

#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/cell_key.h"
#include "document/json/writer.h"
#include "load/load.h"
#include "training/jobs/sweep_format.h"

Draft resting_file(Arena *arena, const char *path, Bytes text) {
    return draft_of_source(arena, source_new(arena, path, SOURCE_CONFIG, (FileRead){.content = text}));
}

static Draft parsed(Arena *arena, const Draft *file) {
    return draft_new(arena, file->source->path, file->source->text);
}

void config_draft_wake(ConfigDraft *draft) {
    Arena *arena = arena_child(draft->arena);
    const ConfigDraft *rested = memcpy(arena_alloc(arena, sizeof *draft), draft, sizeof *draft);
    draft->arena = arena;
    draft->rested = rested;
    draft->config = parsed(arena, &rested->config);
    draft->thresholds = arena_array(arena, draft->threshold_count, sizeof *draft->thresholds);
    for (size_t i = 0; i < draft->threshold_count; i++)
        draft->thresholds[i] = (ThresholdDraft){rested->thresholds[i].gpu, parsed(arena, &rested->thresholds[i].draft)};
}

/* `old` outlasts the step, so a text that has not changed is not copied. */
static Bytes kept_bytes(Arena *arena, Bytes text, Bytes old) {
    return same_bytes(text, old) ? old : bytes_copy(arena, text);
}

static const char *kept_string(Arena *arena, const char *text, const char *old) {
    return text && text != old ? arena_string(arena, text) : text;
}

static Draft kept_file(Arena *arena, const Draft *file, Bytes old) {
    return resting_file(arena, file->source->path, kept_bytes(arena, draft_text(file), old));
}

void config_draft_rest(ConfigDraft *draft) {
    const ConfigDraft *old = draft->rested;
    Arena *arena = old->arena, *own = draft->arena;
    ConfigDraft kept = *old;
    kept.config = kept_file(arena, &draft->config, old->config.source->text);
    kept.threshold_stored = kept_bytes(arena, draft->threshold_stored, old->threshold_stored);
    kept.threshold_count = draft->threshold_count;
    kept.thresholds = arena_array(arena, kept.threshold_count, sizeof *kept.thresholds);
    for (size_t i = 0; i < kept.threshold_count; i++) {
        const Bytes text = i < old->threshold_count ? old->thresholds[i].draft.source->text : kept.threshold_stored;
        kept.thresholds[i] =
            (ThresholdDraft){draft->thresholds[i].gpu, kept_file(arena, &draft->thresholds[i].draft, text)};
    }
    kept.cannot_run = kept_string(arena, draft->cannot_run, old->cannot_run);
    kept.threshold_name = kept_string(arena, draft->threshold_name, old->threshold_name);
    kept.threshold_path = kept_string(arena, draft->threshold_path, old->threshold_path);
    kept.replaced_threshold_name = kept_string(arena, draft->replaced_threshold_name, old->replaced_threshold_name);
    kept.took_other_thresholds = draft->took_other_thresholds;
    *draft = kept;
    arena_drop(own);
}

void config_draft_revert(ConfigDraft *draft) {
    Arena *own = draft->arena;
    *draft = *draft->rested;
    arena_drop(own);
}

void config_draft_apply(ConfigDraft *draft) {
    draft_apply(&draft->config);
    for (size_t i = 0; i < draft->threshold_count; i++)
        draft_apply(&draft->thresholds[i].draft);
}

const char *config_draft_threshold_name(const ConfigDraft *draft) {
    const JsonNode *name = json_get(draft->config.root, "threshold_json");
    return json_is(name, CVSCONF_STRING) ? str_trimmed(draft->arena, name->text) : "";
}

void config_draft_set_string(ConfigDraft *draft, const char *key, const char *text) {
    const bool rests = !draft->config.root;
    if (rests)
        config_draft_wake(draft);
    const JsonNode *node = json_get(draft->config.root, key);
    if (node)
        draft_replace(&draft->config, node, json_quoted(draft->arena, text));
    else
        draft_append(&draft->config, draft->config.root, key, json_quoted(draft->arena, text));
    if (rests)
        config_draft_rest(draft);
    else
        draft_apply(&draft->config);
}

static const Config *load_text(const ConfigDraft *draft, Bytes text, Options options) {
    options.user = draft->context ? draft->context->user : "user";
    if (draft->context) {
        options.suite = draft->context->suite;
        options.cluster_file = draft->context->cluster_file;
        options.default_cluster_file = draft->context->default_cluster_file;
        options.managed_nodes = draft->context->managed_nodes;
        options.ignores_cluster_nodes = true;
    }
    Load load = {.files = {{draft->path, {.content = text}}}};
    if (draft->threshold_count > 0)
        load.files[SOURCE_THRESHOLDS] =
            (InputFile){draft->threshold_path, {.content = draft_text(&draft->thresholds[0].draft)}};
    return load_config(draft->arena, &options, &load);
}

static const Config *load_on(const ConfigDraft *draft, int64_t nodes, const char *backend) {
    return load_text(draft, draft_text(&draft->config), (Options){.nodes = nodes, .assumed_backend = backend});
}

const Config *config_draft_load(const ConfigDraft *draft, int64_t nodes) {
    return load_on(draft, nodes, NULL);
}

const Config *config_draft_load_with_limits(const ConfigDraft *draft, Bytes text) {
    return load_text(draft, text, (Options){.takes_given_thresholds = true});
}

const char *refusal_of(Arena *arena, ArenaWork *work, void *data) {
    static const char ending[] = "; nothing was written";
    const cvsconf_status status = arena_try(arena, work, data);
    if (status == CVSCONF_OK)
        return NULL;
    const char *why = arena_failure(arena);
    if (status == CVSCONF_NO_MEMORY)
        arena_exhausted(arena);
    if (status != CVSCONF_BAD_ARGUMENT)
        arena_fail(arena, status, "%s", why);
    return arena_copy(arena, why, strlen(why) - (str_ends(why, ending) ? strlen(ending) : 0));
}

void config_draft_try(ConfigDraft *draft, bool among_others, ArenaWork *change, void *data) {
    if (!among_others || draft->is_template) {
        change(draft->arena, data);
        return;
    }
    const char *why = refusal_of(draft->arena, change, data), *named = str_concat(draft->arena, draft->path, ": ", "");
    if (why)
        draft->cannot_run = why + (str_starts(why, named) ? strlen(named) : 0);
}

void config_draft_move_cell(ConfigDraft *draft, const char *key, const char *new_key, int64_t old_batch) {
    const MovedCell *earlier = map_get(&draft->moved_cells, key);
    MovedCell *moved = arena_alloc(draft->arena, sizeof *moved);
    *moved =
        (MovedCell){earlier ? earlier->old_key : key, earlier && earlier->old_batch ? earlier->old_batch : old_batch};
    *map_slot(draft->arena, &draft->moved_cells, new_key) = moved;
    if (!draft->origins)
        return;
    const CellRecord record = *origins_cell(draft->origins, key);
    *origins_cell(draft->origins, new_key) = record;
}

BackendConfigs config_draft_load_backends(const ConfigDraft *draft, int64_t nodes) {
    const char *backend = draft->backends ? draft->backends[0] : NULL;
    const Config *first = load_on(draft, nodes, backend);
    if (!is_training(first))
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "with these changes %s is no config any more; nothing was written", draft->path);
    BackendConfigs backends = {{first}, 1};
    const bool open = !usable(first->training->common->container.image) && backend;
    for (; open && backends.count < MAX_BACKEND_CONFIGS && draft->backends[backends.count]; backends.count++)
        backends.configs[backends.count] = load_on(draft, nodes, draft->backends[backends.count]);
    return backends;
}

/* `cell` is a member under the cell's key, or a string that holds it. */
static void rename_one(Draft *draft, const JsonNode *cell, bool by_key, const Map *new_keys) {
    const char *new_key = map_get(new_keys, by_key ? cell->key : cell->text);
    if (!new_key)
        return;
    if (!new_key[0] && (by_key || !cell->key))
        draft_remove(draft, cell);
    else if (by_key)
        draft_rename(draft, cell, new_key);
    else
        draft_replace(draft, cell, json_quoted(draft->arena, new_key));
}

static void rename_among(Draft *draft, const JsonNode *cells, const Map *new_keys) {
    JSON_EACH (cell, cells)
        rename_one(draft, cell, cell->key, new_keys);
}

void config_draft_rename_cells(ConfigDraft *draft, const Map *new_keys) {
    const SweepFormat *format = draft->suite->training->sweep_format;
    Draft *config = &draft->config;
    rename_among(config, json_at(config->root, format->cells), new_keys);
    rename_among(config, json_at(config->root, format->runs), new_keys);
    const JsonNode *mention = format->mention ? json_at(config->root, format->mention) : NULL;
    if (mention)
        rename_one(config, mention, false, new_keys);
    for (size_t i = 0; i < draft->threshold_count; i++)
        rename_among(&draft->thresholds[i].draft, draft->thresholds[i].draft.root, new_keys);
}

/* CVS refuses a body that repeats a part of its key with another value. */
static void keep_body_in_step(ConfigDraft *draft, const JsonNode *body, const char *key, const char *new_key) {
    const SweepFormat *format = draft->suite->training->sweep_format;
    const TypedKey old = typed_key_read(draft->arena, format, key), new = typed_key_read(draft->arena, format, new_key);
    for (size_t i = 0; i < MAX_KEY_PARTS; i++) {
        const JsonNode *member = new.values[i] ? json_get(body, format->parts[i].setting) : NULL;
        if (member && !(old.values[i] && str_equal(old.values[i], new.values[i])) && !format->parts[i].precisions)
            draft_replace(&draft->config, member,
                          member->type == CVSCONF_NUMBER ? new.values[i] : json_quoted(draft->arena, new.values[i]));
    }
}

void config_draft_plan_rename(ConfigDraft *draft, Map *new_keys, Map *taken, const char *key, const char *new_key,
                              int64_t old_batch) {
    const JsonNode *cells = json_at(draft->config.root, draft->suite->training->sweep_format->cells);
    const bool stays = draft_member(&draft->config, cells, new_key) && !map_get(new_keys, new_key);
    const char *other = map_get(taken, new_key); /* a cell with the same key stays its twin */
    if (stays || (other && !str_equal(other, key)))
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "%s: two cells would become %s; keep one of them, as with --remove-cell %s; nothing was written",
                   draft->path, new_key, shell_word(draft->arena, key));
    for (ThresholdDraft *file = draft->thresholds; file && file < draft->thresholds + draft->threshold_count; file++) {
        Draft *limits = &file->draft;
        if (draft_member(limits, limits->root, key) && draft_member(limits, limits->root, new_key) &&
            !map_get(new_keys, new_key))
            arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                       "%s: the cell %s would become %s, but %s already has limits for %s; delete one of the two "
                       "there; nothing was written",
                       draft->path, key, new_key, limits->source->path, new_key);
    }
    keep_body_in_step(draft, draft_member(&draft->config, cells, key), key, new_key);
    config_draft_move_cell(draft, key, new_key, old_batch);
    *map_slot(draft->arena, new_keys, key) = (void *)new_key;
    *map_slot(draft->arena, taken, new_key) = (void *)key;
}
