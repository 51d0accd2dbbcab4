#include "load/fix.h"

#include "base/save.h"
#include "edit/splice.h"

/* One fix can bring the next fault to light, as when a key is both single-quoted and misspelt. */
enum { MOST_ROUNDS = 16 };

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
        const Draft draft = draft_with_edits(arena, round, source);
        if (!draft_has_changes(&draft))
            continue;
        if (!change->path)
            *change = (Change){.path = source->path, .before = source->stored};
        change->after = draft_text(&draft);
        load->files[role] = (Given){source->path, {.content = change->after}};
    }
    for (size_t i = 0; i < round->finding_count; i++)
        ARENA_PUSH(arena, fixes->findings, fixes->finding_count, round->findings[i]);
}

Fixes apply_fixes(Arena *arena, Options *options, Load load, const Config *config) {
    Fixes fixes = {.config = config};
    for (int i = 0; i < MOST_ROUNDS; i++) {
        /* Syntax goes first, since other edits may lie inside the same strings. */
        Round round = collect(arena, &fixes.config->findings, true);
        if (round.count == 0)
            round = collect(arena, &fixes.config->findings, false);
        if (round.count == 0)
            break;
        apply(arena, &round, &fixes, &load);
        fixes.config = without_harmful_fixes(load.shared, arena, load_config(arena, options, &load));
    }
    return fixes;
}

void fixes_save(Arena *arena, const Fixes *fixes) {
    SavedFile files[SOURCE_ROLES];
    size_t count = 0;
    for (size_t role = SOURCE_ROLES; role-- > 0;) {
        const Change *change = &fixes->changes[role];
        if (change->path)
            files[count++] = (SavedFile){.path = change->path, .content = change->after, .original = change->before};
    }
    save_commit(save_prepare(arena, files, count, true));
}
