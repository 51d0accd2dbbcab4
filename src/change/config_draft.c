#include "change/config_draft.h"
#include "base/quote.h"
#include "base/str.h"
#include "load/load.h"
#include "training/sweep_format.h"
#include "json/writer.h"

void config_draft_apply(ConfigDraft *draft) {
    draft_apply(&draft->config);
    for (size_t i = 0; i < draft->threshold_count; i++)
        draft_apply(&draft->thresholds[i].draft);
}

const char *config_draft_threshold_name(const ConfigDraft *draft) {
    const JsonNode *name = json_get(draft->config.root, "threshold_json");
    return json_is(name, CVSCONF_STRING) ? str_trimmed(draft->arena, name->text) : "";
}

static const Config *load_on(const ConfigDraft *draft, int64_t nodes, const char *backend) {
    Options options = {.user = "user", .nodes = nodes, .assumed_backend = backend};
    if (draft->context) {
        options.user = draft->context->user;
        options.suite = draft->context->suite;
        options.cluster_file = draft->context->cluster_file;
        options.ignores_cluster_nodes = true;
    }
    Load load = {.files = {{draft->path, {.content = draft_text(&draft->config)}}}};
    if (draft->threshold_count > 0)
        load.files[SOURCE_THRESHOLDS] =
            (Given){draft->threshold_path, {.content = draft_text(&draft->thresholds[0].draft)}};
    return load_config(draft->arena, &options, &load);
}

const Config *config_draft_load(const ConfigDraft *draft, int64_t nodes) {
    return load_on(draft, nodes, NULL);
}

Readings config_draft_readings(const ConfigDraft *draft, int64_t nodes) {
    const char *backend = draft->backends ? draft->backends[0] : NULL;
    const Config *first = load_on(draft, nodes, backend);
    if (!first->suite)
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "with these changes %s is no config any more; nothing was written", draft->path);
    Readings readings = {{first}, 1};
    const bool open = !usable(first->common->container.image) && backend;
    for (; open && readings.count < MOST_READINGS && draft->backends[readings.count]; readings.count++)
        readings.configs[readings.count] = load_on(draft, nodes, draft->backends[readings.count]);
    return readings;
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
    const SweepFormat *format = draft->suite->sweep_format;
    Draft *config = &draft->config;
    rename_among(config, json_at(config->root, format->cells), new_keys);
    rename_among(config, json_at(config->root, format->runs), new_keys);
    const JsonNode *mention = format->mention ? json_at(config->root, format->mention) : NULL;
    if (mention)
        rename_one(config, mention, false, new_keys);
    for (size_t i = 0; i < draft->threshold_count; i++)
        rename_among(&draft->thresholds[i].draft, draft->thresholds[i].draft.root, new_keys);
}

void config_draft_plan_rename(ConfigDraft *draft, Map *new_keys, Map *taken, const char *key, const char *new_key) {
    const JsonNode *cells = json_at(draft->config.root, draft->suite->sweep_format->cells);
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
    *map_slot(draft->arena, new_keys, key) = (void *)new_key;
    *map_slot(draft->arena, taken, new_key) = (void *)key;
}
