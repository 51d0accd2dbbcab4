/* The order in which `copy` and `edit` make their changes. */
#include "base/quote.h"
#include "change/changes.h"
#include "change/owned.h"
#include "load/load.h"

bool options_have_changes(const Options *options) {
    return options->gpu || options->nodes || options->cluster_file || options->values_file ||
           options->assignments.count || options->unsets.count || options->added_cells.count ||
           options->removed_cells.count;
}

Cluster target_cluster(Arena *arena, const Options *options) {
    if (!options->cluster_file)
        return (Cluster){.nodes = options->nodes};
    Options alone = {.user = "user"};
    Load load = {.files = {{options->cluster_file, cluster_read(arena, options->cluster_file)}}, .takes_cluster = true};
    const Config *checked = load_config(arena, &alone, &load);
    if (!checked->cluster.nodes)
        arena_fail(
            arena, CVSCONF_BAD_ARGUMENT,
            "the hosts of the cluster file %s cannot be read, as `cvsconf validate %s` shows; nothing was written",
            options->cluster_file, shell_word(arena, options->cluster_file));
    return checked->cluster;
}

static void change_sweep(ConfigDraft *draft, const Options *options, int64_t nodes) {
    const bool fits_memory = options->gpu && draft->is_template;
    if (nodes)
        change_nodes(draft, nodes, fits_memory);
    if (fits_memory && !draft->cannot_run)
        lower_micro_batches(draft, nodes);
}

void make_changes(ConfigDraft *drafts, size_t count, const Options *options) {
    for (ConfigDraft *draft = drafts; draft < drafts + count; draft++) {
        if (options->gpu)
            change_gpu(draft, options->gpu);
    }
    if (!count)
        return;
    const Cluster cluster = target_cluster(drafts->arena, options);
    const int64_t nodes = cluster.nodes;
    change_values(drafts, count, options, &cluster);
    for (ConfigDraft *draft = drafts; draft < drafts + count && !draft->is_template; draft++) {
        config_draft_apply(draft);
        open_owned_thresholds(draft); /* threshold_json may be among the values */
    }
    change_cells(drafts, count, options, nodes);
    for (ConfigDraft *draft = drafts; draft < drafts + count; draft++) {
        if (!draft->cannot_run)
            change_sweep(draft, options, nodes);
    }
}
