#include "base/path.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "base/table.h"
#include "catalog/catalog.h"
#include "load/load.h"
#include "suites/registry.h"

static void check_gpu_served(Arena *arena, const Entry *config, const Gpu *gpu) {
    const char *const *served = entry_gpus(arena, config);
    if (str_listed(gpu->name, served))
        return;
    const Entry *twin = catalog_twin_for(config, gpu);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is for %s, not %s; %s%s", path_name(config->path),
               word_list(arena, served, "and"), gpu->name,
               twin ? "use " : "`cvsconf list` shows the templates and their GPUs", twin ? path_name(twin->path) : "");
}

static Template open_template(Arena *arena, const Entry *config, const Gpu *gpu, Text *changes) {
    Template template = {arena, path_name(config->path), .changes = changes};
    template.config = draft_new(arena, template.name, config->content);
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        const char *name = path_name(entry->path);
        if (entry_serves(entry, config) && (!gpu || gpu == gpu_of_file(name)))
            ARENA_PUSH(arena, template.thresholds, template.threshold_count, draft_new(arena, name, entry->content));
    }
    return template;
}

static void adapt(Template *template, Options *options) {
    Arena *arena = template->arena;
    Draft *config = &template->config;
    const Suite *suite = suite_claiming(config->root, template->name);
    if (options->gpu) {
        draft_replace(config, json_get(config->root, "gpu_name"), json_quoted(arena, options->gpu->name));
        draft_replace(config, json_get(config->root, "threshold_json"),
                      json_quoted(arena, template->thresholds[0].root->source->path));
        if (suite->adapt_to_gpu)
            suite->adapt_to_gpu(template, options->gpu);
    }
    for (size_t i = 0; i < options->assignment_count; i++)
        draft_assign(config, suite->root, options->assignments[i]);
    draft_apply(config);
}

/* Loads the config as it now stands, with none of the caller's context. */
static Config *load_template(const Template *template, const char *name, int64_t nodes) {
    Options options = {.user = "user", .nodes = nodes};
    Load load = {.files = {{name, {.content = draft_text(&template->config)}},
                           {NULL, {.content = draft_text(&template->thresholds[0])}}}};
    return load_config(template->arena, &options, &load);
}

static void adapt_to_nodes(Template *template, const Entry *entry, int64_t nodes) {
    Arena *arena = template->arena;
    if (mode_of_file_name(template->name) == MODE_SINGLE && nodes > 1) {
        const Entry *twin = catalog_distributed_twin(entry);
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is for one node; for %lld, start from %s", template->name,
                   (long long)nodes, twin ? path_name(twin->path) : "a distributed template");
    }
    Config *config = load_template(template, template->name, nodes);
    if (config->suite)
        config->suite->adapt_to_nodes(template, config, nodes);
}

static const char *target_path(Arena *arena, const char *destination, const char *name) {
    if (!destination)
        return name;
    if (str_equal(destination, "-"))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "copy writes several files, so --output cannot be standard output");
    return str_ends(destination, ".json") && !file_is_folder(destination) ? destination
                                                                          : path_join(arena, destination, name);
}

static void tell_written(const SavedFile *file, Text *out) {
    text_line(out, file->unchanged ? "kept %s, which is the same" : "wrote %s", file->path);
}

static void tell_next_steps(const Config *config, const Options *options, const char *path, Text *out) {
    Arena *arena = out->arena;
    Table table = {.arena = arena, .columns = 3};
    for (size_t i = 0; i < config->diag.count; i++) {
        const Finding *finding = config->diag.findings[i];
        if (finding->rule != RULE_UNFILLED_PLACEHOLDER)
            continue;
        const JsonNode *node = json_at(config->root, finding->place.pointer);
        table_add(&table, "line %u", finding->from.line);
        table_add(&table, "%s", json_dotted(arena, node));
        table_style(&table, BOLD);
        table_add(&table, "%s", field_advice(arena, field_of(config->suite->root, node)));
    }
    text_add(out,
             table.count ? "\nStill to fill in, in place of <changeme>:\n" : "\nNo placeholder is left to fill in.\n");
    table_write(&table, 2, out);

    const size_t others = config->diag.errors - table.count / table.columns;
    if (others > 0)
        text_printf(out, "\nThe copy also has %zu error%s, which the next step shows.\n", others, plural(others));
    text_add(out, "\nNext: ");
    text_line(out, "cvsconf validate --strict %s%s%s", path[0] == '-' ? "./" : "", shell_word(arena, path),
              options->nodes ? arena_format(arena, " --nodes %lld", (long long)options->nodes) : "");
}

static void copy_config(Options *options, const Entry *entry, const char *path, Text *out) {
    Arena *arena = out->arena;
    Text changes = text_new(arena);
    if (options->gpu)
        check_gpu_served(arena, entry, options->gpu);
    Template template = open_template(arena, entry, options->gpu, &changes);
    adapt(&template, options);
    if (options->nodes)
        adapt_to_nodes(&template, entry, options->nodes);
    const Config *config = load_template(&template, path, options->nodes);
    const size_t last = template.threshold_count;
    SavedFile *files = arena_array(arena, last + 1, sizeof *files);
    for (size_t i = 0; i < last; i++) {
        const Source *source = template.thresholds[i].source;
        files[i] = (SavedFile){path_join(arena, path_folder(arena, path), source->path),
                               draft_text(&template.thresholds[i]), false};
        if (str_equal(source->path, path_name(path)))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is the name of the config's threshold file; choose another",
                       path);
    }
    files[last] = (SavedFile){path, draft_text(&template.config), false};
    const Save save = save_prepare(arena, files, last + 1, options->force);
    Text told = text_held_for(out);
    for (size_t i = 0; i <= last; i++)
        tell_written(&files[(last + i) % (last + 1)], &told);
    text_add(&told, text_string(&changes));
    tell_next_steps(config, options, path, &told);
    save_commit(save);
    text_release(&told, out);
}

static void copy_unchanged(SavedFile *files, size_t count, const Options *options, Text *out) {
    const Save save = save_prepare(out->arena, files, count, options->force);
    Text told = text_held_for(out);
    for (size_t i = 0; i < count; i++)
        tell_written(&files[i], &told);
    save_commit(save);
    text_release(&told, out);
}

static void refuse_changes(Arena *arena, const Options *options, const char *what) {
    if (options->gpu || options->nodes || options->assignment_count)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--gpu, --nodes and --set are for one config, not for %s", what);
}

void catalog_copy(Options *options, const char *name, const char *destination, Text *out) {
    const Entry *entry = catalog_find(out->arena, name);
    SavedFile file = {target_path(out->arena, destination, path_name(entry->path)), entry->content, false};
    if (!entry_is_thresholds(entry)) {
        copy_config(options, entry, file.path, out);
        return;
    }
    refuse_changes(out->arena, options, "a threshold file");
    copy_unchanged(&file, 1, options, out);
}

void catalog_copy_all(const Options *options, const char *folder, Text *out) {
    Arena *arena = out->arena;
    refuse_changes(arena, options, "--all");
    SavedFile *files = NULL;
    size_t count = 0;
    for (const Entry *entry = CATALOG; entry->path; entry++)
        ARENA_PUSH(arena, files, count, ((SavedFile){path_join(arena, folder, entry->path), entry->content, false}));
    copy_unchanged(files, count, options, out);
}
