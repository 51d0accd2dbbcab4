/* The runs that limits are taken from. */
#include "base/file.h"
#include "base/map.h"
#include "calibrate/calibration.h"
#include "runs/judge/gate.h"
#include "runs/judge/log_folders.h"

enum { DEFAULT_MARGIN_PCT = 5 };

/* A folder that counted twice would pull the median towards itself. */
static void list_runs(Calibration *calibration, const Options *options, Text *notices) {
    Arena *arena = notices->arena;
    Map seen = {0};
    for (size_t i = 0; i < options->run_logs.count; i++) {
        const char *logs = options->run_logs.items[i];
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
    if (calibration->run_count == 0)
        ARENA_PUSH(arena, calibration->runs, calibration->run_count, (CalibrationRun){.logs = options->logs});
    for (CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        require_log_folder(arena, "--logs", run->logs);
        Results *results =
            gate_logs(arena, calibration->config, options, find_log_dirs(arena, &calibration->config, 1, run->logs)[0]);
        fail_cells_on_shared_logs(arena, &results, 1);
        run->logs = run->logs ? run->logs : results->log_dir;
        run->cells = results->cells;
        run->checkpoint = results->checkpoint;
    }
}

static void report_failure(const char *key, const Failure *failure, Text *notices) {
    const Cause *cause = &failure->cause;
    text_line(notices, "cvsconf: %s failed (%s): %s", key, failure_reason(failure),
              failure_text(notices->arena, failure));
    if (cause->summary && cause->evidence.text)
        text_line(notices, "  cause: %s; see %s:%llu", cause->summary, cause->evidence.file,
                  (unsigned long long)cause->evidence.line);
}

/* A run is good if `gate` would fail it for nothing but a spec of the threshold file. */
static void require_good_runs(const Calibration *calibration, Text *notices) {
    size_t failed = 0;
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        for (const CellResult *cell = run->cells; cell < run->cells + calibration->cell_count; cell++) {
            const Measurement *measured = &cell->measured;
            if (has_failed(&measured->failure))
                report_failure(cell->job->cell->key, &measured->failure, notices);
            else if (cell->loss_curve == STATUS_FAIL)
                text_line(notices, "cvsconf: the loss curve of %s fails in %s, with %s", cell->job->cell->key,
                          run->logs,
                          measured->lacks_loss ? "no loss in the logs"
                                               : arena_format(notices->arena, "a slope of %g", measured->slope));
            failed += has_failed(&measured->failure) || cell->loss_curve == STATUS_FAIL;
        }
        if (run->checkpoint.status == STATUS_FAIL)
            text_line(notices, "cvsconf: the checkpoint test failed: %s", run->checkpoint.message);
        failed += run->checkpoint.status == STATUS_FAIL;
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
                               .margin_pct = options->margin.given ? options->margin.value : DEFAULT_MARGIN_PCT,
                               .cell_count = config->sweep->run_count};
    list_runs(&calibration, options, notices);
    measure_runs(notices->arena, &calibration, options);
    require_good_runs(&calibration, notices);
    require_same_nodes(notices->arena, &calibration);
    return calibration;
}
