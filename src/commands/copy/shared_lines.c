#include "commands/copy/shared_lines.h"

#include "base/str.h"
#include "base/table.h"

typedef struct SharedLine {
    const char *text;
    size_t configs;
} SharedLine;

static char *copy_of_changes(Arena *arena, const ConfigDraft *draft) {
    return arena_string(arena, text_string(draft->changes));
}

static void count_line(Arena *arena, SharedLines *shared, const char *text) {
    SharedLine *line = map_get(&shared->by_text, text);
    if (!line) {
        line = arena_alloc(arena, sizeof *line);
        line->text = text;
        *map_slot(arena, &shared->by_text, text) = line;
        ARENA_PUSH(arena, shared->items, shared->count, line);
    }
    line->configs++;
}

SharedLines shared_lines_of(Arena *arena, const ConfigDraft *drafts, size_t count) {
    SharedLines shared = {0};
    for (size_t i = 0; i < count; i++) {
        for (char *rest = copy_of_changes(arena, &drafts[i]), *text; (text = str_split(&rest, '\n')) && text[0];) {
            /* A line with a cell's key stays with its config, where it can be looked up. */
            if (!strchr(text, '='))
                count_line(arena, &shared, text);
        }
    }
    return shared;
}

void tell_own_lines(const SharedLines *shared, const ConfigDraft *draft, Text *out) {
    for (char *rest = copy_of_changes(out->arena, draft), *text; (text = str_split(&rest, '\n')) && text[0];) {
        const SharedLine *line = map_get(&shared->by_text, text);
        if (!line || line->configs == 1)
            text_printf(out, "%s\n", text);
    }
}

void tell_shared_lines(const SharedLines *shared, Text *out) {
    Table table = {.arena = out->arena, .columns = 2};
    for (size_t i = 0; i < shared->count; i++) {
        if (shared->items[i]->configs == 1)
            continue;
        table_add(&table, "%zu configs", shared->items[i]->configs);
        table_add(&table, "%s", shared->items[i]->text);
    }
    text_add(out, table.count ? "\nIn several configs:\n" : "");
    table_write(&table, 2, out);
}
