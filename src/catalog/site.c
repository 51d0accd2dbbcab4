/* Whether a changed template can run at a site, and what `validate` will say of it there. */
#include "base/str.h"
#include "catalog/template.h"
#include "config/document.h"
#include "load/load.h"

const Config *load_at_site(const ConfigDraft *draft, const Entry *entry, const Options *options) {
    Options site = {.user = "user", .cluster_file = options->cluster_file, .nodes = options->nodes};
    Load load = {.files = {{draft->path, {.content = draft_text(&draft->config)}}},
                 .beside_distributed = !entry->distributed};
    load.files[SOURCE_THRESHOLDS].file.content = draft_text(&draft->thresholds[0].draft);
    return load_config(draft->arena, &site, &load);
}

/* A fault of the cluster file is not the copy's. */
static bool is_about_copy(const Config *config, const Finding *finding) {
    return !config->sources[SOURCE_CLUSTER] || finding->place.source != config->sources[SOURCE_CLUSTER];
}

static const char *first_error(const Config *config) {
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        if (finding->severity == CVSCONF_ERROR && finding->rule != &RULE_UNFILLED_PLACEHOLDER &&
            is_about_copy(config, finding))
            return arena_format(config->arena, "%s [%s]", finding->message, finding->rule->name);
    }
    return NULL;
}

static const char *why_image_cannot_serve(const Config *config, const Entry *entry) {
    Arena *arena = config->arena;
    if (!usable(config->common->container.image))
        return NULL;
    const char *backend = config_backend(config);
    if (!str_listed(backend, entry->backends))
        return arena_format(arena, "it needs %s, and the image runs %s", word_list(arena, entry->backends, "or"),
                            backend);
    for (size_t i = 0; entry->distributed && config->nodes != 1 && i < config->job_count; i++) {
        if (config->jobs[i].nodes_train_alone)
            return arena_format(arena, "the image runs %s, where each node would train this model alone", backend);
    }
    return NULL;
}

const char *why_left_out(const ConfigDraft *draft, const Entry *entry, const Options *options) {
    const Config *config = load_at_site(draft, entry, options);
    if (!config->suite)
        return "with these changes it is no config any more";
    if (config->gpu && !entry_serves(entry, config->gpu->name) && config->gpu != options->gpu)
        return arena_format(draft->arena, "gpu_name is %s, for which it has no thresholds without --gpu",
                            config->gpu->name);
    const char *why = why_image_cannot_serve(config, entry);
    why = why ? why : draft->cannot_run;
    return why ? why : first_error(config);
}

void tell_warnings(const Config *config, Text *out) {
    Map told = {0};
    for (size_t i = 0; i < config->findings.count; i++) {
        Finding *finding = config->findings.items[i];
        if (finding->severity != CVSCONF_WARNING || !is_about_copy(config, finding) ||
            map_get(&told, finding->rule->name))
            continue;
        *map_slot(out->arena, &told, finding->rule->name) = finding;
        text_line(out, "note: validate will warn: %s [%s]", finding->message, finding->rule->name);
    }
}
