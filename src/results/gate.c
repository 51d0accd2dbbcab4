/* Has each job's log read, measured and judged. */
#include "results/job_log.h"
#include "results/secrets.h"
#include "results/site.h"

void warn_before_judging(Arena *arena, const Config *config, const Options *options) {
    Text notices = text_for_people(arena, &options->notices);
    if (config->suite->logs->warn)
        config->suite->logs->warn(arena, config, &notices);
    text_flush(&notices);
}

static CellResult *judge_cells(Arena *arena, const Config *config, const Options *options) {
    const Measurement *measured = measure_cells(arena, config, options);
    CellResult *cells = arena_array(arena, config->sweep->run_count, sizeof *cells);
    for (size_t i = 0; i < config->sweep->run_count; i++)
        cells[i] = judge_cell(config, &config->jobs[i], measured[i]);
    return cells;
}

static Options with_logs(const Options *options, const char *logs) {
    Options changed = *options;
    changed.logs = logs;
    return changed;
}

CellResult *gate_cells(Arena *arena, const Config *config, const Options *options) {
    require_log_folder(arena, "--logs", options->logs);
    const Options own = with_logs(options, find_log_dirs(arena, &config, 1, options->logs)[0]);
    return judge_cells(arena, config, &own);
}

static void add_baseline(Arena *arena, const Config *config, const Options *earlier, CellResult *cells) {
    const CellResult *baselines = judge_cells(arena, config, earlier);
    for (size_t i = 0; i < config->sweep->run_count; i++)
        cells[i].baseline = &baselines[i].measured;
}

const Results *gate_logs(Arena *arena, const Config *config, const Options *options, const char *logs,
                         const char *baseline) {
    const LogFormat *format = config->suite->logs;
    const Options own = with_logs(options, logs), earlier = with_logs(options, baseline);
    warn_before_judging(arena, config, options);
    CellResult *cells = judge_cells(arena, config, &own);
    for (size_t i = 0; i < config->sweep->run_count; i++)
        add_cvs_remarks(arena, config, &cells[i]);
    if (baseline)
        add_baseline(arena, config, &earlier, cells);
    Results *results = arena_alloc(arena, sizeof *results);
    *results = results_of(config, cells, config->sweep->run_count,
                          format->judge_checkpoint ? format->judge_checkpoint(arena, config, &own) : NO_CHECKPOINT);
    results->checkpoint.message = without_secrets(arena, config, results->checkpoint.message);
    return results;
}
