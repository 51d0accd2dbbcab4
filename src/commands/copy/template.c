#include "commands/copy/template.h"

#include "base/path.h"
#include "base/str.h"
#include "config/document.h"
#include "document/json/writer.h"
#include "load/load.h"
#include "training/jobs/memory.h"

/* Opening a template for a GPU */

bool template_suits_gpu(const Entry *entry, const Gpu *gpu) {
    return !entry_trains(entry) || entry_serves(entry, gpu->name) || entry_adapts_to(entry, gpu->name);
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
    const ThresholdDraft thresholds = {.gpu = gpu, .draft = resting_file(draft->arena, name, content)};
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
    draft->config = resting_file(arena, draft->path, replaced(arena, entry->file->content.bytes, own_gpus, gpu->name));
    add_adapted_thresholds(draft, entry->gpus, gpu);
    config_draft_wake(draft);
    for (const Adaptation *step = entry->adaptations; step->name; step++) {
        if (step->value)
            set_variable(draft, step->name, step->value, gpu);
        else
            drop_volumes(draft, step->name, gpu);
    }
    config_draft_rest(draft);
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
    draft.config = resting_file(arena, draft.path, entry->file->content);
    for (const ServedGpu *served = entry->gpus; served->gpu; served++) {
        if (!gpu || str_equal(gpu->name, served->gpu))
            add_thresholds(&draft, served_gpu(arena, served), path_name(served->thresholds->path),
                           served->thresholds->content);
    }
    return draft;
}

/* Moving a template's paths to where the site has its homes */

#define USUAL_HOME "/home/{user-id}"

/* The folder of homes in which the cluster file's key lies, as in /mnt/home/ada/.ssh/id_rsa; or NULL. */
static const char *homes_of_key(Arena *arena, const Cluster *cluster) {
    const char *key = json_string(json_get(cluster->root, "priv_key_file"));
    const char *user = json_string(json_get(cluster->root, "username"));
    if (!key || !user || key[0] != '/')
        return NULL;
    const char *keys = path_folder(arena, path_normal(arena, key)), *home = path_folder(arena, keys);
    const bool is_home = str_equal(path_name(keys), ".ssh") && str_listed(path_name(home), STRINGS(user, "{user-id}"));
    return is_home ? path_folder(arena, home) : NULL;
}

static bool is_other_folder_of_homes(const char *normal) {
    return normal && !str_listed(normal, STRINGS("/", "/home")) && str_consists_of(normal, ALPHANUMERIC "/_-.");
}

void templates_move_homes(ConfigDraft *drafts, size_t count, const Cluster *cluster) {
    Arena *arena = drafts->arena;
    const char *mount = json_string(json_get(cluster->root, "home_mount_dir_name"));
    const char *homes = mount ? path_normal(arena, str_concat(arena, "/", mount, "")) : homes_of_key(arena, cluster);
    if (!is_other_folder_of_homes(homes))
        return;
    for (ConfigDraft *draft = drafts; draft < drafts + count; draft++) {
        const char *text = draft_text(&draft->config).bytes;
        if (!strstr(text, USUAL_HOME))
            continue;
        /* The key is on the machine that runs CVS, whose homes may be elsewhere than the nodes'. */
        if (!mount) {
            text_line(draft->changes,
                      "note: the templates' paths are under /home; if the nodes' homes are under %s, add "
                      "\"home_mount_dir_name\": \"%s\" to the cluster file, and copy again with --force",
                      homes, homes + 1);
            return;
        }
        const char *home = str_concat(arena, homes, "/{user-id}", "");
        draft->config = resting_file(arena, draft->path, replaced(arena, text, USUAL_HOME, home));
        text_line(draft->changes, "moved the paths in " USUAL_HOME " to %s, by the cluster file's home_mount_dir_name",
                  home);
    }
}

/* Whether a changed template can run at a site, and what `validate` will say of it there */

/* `backend` is the one to assume while the image is not filled in, or NULL. */
static const Config *load_on_backend(const ConfigDraft *draft, const Entry *entry, const Options *options,
                                     const char *backend) {
    Options site = {.user = "user",
                    .cluster_file = options->cluster_file,
                    .default_cluster_file = options->default_cluster_file,
                    .nodes = options->nodes,
                    .managed_nodes = options->managed_nodes,
                    .assumed_backend = backend};
    Load load = {.files = {{draft->path, {.content = draft_text(&draft->config)}}},
                 .beside_distributed = !entry->distributed};
    if (draft->threshold_count)
        load.files[SOURCE_THRESHOLDS].file.content = draft_text(&draft->thresholds[0].draft);
    return load_config(draft->arena, &site, &load);
}

const Config *load_at_site(const ConfigDraft *draft, const Entry *entry, const Options *options) {
    return load_on_backend(draft, entry, options, NULL);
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

static const char *memory_fault(const Config *config) {
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        if (finding->severity != CVSCONF_NOTE && is_memory_finding(finding))
            return arena_format(config->arena, "%s; %s [%s]", finding->message,
                                config->nodes ? finding->help : "give --nodes or --cluster_file", finding->rule->name);
    }
    return NULL;
}

static ConfigDraft on_largest_gpu(ConfigDraft draft) {
    const Gpu *gpu = draft.thresholds[0].gpu;
    for (size_t i = 1; i < draft.threshold_count; i++)
        gpu = draft.thresholds[i].gpu->memory_gib > gpu->memory_gib ? draft.thresholds[i].gpu : gpu;
    draft.config = draft_new(draft.arena, draft.path, draft_text(&draft.config));
    const JsonNode *name = json_get(draft.config.root, "gpu_name");
    if (name)
        draft_replace(&draft.config, name, json_quoted(draft.arena, gpu->name));
    return draft;
}

