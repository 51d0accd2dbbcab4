/* Makes the edits that findings carry, but for those that would harm another config. */
#include "commands/validate/fix.h"

#include "base/path.h"
#include "base/str.h"
#include "document/splice/splice.h"
#include "load/load.h"
#include "load/search.h"
#include "training/jobs/job.h"
#include "training/limits/thresholds.h"

/* Threshold files that several configs share. */

struct SharedThresholds {
    Arena *arena, *scratch;
    Options *options;
    const char *const *paths; /* those not yet read */
    size_t count;
    Map seen;   /* the files and folders that have been read */
    Map needed; /* the path of a config, by the needed_name() of a key that it needs */
};

SharedThresholds *shared_thresholds_new(Arena *arena, Options *options, const char *const *paths, size_t count) {
    SharedThresholds *shared = arena_alloc(arena, sizeof *shared);
    *shared = (SharedThresholds){.arena = arena, .options = options, .paths = paths, .count = count};
    return shared;
}

static const char *needed_name(Arena *arena, const char *real_file, const char *key) {
    return str_concat(arena, real_file, "//", key);
}

/* Marks a file or folder as read, and returns whether that is new. */
static bool see_first(SharedThresholds *shared, const char *name) {
    if (map_get(&shared->seen, name))
        return false;
    *map_slot(shared->arena, &shared->seen, arena_string(shared->arena, name)) = shared;
    return true;
}

static void note_need(SharedThresholds *shared, const char *real_file, const char *key, char *config_path) {
    const char *name = needed_name(shared->scratch, real_file, key);
    if (!map_get(&shared->needed, name))
        *map_slot(shared->arena, &shared->needed, arena_string(shared->arena, name)) = config_path;
}

/* Notes the keys that the config at `path` needs in its threshold file. A config of the call is fixed too, and so needs
 * its keys as they will be. */
static void read_needs(SharedThresholds *shared, const char *path, bool in_call) {
    Arena *arena = shared->scratch;
    arena_clear(arena);
    if (str_ends(path, THRESHOLDS_SUFFIX) || str_equal(path, "-") || !see_first(shared, file_real_path(arena, path)))
        return;
    Load load = {.files[SOURCE_CONFIG] = {path, file_read(arena, path)}, .training_only = true};
    if (load.files[SOURCE_CONFIG].file.fault)
        return;
    Options alone = {.user = shared->options->user,
                     .suite = in_call ? shared->options->suite : NULL,
                     .threshold_folders = shared->options->threshold_folders};
    const Config *config = load_config(arena, &alone, &load);
    if (!is_training(config) || !config->sources[SOURCE_THRESHOLDS])
        return;
    const char *file = file_real_path(arena, config->sources[SOURCE_THRESHOLDS]->path);
    char *own_path = arena_string(shared->arena, path);
    for (size_t i = 0; i < config->training->sweep->declared_count; i++) {
        const Cell *cell = &config->training->sweep->declared[i];
        note_need(shared, file, in_call && cell->renamed ? cell->renamed : cell->key, own_path);
    }
    for (size_t i = 0; i < config->suite->training->metrics->count; i++)
        note_need(shared, file, config->suite->training->metrics->metrics[i].name, own_path);
}

static void read_call(SharedThresholds *shared, Arena *arena) {
    for (; shared->count > 0; shared->count--, shared->paths++) {
        Search search = {0};
        if (file_is_folder(*shared->paths))
            search_folder(arena, *shared->paths, &search);
        else
            read_needs(shared, *shared->paths, true);
        for (size_t i = 0; i < search.count; i++)
            read_needs(shared, search.files[i].path, true);
    }
}

static void read_beside(SharedThresholds *shared, Arena *arena, const char *path) {
    const char *folder = path_folder(arena, path);
    if (!see_first(shared, str_concat(arena, file_resolved_path(arena, folder), "/", "")))
        return;
    const Folder listing = folder_read(arena, folder);
    for (size_t i = 0; i < listing.count; i++) {
        if (str_ends(listing.entries[i].name, ".json"))
            read_needs(shared, path_join(arena, folder, listing.entries[i].name), false);
    }
}

/* Whether the edit changes more of the threshold file than its syntax. Faults of syntax have no pointer, and their
 * fixes suit every config. */
static bool edits_thresholds(const Finding *finding, const Edit *edit) {
    return finding->place.pointer[0] && edit->source->role == SOURCE_THRESHOLDS;
}

bool any_edits_thresholds(const Findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        for (const Edit *edit = findings->items[i]->edits; edit; edit = edit->next) {
            if (edits_thresholds(findings->items[i], edit))
                return true;
        }
    }
    return false;
}

static const char *offset_name(Arena *arena, uint32_t offset) {
    return arena_format(arena, "%u", offset);
}

/* Fills `users` with the path of a config that needs it, by the offset of a cell's or a metric's key. */
static void find_users(const SharedThresholds *shared, Arena *arena, const char *file, const JsonNode *object,
                       Map *users) {
    JSON_EACH (member, object) {
        void *user = member->key ? map_get(&shared->needed, needed_name(arena, file, member->key)) : NULL;
        if (user)
            *map_slot(arena, users, offset_name(arena, member->key_start)) = user;
        if (!object->parent)
            find_users(shared, arena, file, member, users);
    }
}

