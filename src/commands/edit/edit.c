/* The edit command: the changes are made in memory, described, and then written or shown as a patch. */
#include "base/save.h"
#include "base/str.h"
#include "commands/call.h"
#include "commands/edit/changes.h"
#include "commands/edit/gpu.h"
#include "commands/edit/next_steps.h"
#include "commands/edit/threshold_files.h"
#include "commands/findings_report.h"
#include "config/document.h"

static void check_arguments(Arena *arena, const PathList *paths, const Options *options) {
    require_paths(arena, paths->items, paths->count);
    if (options->from_nodes && !target_cluster(arena, options).nodes)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--from-nodes needs --nodes, or a --cluster_file with hosts, to rescale the limits to");
    if (!options_have_changes(options))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "no change was asked for");
}

static void require_all_can_run(Arena *arena, UserConfigs opened, const Options *options) {
    StringList refusals = {0};
    for (const ConfigDraft *draft = opened.drafts; draft < opened.drafts + opened.count; draft++) {
        if (draft->cannot_run)
            ARENA_PUSH(arena, refusals.items, refusals.count, str_concat(arena, draft->path, ": ", draft->cannot_run));
    }
    if (refusals.count)
        refuse_configs(arena, options, refusals, opened.count - refusals.count);
}

/* The config as `validate` will find it. A single one runs on one node, however many there are. */
static const Config *load_edited(const ConfigDraft *draft, int64_t nodes) {
    const Config *config = config_draft_load(draft, nodes);
    if (config->cluster.is_default && config->cluster.nodes && !nodes)
        config = config_draft_load(draft, config->cluster.nodes);
    if (is_training(config) && !config->training->distributed && nodes > 1) {
        text_line(draft->changes, "note: it runs on one node, so its batches are left alone");
        config = config_draft_load(draft, 0);
    }
    if (!config->suite || !is_training(config) != !draft->suite->training)
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "with these changes %s is no config any more; nothing was written", draft->path);
    if (draft->context->gpu)
        note_cells_that_gpu_lacks(draft, config);
    return config;
}

static void tell_changes(const ConfigDraft *draft, FileChanges files, bool only_shown, Text *out) {
    if (files.count == 0)
        text_line(out, "nothing to change in %s", draft->path);
    const bool config_changes = files.count > 0 && str_equal(files.items[files.count - 1].path, draft->path);
    if (files.count > 0 && !config_changes) {
        text_say(out, BOLD, "for %s", draft->path);
        text_add(out, ", which stays as it is:\n");
    }
    for (size_t i = files.count; i-- > 0;) {
        const bool is_new = !files.items[i].before.bytes, is_config = config_changes && i + 1 == files.count;
        const char *done = is_new ? "wrote" : "changed", *planned = is_new ? "would write" : "would change";
        text_say(out, is_config ? BOLD : PLAIN, "%s%s ", is_config ? "" : "  ", only_shown ? planned : done);
        text_mark(out, WRAP_NEVER);
        text_say(out, is_config ? BOLD : PLAIN, "%s", files.items[i].path);
        text_add_char(out, '\n');
    }
    for (char *rest = text_string(draft->changes), *line; (line = str_split(&rest, '\n')) && line[0];)
        text_printf(out, "  %s\n", line);
}

/* Placeholders are many and alike, so they are left to one table. What the cluster file is for is said only with the
 * `first` config. */
static void tell_findings(const Config *config, bool first, Text *out) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    Finding *const *printed = findings_to_print(out->arena, config);
    for (size_t i = 0; i < printed_findings(config); i++) {
        if (printed[i]->rule == &RULE_UNFILLED_PLACEHOLDER &&
            printed[i]->place.source == config->sources[SOURCE_CONFIG])
            continue;
        if (first || printed[i]->rule != &RULE_MANAGED_RUN || printed[i]->severity != CVSCONF_NOTE)
            write_finding(printed[i], out);
    }
    text_line(out, "%s: %s", path, config_summary(out->arena, config));
}

/* Writes the report into `told`, and returns the files to write, each threshold file before its config. */
static FileChanges describe_changes(Arena *arena, UserConfigs opened, const Options *options, Text *told) {
    const int64_t nodes = target_cluster(arena, options).nodes;
    Arena *scratch = arena_child(arena);
    NextSteps steps = {.arena = arena, .options = options};
    Text findings = text_held_for(told);
    FileChanges all = {0};
    Map seen = {0};
    bool has_training = false;
    for (size_t i = 0; i < opened.count; i++)
        has_training |= opened.drafts[i].suite->training != NULL;
    for (const ConfigDraft *draft = opened.drafts; draft < opened.drafts + opened.count; draft++) {
        const FileChanges files = changed_files(draft, &seen);
        /* Most changes to a site are for its training configs, and say nothing of the others. */
        if (has_training && !draft->suite->training && !files.count && !draft->changes->size)
            continue;
        const ConfigDraft edited = config_draft_in(scratch, draft);
        const Config *config = load_edited(&edited, nodes);
        Text own = text_part_of(told, scratch);
        tell_findings(config, steps.count == 0, &own);
        text_add_text(&findings, &own);
        next_steps_add(&steps, config);
        arena_clear(scratch);
        tell_changes(draft, files, options->diff, told);
        for (size_t k = 0; k < files.count; k++)
            ARENA_PUSH(arena, all.items, all.count, files.items[k]);
    }
    for (size_t i = 0; i < opened.passed_over_count; i++)
        text_line(told, "%s", opened.passed_over[i]);
    text_add_char(told, '\n');
    text_add_text(told, &findings);
    if (steps.key_count > 0)
        tell_placeholders(&steps, told);
    if (!options->diff)
        tell_run_commands(&steps, told);
    return all;
}

static FileChanges plan_edit(Arena *arena, const PathList *paths, const Options *options, Text *told) {
    const UserConfigs opened = open_user_configs(arena, options, paths->items, paths->count);
    make_changes(opened.drafts, opened.count, options);
    require_all_can_run(arena, opened, options);
    place_threshold_files(arena, opened);
    return describe_changes(arena, opened, options, told);
}

static void print_patch(const PathList *paths, const Options *options, Text *out) {
    Text notices = text_for_people(out->arena, &options->notices);
    Text told = text_held_for(&notices);
    const FileChanges changes = plan_edit(out->arena, paths, options, &told);
    for (size_t i = 0; i < changes.count; i++)
        write_patch(&changes.items[i], out, &notices);
    text_flush(out);
    text_release(&told, &notices);
}

static void edit_in_place(const PathList *paths, const Options *options, Text *out) {
    Arena *arena = out->arena;
    Lock *lock = save_lock(arena, paths->items, paths->count, &options->notices);
    Text told;
    FileChanges changes;
    SavedFile *files;
    do {
        told = text_held_for(out);
        changes = plan_edit(arena, paths, options, &told);
        files = files_to_save(arena, changes);
    } while (!save_lock_covers(lock, files, changes.count));
    const Save save = save_prepare(lock, files, changes.count, true);
    save_commit(save);
    save_tell(save, &told, out);
}

static void edit(const WriteCall *command, Text *out) {
    const Options *options = &command->context->options;
    check_arguments(out->arena, command->subject, options);
    (options->diff ? print_patch : edit_in_place)(command->subject, options, out);
}

cvsconf_status cvsconf_edit(cvsconf_context *context, const char *const *paths, size_t count,
                            const cvsconf_sink *sink) {
    return call_write((WriteCall){edit, context, sink, .subject = &(PathList){paths, count}});
}
