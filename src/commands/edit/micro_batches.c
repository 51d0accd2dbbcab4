/* Micro batches that fit in the GPU's memory. */
#include "commands/edit/changes.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"
#include "training/jobs/sweep_format.h"

enum { MAX_NODES_TRIED = 1024, COUNTS_TO_NAME = 5 };

/* Those that `validate` would judge it on. If its batch leaves none, the fewest that its GPUs divide on. */
static int64_t judged_nodes(const Config *config, const Job *job) {
    int64_t nodes = memory_nodes(config, job);
    Job least = *job;
    least.micro_batch = 1;
    for (int64_t tried = 1; !nodes && tried <= MAX_NODES_TRIED; tried++) {
        const MemoryUse use = job_memory(&least, &config->training->hardware, tried);
        nodes = use.memory.bound_gib > 0 && use.verdict != MEMORY_ERROR ? tried : 0;
    }
    return nodes;
}

/* The largest micro batch up to `most` whose verdict is at most `worst`; 0 if there is none. */
static int64_t fitting_batch(const Config *config, size_t index, int64_t most, MemoryVerdict worst) {
    Job job = config->training->jobs[index];
    const int64_t nodes = judged_nodes(config, &job);
    job.micro_batch = most;
    return nodes && most ? largest_micro_batch(&job, &config->training->hardware, nodes, worst) : most;
}

static bool some_cell_fits(const Config *config) {
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        if (!config->training->jobs[i].micro_batch ||
            fitting_batch(config, i, config->training->jobs[i].micro_batch, MEMORY_TIGHT))
            return true;
    }
    return false;
}

static bool all_cells_fit_on(const Config *config, int64_t nodes) {
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        Job job = config->training->jobs[i];
        job.micro_batch = 1;
        const MemoryUse use = job_memory(&job, &config->training->hardware, nodes);
        if (use.memory.bound_gib <= 0 || use.verdict > MEMORY_TIGHT)
            return false;
    }
    return true;
}

static void tell_nothing_fits(const ConfigDraft *draft, const Config *config) {
    NodeCounts counts = {0};
    for (int64_t nodes = 1; nodes <= MAX_NODES_TRIED && counts.count < COUNTS_TO_NAME; nodes++) {
        if (all_cells_fit_on(config, nodes))
            ARENA_PUSH(draft->arena, counts.counts, counts.count, nodes);
    }
    text_say(draft->changes, PLAIN,
             "note: with %s, every cell would probably run out of an %s's memory, even at a micro batch of 1",
             config_backend(config), config->training->gpu->name);
    if (counts.count == 0)
        text_line(draft->changes, "; more nodes would not help");
    else
        text_line(draft->changes, "; %sit would fit on %s%s",
                  config->training->distributed ? "" : "as a distributed config ",
                  node_counts_text(draft->arena, counts), counts.count == COUNTS_TO_NAME ? ", and so on" : "");
}

static void lower_cells(ConfigDraft *draft, const Readings *readings, MemoryVerdict worst) {
    const Config *first = readings->configs[0];
    Map new_keys = {0}, taken = {0};
    for (size_t i = 0; i < first->training->sweep->run_count; i++) {
        const Job *job = &first->training->jobs[i];
        int64_t batch = job->micro_batch;
        for (size_t k = 0; k < readings->count; k++)
            batch = fitting_batch(readings->configs[k], i, batch, worst);
        if (batch == job->micro_batch || !job->cell->body || map_get(&draft->added_cells, job->cell->key) ||
            (!batch && worst != MEMORY_TIGHT))
            continue;
        if (!batch) {
            text_line(draft->changes,
                      "dropped the cell %s, which would probably run out of an %s's memory even at a micro batch of 1",
                      job->cell->key, first->training->gpu->name);
            *map_slot(draft->arena, &new_keys, job->cell->key) = "";
            continue;
        }
        const char *key =
            draft->suite->training->sweep_format->key_with_batch(draft->arena, job, batch, job->global_batch);
        config_draft_plan_rename(draft, &new_keys, &taken, job->cell->key, key, 0);
        text_line(draft->changes, "lowered the micro batch of the cell %s to fit an %s's memory; it is now %s",
                  job->cell->key, first->training->gpu->name, key);
    }
    config_draft_rename_cells(draft, &new_keys);
    config_draft_apply(draft);
}

/* Where nothing fits without a warning, the cells stay, and are lowered only as far as they would surely fail. */
void lower_micro_batches(ConfigDraft *draft, int64_t nodes) {
    const Readings all = config_draft_readings(draft, nodes);
    Readings suiting = {0};
    if (!draft->suite->training->sweep_format || !all.configs[0]->training->gpu ||
        all.configs[0]->training->sweep->run_count == 0)
        return;
    for (size_t i = 0; i < all.count; i++) {
        if (some_cell_fits(all.configs[i]))
            suiting.configs[suiting.count++] = all.configs[i];
        else
            tell_nothing_fits(draft, all.configs[i]);
    }
    lower_cells(draft, suiting.count ? &suiting : &all, suiting.count ? MEMORY_TIGHT : MEMORY_WARNING);
}
