/* From the sweep and the smoke block to jobs, and the node counts that suit them all. */
#include "config/mode.h"
#include "suites/maxtext/maxtext.h"

enum { MOST_NODES_LISTED = 1024 };

static void narrow(NodeCounts *list, NodeRange range) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (node_range_has(range, list->counts[i]))
            list->counts[kept++] = list->counts[i];
    }
    list->count = kept;
}

static void find_fits(Config *config) {
    NodeCounts list = {.count = config->distributed ? MOST_NODES_LISTED : 1, .known = !config->sweep->runs_unknown};
    list.counts = arena_array(config->arena, list.count, sizeof *list.counts);
    for (size_t i = 0; i < list.count; i++)
        list.counts[i] = (int64_t)i + 1;
    NodeRange last = {.least = 1};
    for (const Job *job = config->jobs; job < config->jobs + config->job_count && list.count; job++) {
        const Layout *layout = job_layout(job);
        const NodeRange range = layout->preset ? layout_node_range(layout) : last;
        list.known &= layout->preset != NULL;
        if (range.least != last.least || range.room != last.room || range.not_on_one != last.not_on_one)
            narrow(&list, last = range);
        /* A job that suits no count by itself has a finding of its own. */
        if (!list.count && range.least && range.least <= MOST_NODES_LISTED && layout->dcn.fills < 2)
            config->job_without_nodes = job;
    }
    config->fits = list;
}

int64_t nodes_to_show(const Config *config, const Layout *layout) {
    const NodeCounts *fits = &config->fits;
    if (config->nodes)
        return config->nodes;
    return fits->count ? fits->counts[fits->count > 1 && fits->counts[0] == 1] : layout->dcn.product;
}

static void add_job(Config *config, const Cell *cell) {
    const MaxTextFields *fields = maxtext_fields(config);
    MaxTextJob *own = arena_alloc(config->arena, sizeof *own);
    own->from_key = cell ? cell->detail : NULL;
    own->training = fields->train_params.maxtext_config;
    if (!cell)
        own->training.steps = fields->smoke.steps;
    else if (cell->body)
        value_overlay(&own->training, cell->body);
    own->layout = layout_of(&own->training, config->hardware.gpus_per_node);
    Job *job = job_add(config, cell ? JOB_CELL : JOB_SMOKE, cell);
    job->detail = own;
    job->from.steps = own->training.steps;
    job->steps = value_integer(own->training.steps);
}

void maxtext_resolve(Config *config) {
    const JsonNode *hcas = config->common->container.env.NCCL_IB_HCA->node;
    config_set_mode(config, hcas && hcas->source->role == SOURCE_CONFIG && hcas->text[0]);
    read_unknown_settings(config);
    maxtext_read_cells(config);
    jobs_reserve(config);
    for (size_t i = 0; i < config->sweep->run_count; i++)
        add_job(config, config->sweep->runs[i]);
    if (is_on(maxtext_fields(config)->smoke.enabled))
        add_job(config, NULL);
    find_fits(config);
}
