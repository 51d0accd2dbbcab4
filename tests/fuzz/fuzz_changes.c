/* Changes to a user's config are refused, or leave valid JSON. The input is the changes, one on a line, then a config
 * and its threshold file. A line's first letter is its flag: Gpu, Nodes, Set, Unset, Add-cell or Remove-cell. */
#include <stdlib.h>

#include "base/limits.h"
#include "commands/edit/changes.h"
#include "document/splice/patch.h"
#include "fuzz.h"

static bool is_valid_object(Arena *arena, Bytes text) {
    Diag diag = {.arena = arena};
    const JsonNode *root = json_parse(&diag, source_new(arena, "a.json", SOURCE_CONFIG, (FileRead){.content = text}));
    return json_is(root, CVSCONF_OBJECT) && !diag.reported;
}

static void add_change(Arena *arena, Options *options, char flag, const char *value) {
    if (flag == 'G')
        options->gpu = gpu_named(value);
    else if (flag == 'N')
        options->nodes = (int64_t)(strtoul(value, NULL, 10) % (LIMIT_NODES + 1));
    else if (flag == 'S')
        ARENA_PUSH(arena, options->assignments.items, options->assignments.count, value);
    else if (flag == 'U')
        ARENA_PUSH(arena, options->unsets.items, options->unsets.count, value);
    else if (flag == 'A')
        ARENA_PUSH(arena, options->added_cells.items, options->added_cells.count, value);
    else if (flag == 'R')
        ARENA_PUSH(arena, options->removed_cells.items, options->removed_cells.count, value);
}

static void change(Arena *arena, void *data) {
    (void)arena;
    ConfigDraft *draft = data;
    make_changes(draft, 1, draft->context);
    config_draft_apply(draft);
}

static void check_result(Arena *arena, Bytes before, const Draft *draft) {
    const Change change = {"a.json", before, draft_text(draft)};
    REQUIRE(is_valid_object(arena, change.after));
    Text patch = text_new(arena), notices = text_to_sink(arena, NULL);
    write_patch(&change, &patch, &notices);
}

void fuzz(Arena *arena, Bytes input) {
    char *lines = arena_string(arena, next_part(arena, &input).bytes);
    Options options;
    Load load = load_of_parts(arena, input, &options);
    const Bytes config = load.files[SOURCE_CONFIG].file.content, limits = load.files[SOURCE_THRESHOLDS].file.content;
    /* A cluster file, or another threshold file, would be read from the disk. */
    if (options.cluster_file || strstr(lines, "threshold_json") || !is_valid_object(arena, config) ||
        !is_valid_object(arena, limits))
        return;
    Text changes = text_new(arena);
    ThresholdDraft thresholds = {.draft = draft_new(arena, "threshold.json", limits)};
    ConfigDraft draft = {.arena = arena, .path = "absent/config.json", .changes = &changes, .context = &options};
    draft.suite = load_config(arena, &options, &load)->suite;
    draft.config = draft_new(arena, draft.path, config);
    draft.thresholds = &thresholds;
    draft.threshold_count = draft.suite && draft.suite->training;
    draft.threshold_name = config_draft_threshold_name(&draft);
    if (!draft.suite || (draft.threshold_count && !draft.threshold_name[0]) || strchr(draft.threshold_name, '/'))
        return;
    draft.threshold_path = str_concat(arena, "absent/", draft.threshold_name, "");
    for (char *line; (line = str_split(&lines, '\n')) && line[0];)
        add_change(arena, &options, line[0], line + 1);
    const cvsconf_status status = arena_try(arena, change, &draft);
    REQUIRE(status != CVSCONF_NO_MEMORY);
    if (status != CVSCONF_OK)
        return;
    check_result(arena, config, &draft.config);
    check_result(arena, limits, &thresholds.draft);
}
