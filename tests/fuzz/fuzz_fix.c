/* Mending comes to an end, and never breaks JSON that was sound. */
#include "fix/fix.h"
#include "fuzz.h"

static bool is_sound_json(Arena *arena, Bytes text) {
    Diag diag = {.arena = arena};
    return json_parse(&diag, source_new(arena, "", SOURCE_CONFIG, (FileRead){.content = text})) && diag.count == 0;
}

void fuzz(Arena *arena, Bytes input) {
    Options options;
    Load load = load_of_parts(arena, input, &options);
    const Config *config = load_config(arena, &options, &load);
    const Mending mending = mend(arena, &options, load, config);
    REQUIRE(mending.config->diag.fixable == 0);
    for (const Change *change = mending.changes; change < mending.changes + SOURCE_ROLES; change++) {
        if (!change->path)
            continue;
        REQUIRE(is_sound_json(arena, change->after) || !is_sound_json(arena, change->before));
        Text patch = text_new(arena);
        write_patch(change, &patch);
    }
}
