/* Has each job's log read, measured and judged. */
#include "base/file.h"
#include "results/job_log.h"

void warn_before_judging(Arena *arena, const Config *config, const Options *options) {
    Text notices = text_to_sink(arena, &options->notices);
    if (config->suite->logs->warn)
        config->suite->logs->warn(arena, config, &notices);
    text_flush(&notices);
}

CellResult *gate_cells(Arena *arena, const Config *config, const Options *options) {
    if (options->logs && !file_is_folder(options->logs))
        arena_fail(arena, CVSCONF_READ_FAILED, "--logs %s is no folder", options->logs);
    const char *log_dir = log_dir_in_effect(arena, config, options);
    Arena *scratch = arena_child(arena);
    CellResult *cells = arena_array(arena, config->sweep->run_count, sizeof *cells);
    for (size_t i = 0; i < config->sweep->run_count; i++) {
        const Job *job = &config->jobs[i];
        const char *folder = config->suite->logs->job_folder(scratch, job, log_dir);
        const Log log = job_log_read(scratch, config, options, job, folder, job->steps);
        cells[i] = judge_cell(config, job, measure_log(arena, &log));
        arena_clear(scratch);
    }
    return cells;
}

Results gate_logs(Arena *arena, const Config *config, const Options *options) {
    const LogFormat *format = config->suite->logs;
    warn_before_judging(arena, config, options);
    CellResult *cells = gate_cells(arena, config, options);
    return results_of(config, cells, config->sweep->run_count,
                      format->judge_checkpoint ? format->judge_checkpoint(arena, config, options) : NO_CHECKPOINT);
}
