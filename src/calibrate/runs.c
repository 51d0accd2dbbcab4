/* The runs that limits are taken from. */
#include "base/file.h"
#include "base/map.h"
#include "calibrate/calibration.h"
#include "results/job_log.h"

enum { DEFAULT_MARGIN_PCT = 5 };

/* A folder that counted twice would pull the median towards itself. */
static void list_runs(Calibration *calibration, const Options *options, Text *notices) {
    Arena *arena = notices->arena;
    Map seen = {0};
    for (size_t i = 0; i < options->run_logs_count; i++) {
        const char *logs = options->run_logs[i];
        void **first = map_slot(arena, &seen, file_real_path(arena, logs));
        if (*first) {
            text_line(notices, "cvsconf: warning: --logs %s is the same folder as --logs %s; it counts once", logs,
                      (const char *)*first);
            continue;
        }
        *first = arena_string(arena, logs);
        ARENA_PUSH(arena, calibration->runs, calibration->run_count, (CalibrationRun){.logs = logs});
    }
    text_flush(notices);
}

static void measure_runs(Arena *arena, Calibration *calibration, const Options *options) {
    Options of_run = *options;
    warn_before_judging(arena, calibration->config, options);
    for (size_t i = 0; i < calibration->run_count; i++) {
        of_run.logs = calibration->runs[i].logs;
        calibration->runs[i].cells = gate_cells(arena, calibration->config, &of_run);
    }
    if (calibration->run_count > 0)
        return;
    const CalibrationRun only = {log_dir_in_effect(arena, calibration->config, options),
                                 .cells = gate_cells(arena, calibration->config, options)};
    ARENA_PUSH(arena, calibration->runs, calibration->run_count, only);
}

static void report_failure(const char *key, const Failure *failure, Text *notices) {
    const Cause *cause = &failure->cause;
    text_line(notices, "cvsconf: %s failed (%s): %s", key, failure_reason(failure),
              failure_text(notices->arena, failure));
    if (cause->summary && cause->evidence.text)
        text_line(notices, "  cause: %s; see %s:%llu", cause->summary, cause->evidence.file,
                  (unsigned long long)cause->evidence.line);
}

static void require_good_runs(const Calibration *calibration, Text *notices) {
    size_t failed = 0;
    for (size_t run = 0; run < calibration->run_count; run++) {
        for (size_t cell = 0; cell < calibration->cell_count; cell++) {
            const Failure *failure = &calibration->runs[run].cells[cell].measured.failure;
            if (!has_failed(failure))
                continue;
            report_failure(cell_key(calibration, cell), failure, notices);
            failed++;
        }
    }
    text_flush(notices);
    if (failed > 0)
        arena_fail(notices->arena, CVSCONF_BAD_INPUT, "limits cannot be taken from a failed run; nothing was written");
}

static void require_same_nodes(Arena *arena, const Calibration *calibration) {
    const CalibrationRun *first = calibration->runs;
    for (const CalibrationRun *run = first + 1; run < first + calibration->run_count; run++) {
        for (size_t cell = 0; cell < calibration->cell_count; cell++) {
            const int64_t nodes = run->cells[cell].measured.nodes, expected = first->cells[cell].measured.nodes;
            if (nodes != expected)
                arena_fail(arena, CVSCONF_BAD_INPUT,
                           "%s ran on %s in %s, but on %s in %s; limits hold for one node count, so calibrate each "
                           "count into a file of its own; nothing was written",
                           cell_key(calibration, cell), nodes_text(arena, expected), first->logs,
                           nodes_text(arena, nodes), run->logs);
        }
    }
}

Calibration calibration_read(const Config *config, const Options *options, Text *notices) {
    Calibration calibration = {.config = config,
                               .format = config->suite->logs,
                               .margin_pct = options->has_margin ? options->margin_pct : DEFAULT_MARGIN_PCT,
                               .cell_count = config->sweep->run_count};
    list_runs(&calibration, options, notices);
    measure_runs(notices->arena, &calibration, options);
    require_good_runs(&calibration, notices);
    require_same_nodes(notices->arena, &calibration);
    return calibration;
}
