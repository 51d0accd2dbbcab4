/* The runs that limits are taken from. */
#include <time.h>

#include "commands/calibrate/calibration.h"
#include "runs/judge/gate.h"
#include "runs/judge/log_folders.h"

enum { DEFAULT_MARGIN_PCT = 5, SECONDS_A_DAY = 86400 };

Calibration *calibrations_read(Arena *arena, const Config *const *configs, size_t count, const Options *options) {
    StringList folders = distinct_run_folders(arena, options);
    if (folders.count == 0) {
        require_log_folder(arena, "--logs", options->logs);
        ARENA_PUSH(arena, folders.items, folders.count, options->logs);
    }
    Calibration *calibrations = arena_array(arena, count, sizeof *calibrations);
    Results **results = (Results **)arena_array(arena, count, sizeof(Results *));
    for (size_t i = 0; i < count; i++)
        calibrations[i] =
            (Calibration){.config = configs[i],
                          .format = configs[i]->suite->training->logs,
                          .margin_pct = options->margin.given ? options->margin.value : DEFAULT_MARGIN_PCT,
                          .cell_count = configs[i]->training->sweep->run_count,
                          .runs = arena_array(arena, folders.count, sizeof(CalibrationRun)),
                          .run_count = folders.count};
    for (size_t run = 0; run < folders.count; run++) {
        const char *folder = folders.items[run], **log_dirs = find_log_dirs(arena, configs, count, folder);
        for (size_t i = 0; i < count; i++)
            results[i] = gate_logs(arena, configs[i], options, log_dirs[i]);
        fail_cells_on_shared_logs(arena, results, count);
        for (size_t i = 0; i < count; i++)
            calibrations[i].runs[run] = (CalibrationRun){.logs = folder ? folder : log_dirs[i],
                                                         .cells = results[i]->cells,
                                                         .checkpoint = results[i]->checkpoint};
    }
    return calibrations;
}

const char *run_fault(const CalibrationRun *run, size_t cell) {
    const Failure *failure = &run->cells[cell].measured.failure;
    if (has_failed(failure))
        return failure->cause.is_known ? failure->cause.name : failure_reason(failure);
    if (run->cells[cell].loss_curve == STATUS_FAIL)
        return "loss curve";
    return run->checkpoint.status == STATUS_FAIL ? "checkpoint test" : NULL;
}

/* As a number such as 20260131. A date without a year is the last such day up to that of the file. */
static int day_of(const Measurement *measured) {
    const bool has_date = measured->ended.in_text.month || measured->began.in_text.month;
    /* The time zone of a log's text may be up to a day ahead. */
    const time_t written = (time_t)measured->ended.of_file + (has_date ? SECONDS_A_DAY : 0);
    struct tm file = {0};
    (void)gmtime_r(&written, &file);
    const int file_day = (file.tm_mon + 1) * 100 + file.tm_mday;
    const LogDate began = measured->began.in_text,
                  date = measured->ended.in_text.month ? measured->ended.in_text : began;
    const int day = date.month ? date.month * 100 + date.day : file_day;
    if (date.year || began.year)
        return (date.year ? date.year : began.year + (date.month < began.month)) * 10000 + day;
    return (file.tm_year + 1900 - (day > file_day)) * 10000 + day;
}

const char *calibration_date(const Calibration *calibration, size_t cell) {
    int last = 0;
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        const int day = run->left_out ? 0 : day_of(&run->cells[cell].measured);
        last = day > last ? day : last;
    }
    return arena_format(calibration->config->arena, "%04d-%02d-%02d", last / 10000, last / 100 % 100, last % 100);
}
