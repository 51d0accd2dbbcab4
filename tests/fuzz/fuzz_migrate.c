/* A migration is refused, or it gives valid JSON and one outcome for each old value. */
#include "commands/migrate/report.h"
#include "config/document.h"
#include "fuzz.h"
#include "load/recognise.h"

static JsonNode *parse_object(Arena *arena, const char *path, SourceRole role, Bytes text) {
    Diag diag = {.arena = arena};
    JsonNode *root = json_parse(&diag, source_new(arena, path, role, (FileRead){.content = text}));
    if (diag.reported || !json_is(root, CVSCONF_OBJECT))
        return NULL;
    settle_repeated_keys(&diag, root);
    return root;
}

static size_t count_values(const JsonNode *node) {
    size_t count = node && node->parent && !node->child;
    JSON_EACH (child, node)
        count += count_values(child);
    return count;
}

static void convert(Arena *arena, void *data) {
    Migration *migration = data;
    converter_for(migration->suite, migration->format)->convert(migration);
    if (!migration->config_count)
        return;
    const Account account = migration_account(migration, NULL, 0);
    REQUIRE(account.count == count_values(migration->old) + count_values(migration->old_thresholds));
    for (size_t i = 0; i < account.count; i++)
        REQUIRE(!account.outcomes[i].place != !account.outcomes[i].reason);
    for (size_t i = 0; i < migration->config_count; i++) {
        const NewConfig *config = migration->configs[i];
        REQUIRE(!strchr(config->name, '/'));
        REQUIRE(parse_object(arena, "new.json", SOURCE_CONFIG, new_file_text(config->root)));
        REQUIRE(parse_object(arena, "new.json", SOURCE_THRESHOLDS, new_file_text(config->thresholds)));
    }
    Text out = text_to_sink(arena, &TERMINAL_SINK);
    report_migration(migration, account, "new", &(LeftToDo){0}, &out);
    text_flush(&out);
}

void fuzz(Arena *arena, Bytes input) {
    const JsonNode *root = parse_object(arena, "old.json", SOURCE_CONFIG, next_part(arena, &input));
    const Identity identity = root ? recognise_older(root, "old.json") : (Identity){0};
    if (!identity.format || !converter_for(identity.suite, identity.format))
        return;
    Migration migration = {arena, identity.suite,     identity.format,
                           root,  .names = &(Map){0}, .distributed = older_is_distributed(identity.format, root)};
    if (identity.format->framework)
        migration.old_thresholds = parse_object(arena, "limits.json", SOURCE_THRESHOLDS, next_part(arena, &input));
    const cvsconf_status status = arena_try(arena, convert, &migration);
    REQUIRE(status == CVSCONF_OK || status == CVSCONF_BAD_INPUT);
}
