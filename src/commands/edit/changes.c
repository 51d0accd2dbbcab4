#include "commands/edit/changes.h"

#include "base/quote.h"
#include "commands/edit/batches.h"
#include "commands/edit/cells.h"
#include "commands/edit/gpu.h"
#include "commands/edit/limits.h"
#include "commands/edit/user_configs.h"
#include "commands/edit/values.h"
#include "load/load.h"

bool options_have_changes(const Options *options) {
    return options->gpu || options->nodes || options->cluster_file || options->values_file ||
           options->assignments.count || options->unsets.count || options->added_cells.count ||
           options->removed_cells.count;
}

Cluster target_cluster(Arena *arena, const Options *options) {
    if (!options->cluster_file)
        return (Cluster){.nodes = options->nodes};
    Options alone = {.user = "user", .cluster_file = options->cluster_file, .managed_nodes = options->managed_nodes};
    Load load = {.files = {{options->cluster_file, cluster_read(arena, options->cluster_file)}}, .is_cluster = true};
    const Config *checked = load_config(arena, &alone, &load);
    Cluster cluster = checked->cluster;
    cluster_require_hosts_within(arena, options->managed_nodes, cluster.node_dict);
    if (cluster.managed ? !looks_like_cluster_file(cluster.root) : !cluster.nodes)
        arena_fail(
            arena, CVSCONF_BAD_ARGUMENT,
            "the hosts of the cluster file %s cannot be read, as `cvsconf validate %s` shows; nothing was written",
            options->cluster_file, shell_word(arena, options->cluster_file));
    cluster.nodes = cluster.managed ? cluster.managed_nodes : cluster.nodes;
    return cluster;
}

typedef struct {
    ConfigDraft *draft;
    const Options *options;
    int64_t nodes;
} SweepChange;

static void change_sweep(Arena *arena, void *data) {
    (void)arena;
    const SweepChange *change = data;
    ConfigDraft *draft = change->draft;
    const bool fits_memory = change->options->gpu && draft->is_template;
    if (change->nodes)
        change_nodes(draft, change->nodes, fits_memory);
    if (fits_memory && !draft->cannot_run)
        lower_micro_batches(draft, change->nodes);
    if (!draft->cannot_run)
        limits_update(draft, change->nodes, change->options->from_nodes);
}

/* A script may give every template the same --gpu, so `copy` does not refuse it. */
static void require_training_config(const ConfigDraft *drafts, size_t count, const Options *options) {
    for (size_t i = 0; i < count; i++) {
        if (drafts[i].suite->training)
            return;
    }
    const bool changes_cells = options->added_cells.count || options->removed_cells.count;
    if (changes_cells || (options->gpu && !drafts->is_template))
        arena_fail(drafts->arena, CVSCONF_BAD_ARGUMENT,
                   "%s is for the %s suite, and only a training config has %s; nothing was written", drafts->path,
                   drafts->suite->name, changes_cells ? "cells" : "a GPU to set");
}

static void set_gpu(ConfigDraft *draft, const Gpu *gpu) {
    if (!draft->suite->training) {
        if (draft->is_template)
            text_line(draft->changes, "note: --gpu changes no bring-up config; check that its figures suit %s",
                      gpu->name);
        return;
    }
    config_draft_wake(draft);
    limits_begin(draft);
    change_gpu(draft, gpu);
    config_draft_rest(draft);
}

static void change_jobs(ConfigDraft *draft, const Options *options, int64_t nodes, bool among_others) {
    config_draft_wake(draft);
    limits_begin(draft);
    limits_read_origins(draft);
    change_cells(draft, options, nodes, among_others);
    if (!draft->cannot_run)
        config_draft_try(draft, among_others, change_sweep, &(SweepChange){draft, options, nodes});
    config_draft_rest(draft);
}

void make_changes(ConfigDraft *drafts, size_t count, const Options *options) {
    if (!count)
        return;
    require_training_config(drafts, count, options);
    ConfigDraft *firsts = arena_array(drafts->arena, count, sizeof *firsts);
    for (size_t i = 0; i < count; i++) {
        firsts[i] = drafts[i];
        drafts[i].first = &firsts[i];
        if (options->gpu)
            set_gpu(&drafts[i], options->gpu);
    }
    const Cluster cluster = target_cluster(drafts->arena, options);
    change_values(drafts, count, options, &cluster);
    require_cell_keys(drafts, count, options);
    for (ConfigDraft *draft = drafts; draft < drafts + count; draft++) {
        if (draft->suite->training)
            change_jobs(draft, options, cluster.nodes, count > 1);
    }
}
