/* Finds each job's log, and has it judged. */
#include <math.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "results/results.h"

typedef struct {
    Arena *arena;
    const Config *config;
    const Options *options;
} Reading;

static int64_t nodes_on_disk(Arena *arena, const char *folder) {
    const Folder listing = folder_read(arena, folder);
    int64_t nodes = 1, index;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (str_starts(name, NODE_FOLDER) && parse_digits(name + strlen(NODE_FOLDER), &index) && index < LIMIT_NODES &&
            index >= nodes)
            nodes = index + 1;
    }
    return nodes;
}

/* Only the last node prints the steps. */
static Log read_log(const Reading *reading, const Job *job, const char *id, int64_t iterations, int64_t *nodes) {
    Arena *arena = reading->arena;
    const Config *config = reading->config;
    const char *log_dir = reading->options->logs ? reading->options->logs : megatron_log_dir(arena, config);
    const char *folder = job_log_folder(arena, job, log_dir, id);
    *nodes = config->nodes ? config->nodes : nodes_on_disk(arena, folder);
    return parse_log(arena, job_log_path(arena, folder, *nodes - 1), megatron_job(job)->backend == BACKEND_PRIMUS,
                     iterations, &reading->options->notices);
}

CellResult *gate_cells(Arena *arena, const Config *config, const Options *options) {
    if (options->logs && !file_is_folder(options->logs))
        arena_fail(arena, CVSCONF_READ_FAILED, "--logs %s is no folder", options->logs);
    const Reading reading = {arena_child(arena), config, options};
    CellResult *cells = arena_array(arena, config->sweep->run_count, sizeof *cells);
    for (size_t i = 0; i < config->sweep->run_count; i++, arena_clear(reading.arena)) {
        const Job *job = &config->jobs[i];
        Measurement measured = measurement_new(0);
        const Log log = read_log(&reading, job, job_id(reading.arena, job), job->steps, &measured.nodes);
        measured.failure = (Failure){log.failure.kind, arena_string(arena, log.failure.file), log.failure.line,
                                     log.failure.message ? arena_string(arena, log.failure.message) : NULL};
        if (log.failure.kind == RUN_SOUND)
            measure(&measured, &log, config, job);
        cells[i] = judge_cell(config, job, measured);
    }
    return cells;
}

static double loss_of(const Log *log, const Row *row) {
    return row && log->failure.kind == RUN_SOUND ? step_figure(log, row, LOSS) : NAN;
}

/* Why the resumed run does not carry on from the saved one, or NULL. */
static const char *discontinuity(Arena *arena, const Checkpoint *settings, const CheckpointResult *result,
                                 uint32_t first_step) {
    const long long saved = last_checkpoint(settings);
    if (first_step != saved + 1)
        return arena_format(arena, "the resumed run starts at step %u, not at %lld", first_step, saved + 1);
    if (isnan(result->save_loss) || isnan(result->resume_loss))
        return arena_format(arena, "the logs lack the loss of step %lld", isnan(result->save_loss) ? saved : saved + 1);
    const double scale = magnitude(result->save_loss) > 1e-9 ? magnitude(result->save_loss) : 1e-9;
    if (at_most(result->resume_loss, result->save_loss + settings->loss_rtol->number * scale))
        return NULL;
    return arena_format(arena, "the loss rises from %g to %g on resuming, by more than loss_rtol %g", result->save_loss,
                        result->resume_loss, settings->loss_rtol->number);
}

CheckpointResult gate_checkpoint(Arena *arena, const Config *config, const Options *options) {

    const Checkpoint *settings = &megatron_fields(config)->checkpoint;
    if (!checkpoint_test_runs(config))
        return NO_CHECKPOINT;
    const Reading reading = {arena_child(arena), config, options};
    const Job *job = &config->jobs[config->job_count - 1];
    int64_t nodes;
    CheckpointResult result = {.status = STATUS_FAIL};
    const Log saved = read_log(&reading, job, job_id(arena, job), settings->save_iters->integer, &nodes);
    const Log resumed = read_log(&reading, job, "ckpt_resume", settings->resume_iters->integer, &nodes);
    const Row *first = resumed.steps.count ? series_row(&resumed.steps, 0) : NULL;
    const Failure *failure = saved.failure.kind != RUN_SOUND ? &saved.failure : &resumed.failure;
    result.save_loss = loss_of(&saved, series_find(&saved.steps, (uint32_t)last_checkpoint(settings)));
    result.resume_loss = loss_of(&resumed, first);
    result.message = failure->kind != RUN_SOUND || !first ? failure_text(arena, failure)
                                                          : discontinuity(arena, settings, &result, first->step);
    if (!result.message) {
        result.status = STATUS_PASS;
        result.message =
            arena_format(arena, "the loss goes from %g to %g on resuming", result.save_loss, result.resume_loss);
    }
    arena_clear(reading.arena);
    return result;
}
