/* What goes wrong after a MaxText config has loaded. */
#include "container/container.h"
#include "container/shell.h"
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

static void report_no_node_count(Config *config, const Run *run) {
    finding_help(config_error(config, RULE_NO_NODE_COUNT, run_blame(run, run->training.dcn, AXIS_COUNT),
                              "no number of nodes suits the DCN sizes of all the cells"),
                 "give all cells the same DCN sizes, or leave one size at -1");
}

static void find_fits(Config *config) {
    const MaxText *maxtext = maxtext_of(config);
    NodeCounts list = {.count = config->distributed ? MOST_NODES_LISTED : 1, .known = !config->sweep.in_doubt};
    list.counts = arena_array(config->arena, list.count, sizeof *list.counts);
    for (size_t i = 0; i < list.count; i++)
        list.counts[i] = (int64_t)i + 1;
    NodeRange last = {.least = 1};
    for (const Run *run = maxtext->runs; run < maxtext->runs + maxtext->run_count && list.count; run++) {
        const Layout layout = run_layout(config, run);
        const NodeRange range = layout.preset ? layout_node_range(&layout) : last;
        list.known &= layout.preset != NULL;
        if (range.least != last.least || range.room != last.room || range.not_on_one != last.not_on_one)
            narrow(&list, last = range);
        /* A run that suits no count by itself has a finding of its own. */
        if (!list.count && !config->nodes && range.least && range.least <= MOST_NODES_LISTED && layout.dcn.fills < 2)
            report_no_node_count(config, run);
    }
    config->fits = list;
}

int64_t nodes_to_show(const Config *config, const Layout *layout) {
    const NodeCounts *fits = &config->fits;
    if (config->nodes)
        return config->nodes;
    return fits->count ? fits->counts[fits->count > 1 && fits->counts[0] == 1] : layout->dcn.product;
}

void maxtext_check_launch(Config *config) {
    const MaxText *maxtext = maxtext_of(config);
    const MaxTextPaths *paths = &maxtext->settings.paths;
    check_container(config);
    check_shell_text(config, paths->temp_dir);
    check_mounted(config, paths->log_dir);
    check_mounted(config, paths->models_dir);
    check_host(config, paths->hf_token_file, CVSCONF_WARNING);
    check_setting_keys(config);
    check_error_patterns(config);
    find_fits(config);
    for (const Run *run = maxtext->runs; run < maxtext->runs + maxtext->run_count; run++) {
        const Layout layout = run_layout(config, run);
        check_settings(config, run);
        check_mesh(config, run, &layout);
        check_eval(config, run, &layout);
    }
}
