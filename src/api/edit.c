#include "api/api.h"
#include "base/save.h"
#include "change/changes.h"
#include "change/owned.h"
#include "edit/patch.h"
#include "render/report.h"

typedef struct {
    const char *const *paths;
    size_t count;
} Paths;

static void edit(const Command *command, Text *out) {
    Arena *arena = out->arena;
    const Paths *paths = command->subject;
    Options *options = &command->context->options;
    const OwnedConfigs owned = open_owned_configs(arena, options, paths->paths, paths->count);
    make_changes(owned.drafts, owned.count, options);
    SavedFile *files = NULL;
    size_t count = 0;
    Text told = text_held_for(out);
    Report report = report_begin(&told, CVSCONF_FORMAT_TEXT);
    for (ConfigDraft *draft = owned.drafts; draft < owned.drafts + owned.count; draft++) {
        if (draft->cannot_run)
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s: %s; nothing was written", draft->path, draft->cannot_run);
        const Change changes[] = {{draft->path, draft->stored, draft_text(&draft->config)},
                                  draft->threshold_count ? (Change){draft->threshold_path, draft->threshold_stored,
                                                                    draft_text(&draft->thresholds->draft)}
                                                         : (Change){0}};
        for (size_t i = 0; i < 2 && changes[i].path; i++) {
            ARENA_PUSH(arena, files, count, ((SavedFile){.path = changes[i].path, .content = changes[i].after}));
            if (options->diff)
                write_patch(&changes[i], out);
        }
        text_line(&told, "changed %s", draft->path);
        text_add(&told, text_string(draft->changes));
        report_add(&report, config_draft_load(draft, target_cluster(arena, options).nodes));
    }
    if (options->diff)
        return;
    save_commit(save_prepare(arena, files, count, true));
    text_release(&told, out);
}

cvsconf_status cvsconf_edit(cvsconf_context *context, const char *const *paths, size_t count,
                            const cvsconf_sink *sink) {
    return api_write((Command){edit, context, sink, .subject = &(Paths){paths, count}});
}
