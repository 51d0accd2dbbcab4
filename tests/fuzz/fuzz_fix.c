/* Fixing comes to an end, and never breaks JSON that was valid. */
#include "commands/validate/fix.h"
#include "fuzz.h"

static bool is_valid_json(Arena *arena, Bytes text) {
    Diag diag = {.arena = arena};
    return json_parse(&diag, source_new(arena, "a.json", SOURCE_CONFIG, (FileRead){.content = text})) && !diag.reported;
}

void fuzz(Arena *arena, Bytes input) {
    Options options;
    Load load = load_of_parts(arena, input, &options);
    const Config *config = load_config(arena, &options, &load);
    const Fixes fixes = apply_fixes(arena, &options, NULL, load, config);
    REQUIRE(fixes.config->findings.fixable == 0);
    for (const Change *change = fixes.changes; change < fixes.changes + SOURCE_ROLES; change++) {
        if (!change->path)
            continue;
        REQUIRE(is_valid_json(arena, change->after) || !is_valid_json(arena, change->before));
        Text patch = text_new(arena), notices = text_to_sink(arena, NULL);
        write_patch(change, &patch, &notices);
    }
}
