#include "commands/copy/template.h"

#include "base/path.h"
#include "base/str.h"
#include "config/document.h"

bool template_suits_gpu(const Entry *entry, const Gpu *gpu) {
    return entry_serves(entry, gpu->name) || entry_adapts_to(entry, gpu->name);
}

static _Noreturn void refuse_gpu(Arena *arena, const Entry *entry, const Gpu *gpu) {
    const Entry *other = catalog_for_gpu(entry, gpu);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is for %s, not %s; %s%s", path_name(entry->file->path),
               word_list(arena, entry_gpu_names(arena, entry), "and"), gpu->name,
               other ? "use " : "`cvsconf list` shows the templates and their GPUs",
               other ? path_name(other->file->path) : "");
}

static Bytes replaced(Arena *arena, const char *text, const char *old, const char *new) {
    Text result = text_new(arena);
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
        text_add_bytes(&result, text, (size_t)(at - text));
        text_add(&result, new);
    }
    text_add(&result, text);
    return text_bytes(&result);
}

static void add_thresholds(ConfigDraft *draft, const Gpu *gpu, const char *name, Bytes content) {
    const ThresholdDraft thresholds = {.gpu = gpu, .draft = draft_new(draft->arena, name, content)};
    ARENA_PUSH(draft->arena, draft->thresholds, draft->threshold_count, thresholds);
}

/* A template's floors are the same on each GPU, so only the names change. */
static void add_adapted_thresholds(ConfigDraft *draft, const ServedGpu *like, const Gpu *gpu) {
    Arena *arena = draft->arena;
    const Bytes name =
        replaced(arena, path_name(like->thresholds->path), str_lower(arena, like->gpu), str_lower(arena, gpu->name));
    add_thresholds(draft, gpu, name.bytes, replaced(arena, like->thresholds->content.bytes, like->gpu, gpu->name));
}

static void drop_volumes(ConfigDraft *draft, const char *part, const Gpu *gpu) {
    JSON_EACH (volume, json_at(draft->config.root, "/container/runtime/args/volumes")) {
        if (!strstr(volume->text, part))
            continue;
        draft_remove(&draft->config, volume);
        text_line(draft->changes, "dropped the volume of %s, which is not for %s nodes", part, gpu->name);
    }
}

static void set_variable(ConfigDraft *draft, const char *name, const char *value, const Gpu *gpu) {
    const JsonNode *variables = json_at(draft->config.root, "/container/env");
    const JsonNode *example = json_get(variables, name);
    if (example) {
        draft_replace(&draft->config, example, json_quoted(draft->arena, value));
        return;
    }
    if (strstr(value, CHANGEME)) /* only an example, for a variable that this template does without */
        return;
    draft_append(&draft->config, variables, name, json_quoted(draft->arena, value));
    text_line(draft->changes, "set container.env.%s to %s for %s", name, value, gpu->name);
}

static void adapt(ConfigDraft *draft, const Entry *entry, const Gpu *gpu) {
    Arena *arena = draft->arena;
    const char *own_gpus = word_list(arena, entry_gpu_names(arena, entry), "or");
    draft->config = draft_new(arena, draft->path, replaced(arena, entry->file->content.bytes, own_gpus, gpu->name));
    add_adapted_thresholds(draft, entry->gpus, gpu);
    for (const Adaptation *step = entry->adaptations; step->name; step++) {
        if (step->value)
            set_variable(draft, step->name, step->value, gpu);
        else
            drop_volumes(draft, step->name, gpu);
    }
    draft_apply(&draft->config);
}

ConfigDraft template_open(Arena *arena, const Entry *entry, const Gpu *gpu) {
    if (gpu && !template_suits_gpu(entry, gpu))
        refuse_gpu(arena, entry, gpu);
    ConfigDraft draft = {.arena = arena,
                         .path = path_name(entry->file->path),
                         .suite = entry_suite(arena, entry),
                         .backends = entry->backends,
                         .changes = arena_alloc(arena, sizeof(Text)),
                         .is_template = true};
    *draft.changes = text_new(arena);
    if (gpu && entry_adapts_to(entry, gpu->name)) {
        adapt(&draft, entry, gpu);
        return draft;
    }
    draft.config = draft_new(arena, draft.path, entry->file->content);
    for (const ServedGpu *served = entry->gpus; served->gpu; served++) {
        if (!gpu || str_equal(gpu->name, served->gpu))
            add_thresholds(&draft, served_gpu(arena, served), path_name(served->thresholds->path),
                           served->thresholds->content);
    }
    return draft;
}
