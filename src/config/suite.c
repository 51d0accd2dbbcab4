/* Suite names, and the joining of several suites that share one file. */
#include "config/suite.h"

#include "base/str.h"
#include "document/schema/value.h"

void facts_add_text(SiteFacts *facts, const char *name, const Value *value, const char *text) {
    if (usable(value))
        ARENA_PUSH(facts->arena, facts->items, facts->count, ((SiteFact){name, value, text}));
}

void facts_add(SiteFacts *facts, const char *name, const Value *value) {
    facts_add_text(facts, name, value, value_string(value));
}

const Suite *suite_part(const Suite *suite, size_t index) {
    if (suite->parts)
        return suite->parts[index];
    return index == 0 ? suite : NULL;
}

bool suite_has_name(const Suite *suite, const char *name) {
    const Suite *part;
    for (size_t i = 0; (part = suite_part(suite, i)); i++) {
        if (str_equal(name, part->name))
            return true;
    }
    return str_listed(name, suite->run_names);
}

/* The struct that the joined table fills is the parts' own structs, one after another. */
static const Field *roots_joined(Arena *arena, const Suite *const *parts) {
    Block *block = arena_alloc(arena, sizeof *block);
    Field *rows = NULL;
    for (const Suite *const *part = parts; *part; part++) {
        const Block *own = (*part)->root->block;
        for (size_t i = 0; i < own->count; i++) {
            Field row = own->fields[i];
            row.offset += row.offset ? block->size : 0;
            ARENA_PUSH(arena, rows, block->count, row);
        }
        block->size += own->size;
    }
    block->fields = rows;
    Field *root = arena_alloc(arena, sizeof *root);
    *root = *parts[0]->root;
    root->block = block;
    return root;
}

const Suite *suites_joined(Arena *arena, const Suite *const *parts) {
    Suite *joined = arena_alloc(arena, sizeof *joined);
    *joined = *parts[0];
    Text name = text_new(arena);
    StringList run_names = {0};
    const Check **checks = NULL;
    size_t check_count = 0;
    for (const Suite *const *part = parts; *part; part++) {
        text_printf(&name, "%s%s", name.size ? "+" : "", (*part)->name);
        for (const char *const *run = (*part)->run_names; *run; run++)
            ARENA_PUSH(arena, run_names.items, run_names.count, *run);
        for (const Check *const *check = (*part)->checks; check && *check; check++)
            ARENA_PUSH(arena, checks, check_count, *check);
    }
    ARENA_PUSH(arena, run_names.items, run_names.count, NULL);
    ARENA_PUSH(arena, checks, check_count, NULL);
    joined->name = text_string(&name);
    joined->run_names = run_names.items;
    joined->root = roots_joined(arena, parts);
    joined->checks = checks;
    joined->parts = parts;
    return joined;
}