static const char *harmed_config(Arena *arena, const Map *users, const Finding *finding) {
    for (const Edit *edit = finding->edits; edit; edit = edit->next) {
        const char *user = edits_thresholds(finding, edit) ? map_get(users, offset_name(arena, edit->start)) : NULL;
        if (user)
            return user;
    }
    return NULL;
}

const Config *without_harmful_fixes(SharedThresholds *shared, Arena *arena, const Config *config) {
    if (!shared || config->findings.fixable == 0 || !any_edits_thresholds(&config->findings))
        return config;
    if (!shared->scratch)
        shared->scratch = arena_child(shared->arena);
    const char *file = file_real_path(arena, config->sources[SOURCE_THRESHOLDS]->path);
    read_call(shared, arena);
    read_beside(shared, arena, config->sources[SOURCE_CONFIG]->path);
    read_beside(shared, arena, file);
    Map users = {0};
    find_users(shared, arena, file, config->training->thresholds->root, &users);
    Config *kept = arena_alloc(arena, sizeof *kept);
    *kept = *config;
    for (size_t i = 0; i < kept->findings.count; i++) {
        Finding *finding = kept->findings.items[i];
        const char *user = harmed_config(arena, &users, finding);
        if (!user)
            continue;
        finding->edits = NULL;
        finding_note(finding, "%s needs the threshold file as it is; give this config a copy of its own", user);
        kept->findings.fixable--;
    }
    return kept;
}

/* Rounds of edits. */

/* One fix can bring the next fault to light, as when a key is both single-quoted and misspelt. And in a file
 * that is dense with faults, a round fixes only the findings that are stored. */
enum { MAX_ROUNDS = 32 };

typedef struct {
    const Edit **edits;
    size_t count;
    const Finding **findings;
    size_t finding_count;
} Round;

/* The edits for one round. Faults of syntax belong to no value, and so have no pointer. */
static Round collect_edits(Arena *arena, const Findings *findings, bool syntax_only) {
    Round round = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        if (syntax_only && finding->place.pointer[0])
            continue;
        if (finding->edits)
            ARENA_PUSH(arena, round.findings, round.finding_count, finding);
        for (const Edit *edit = finding->edits; edit; edit = edit->next)
            ARENA_PUSH(arena, round.edits, round.count, edit);
    }
    return round;
}

static Draft draft_with_edits(Arena *arena, const Round *round, const Source *source) {
    Draft draft = draft_of_source(arena, source);
    for (size_t i = 0; i < round->count; i++) {
        const Edit *edit = round->edits[i];
        if (edit->source == source)
            draft_splice(&draft, edit->start, edit->end, edit->text);
    }
    return draft;
}

static void apply_round(Arena *arena, const Round *round, Fixes *fixes, Load *load) {
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        const Source *source = fixes->config->sources[role];
        Change *change = &fixes->changes[role];
        const Draft draft = draft_with_edits(fixes->config->arena, round, source);
        if (!draft_has_changes(&draft))
            continue;
        const Bytes after = draft_text(&draft);
        if (!change->path)
            *change = (Change){.path = arena_string(arena, source->path), .before = bytes_copy(arena, source->stored)};
        else
            arena_release((void *)change->after.bytes, change->after.size + 1);
        change->after = bytes_copy(arena, after);
        load->files[role] = (InputFile){change->path, {.content = change->after}};
    }
    for (size_t i = 0; i < round->finding_count; i++, fixes->finding_count++) {
        const Finding *finding = round->findings[i];
        if (fixes->finding_count < MAX_FIXES_LISTED)
            fixes->listed[fixes->finding_count] =
                arena_format(arena, "%s:%u: %s [%s]", finding->place.source->path, finding->from.line, finding->message,
                             finding->rule->name);
    }
}

Fixes apply_fixes(Arena *arena, Options *options, SharedThresholds *shared, Load load, const Config *config) {
    Fixes fixes = {.config = config};
    Arena *const loaded = config->arena;
    for (int i = 0; i < MAX_ROUNDS; i++) {
        /* Syntax goes first, since other edits may lie inside the same strings. */
        Round round = collect_edits(loaded, &fixes.config->findings, true);
        if (round.count == 0)
            round = collect_edits(loaded, &fixes.config->findings, false);
        if (round.count == 0)
            break;
        apply_round(arena, &round, &fixes, &load);
        if (loaded != arena)
            arena_clear(loaded);
        fixes.config = without_harmful_fixes(shared, loaded, load_config(loaded, options, &load));
    }
    return fixes;
}

const Config *config_before_fixes(Options *options, SharedThresholds *shared, Load load, const Fixes *fixes) {
    Arena *loaded = fixes->config->arena;
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        if (fixes->changes[role].path)
            load.files[role] = (InputFile){fixes->changes[role].path, {.content = fixes->changes[role].before}};
    }
    arena_clear(loaded);
    return without_harmful_fixes(shared, loaded, load_config(loaded, options, &load));
}

void keep_fixes(Arena *arena, FileSet *set, const Fixes *fixes) {
    for (size_t role = SOURCE_ROLES; role-- > 0;) {
        const Change *change = &fixes->changes[role];
        if (change->path)
            file_set_put(arena, set, (SavedFile){change->path, change->after, .original = change->before});
    }
}