/* While its GPU or image is not filled in, a template is short of memory only if it would be with any that it may get.
 * With neither a GPU nor nodes, too little is known. `backend` is the site's, or NULL. */
static const char *why_memory_is_short(const Config *config, const ConfigDraft *draft, const Entry *entry,
                                       const Options *options, const char *backend) {
    const bool has_gpu = usable(config->training->common->gpu_name);
    if (has_gpu ? usable(config->training->common->container.image) : !config->nodes)
        return memory_fault(config);
    const ConfigDraft filled = has_gpu ? *draft : on_largest_gpu(*draft);
    const char *why = NULL;
    for (const char *const *each = backend ? STRINGS(backend) : entry->backends; *each; each++) {
        why = memory_fault(load_on_backend(&filled, entry, options, *each));
        if (!why)
            break;
    }
    return why;
}

/* The backend that a template's own image runs. */
typedef struct {
    const Suite *suite;
    bool distributed;
    const char *backend; /* NULL if it has no image */
} ImageBackend;

/* An image is not set where it cannot serve, so a config without one takes the backend of another template of its suite
 * and mode. NULL if none has an image. */
static const char *site_backend(const ImageBackend *images, size_t count, const Config *config) {
    for (const ImageBackend *other = images; other < images + count; other++) {
        if (other->backend && other->suite == config->suite && other->distributed == config->training->distributed)
            return other->backend;
    }
    return NULL;
}

static const char *why_backend_cannot_serve(const Config *config, const Entry *entry, const char *backend) {
    Arena *arena = config->arena;
    if (!str_listed(backend, entry->backends))
        return arena_format(arena, "it needs an image for %s, and the site's runs %s",
                            word_list(arena, entry->backends, "or"), backend);
    const bool several = entry->distributed && config->nodes != 1 && usable(config->training->common->container.image);
    for (size_t i = 0; several && i < config->training->job_count; i++) {
        if (config->training->jobs[i].nodes_train_alone)
            return arena_format(arena, "the site's image runs %s, where each node would train this model alone",
                                backend);
    }
    return NULL;
}

static const char *why_left_out(const Config *config, const ConfigDraft *draft, const Entry *entry,
                                const Options *options, const char *backend) {
    if (config->training->gpu && !entry_serves(entry, config->training->gpu->name) &&
        config->training->gpu != draft->thresholds[0].gpu)
        return arena_format(draft->arena, "gpu_name is %s, for which it brings no thresholds",
                            config->training->gpu->name);
    const char *why = backend ? why_backend_cannot_serve(config, entry, backend) : NULL;
    why = why ? why : draft->cannot_run;
    why = why ? why : first_error(config);
    return why ? why : why_memory_is_short(config, draft, entry, options, backend);
}

const char **reasons_to_leave_out(const ConfigDraft *drafts, const Entry *const *entries, size_t count,
                                  const Options *all_options) {
    Options chosen = *all_options;
    chosen.default_cluster_file = NULL; /* it is only context, so it leaves nothing out */
    const Options *options = &chosen;
    Arena *arena = drafts->arena, *scratch = arena_child(arena);
    ImageBackend *images = arena_array(arena, count, sizeof *images);
    const char **reasons = arena_array(arena, count, sizeof(const char *));
    /* The templates without an image wait for the second round. */
    for (size_t turn = 0; turn < 2 * count; turn++) {
        const size_t i = turn % count;
        if (reasons[i] || images[i].backend)
            continue;
        arena_clear(scratch);
        const ConfigDraft draft = config_draft_in(scratch, &drafts[i]);
        const Config *config = load_at_site(&draft, entries[i], options);
        const char *why = NULL;
        if (!config->suite || is_training(config) != entry_trains(entries[i])) {
            why = "with these changes it is no config any more";
        } else if (is_training(config) && usable(config->training->common->container.image)) {
            images[i] = (ImageBackend){config->suite, config->training->distributed,
                                       arena_string(arena, config_backend(config))};
            why = why_left_out(config, &draft, entries[i], options, images[i].backend);
        } else if (is_training(config) && turn >= count) {
            why = why_left_out(config, &draft, entries[i], options, site_backend(images, count, config));
        }
        reasons[i] = why ? arena_string(arena, why) : NULL;
    }
    arena_drop(scratch);
    return reasons;
}

static void tell_new_warnings(const Config *config, const char *when, Map *told, Text *out) {
    for (size_t i = 0; i < config->findings.count; i++) {
        Finding *finding = config->findings.items[i];
        if (finding->severity != CVSCONF_WARNING || !is_about_copy(config, finding) ||
            map_get(told, finding->rule->name))
            continue;
        *map_slot(out->arena, told, finding->rule->name) = finding;
        text_line(out, "note: validate will warn%s: %s [%s]", when, finding->message, finding->rule->name);
    }
}

void tell_warnings(const ConfigDraft *draft, const Config *at_site, Text *out) {
    Map told = {0};
    tell_new_warnings(at_site, "", &told, out);
    if (at_site->training->distributed && at_site->nodes)
        tell_new_warnings(config_draft_load(draft, 0), " unless it is told the nodes", &told, out);
}
