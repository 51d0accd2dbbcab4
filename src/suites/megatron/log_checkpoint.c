/* Whether a resumed run carries on from the run that saved the checkpoint. */
#include <math.h>

#include "base/number.h"
#include "results/job_log.h"
#include "suites/megatron/log_format.h"
#include "suites/megatron/megatron.h"

static double loss_of(const Log *log, const Row *row) {
    return row && !has_failed(&log->failure) ? row->values[COLUMN_LOSS] : NAN;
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

CheckpointResult megatron_judge_checkpoint(Arena *arena, const Config *config, const Options *options) {
    const Checkpoint *settings = &megatron_fields(config)->checkpoint;
    if (!checkpoint_test_runs(config))
        return NO_CHECKPOINT;
    Arena *scratch = arena_child(arena);
    const Job *job = &config->jobs[config->job_count - 1];
    const char *log_dir = log_dir_in_effect(scratch, config, options);
    const char *save_folder = megatron_log_folder(scratch, job, log_dir, job_id(scratch, job));
    const char *resume_folder = megatron_log_folder(scratch, job, log_dir, "ckpt_resume");
    const Log saved = job_log_read(scratch, config, options, job, save_folder, settings->save_iters->integer);
    const Log resumed = job_log_read(scratch, config, options, job, resume_folder, settings->resume_iters->integer);
    CheckpointResult result = {.status = STATUS_FAIL};
    const Row *first = resumed.steps.count ? series_row(&resumed.steps, 0) : NULL;
    const Failure *failure = has_failed(&saved.failure) ? &saved.failure : &resumed.failure;
    result.save_loss = loss_of(&saved, series_find(&saved.steps, (uint32_t)last_checkpoint(settings)));
    result.resume_loss = loss_of(&resumed, first);
    result.message = has_failed(failure) || !first ? failure_text(arena, failure)
                                                   : discontinuity(arena, settings, &result, first->step);
    if (!result.message) {
        result.status = STATUS_PASS;
        result.message =
            arena_format(arena, "the loss goes from %g to %g on resuming", result.save_loss, result.resume_loss);
    }
    arena_clear(scratch);
    return result;
}
