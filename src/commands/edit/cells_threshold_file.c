/* A threshold file for a user's config that has none, so that its cells can be given limits. */
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/cells_plan.h"
#include "commands/edit/owned.h"
#include "document/splice/splice.h"
#include "training/limits/thresholds.h"

static _Noreturn void refuse(const ConfigDraft *draft, const char *why) {
    arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
               "%s: the cells' limits have no file, since %s; name one, old or new, with --set threshold_json=FILE; "
               "nothing was written",
               draft->path, why);
}

/* With no name in the config, CVS takes the only threshold file beside it. */
static const char *name_after_config(const ConfigDraft *draft) {
    Arena *arena = draft->arena;
    if (threshold_names_in(folder_read(arena, path_folder(arena, draft->path))).count > 0)
        refuse(draft, "threshold_json names none, and none of those beside the config can be taken for it");
    const char *name = path_name(draft->path);
    const size_t stem = strlen(name) - (str_ends(name, ".json") ? strlen(".json") : 0);
    return str_concat(arena, arena_copy(arena, name, stem), "_", THRESHOLDS_SUFFIX);
}

/* The comment sets the layout, which is the config's. */
static Bytes first_text(const ConfigDraft *draft) {
    const Spacing spacing = spacing_of(draft->arena, draft->config.root);
    Text text = text_new(draft->arena);
    text_printf(&text, "{%s\"_comment\"%s\"%s\"%s}%s", spacing.after_open, spacing.colon,
                "Uncalibrated floors. They were not measured; replace them with limits from a good run.",
                spacing.before_close, str_starts(spacing.before_close, "\r\n") ? "\r\n" : "\n");
    return text_bytes(&text);
}

void start_threshold_file(ConfigDraft *draft) {
    Arena *arena = draft->arena;
    const char *written = config_draft_threshold_name(draft), *name = written[0] ? written : name_after_config(draft);
    const char *path = path_join(arena, path_folder(arena, draft->path), name);
    if (strpbrk(written, "<{"))
        refuse(draft, arena_format(arena, "threshold_json is still %s", quoted(arena, written)));
    if (file_exists(path))
        refuse(draft, arena_format(arena, "%s cannot be read", quoted(arena, path)));
    if (!written[0])
        name_new_threshold_file(draft, name);
    draft->thresholds = arena_alloc(arena, sizeof *draft->thresholds);
    draft->thresholds[0].draft = draft_new(arena, path, first_text(draft));
    draft->threshold_count = 1;
    draft->threshold_path = path;
    draft->threshold_stored = (Bytes){0};
}
