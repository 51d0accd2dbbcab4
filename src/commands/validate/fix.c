#include "commands/validate/fix.h"

#include "document/splice/splice.h"

/* One fix can bring the next fault to light, as when a key is both single-quoted and misspelt. And in a file
 * that is dense with faults, a round fixes only the findings that are stored. */
enum { MAX_ROUNDS = 32 };

typedef struct {
    const Edit **edits;
    size_t count;
    const Finding **findings;
    size_t finding_count;
} Round;

/* Faults of syntax belong to no value, and so have no pointer. */
static Round collect(Arena *arena, const Findings *findings, bool syntax_only) {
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

static void apply(Arena *arena, const Round *round, Fixes *fixes, Load *load) {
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
        Round round = collect(loaded, &fixes.config->findings, true);
        if (round.count == 0)
            round = collect(loaded, &fixes.config->findings, false);
        if (round.count == 0)
            break;
        apply(arena, &round, &fixes, &load);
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
