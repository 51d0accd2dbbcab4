/* What can be told of the checkpoint test afterwards. Its second run deletes the first one's log. */
#include <math.h>

#include "base/str.h"
#include "results/job_log.h"
#include "suites/maxtext/log_format.h"
#include "suites/maxtext/log_grammar.h"
#include "suites/maxtext/maxtext.h"

#define NOT_JUDGED "; loss_tolerance and max_save_seconds cannot be judged, since CVS deletes the saving run's log"

static void take_figures(CheckpointResult *result, const Log *log) {
    result->load_seconds = maxtext_load_seconds(log);
    for (size_t i = 0; i < log->steps.count && isnan(result->first_step); i++) {
        const Row *row = series_row(&log->steps, i);
        /* Even a hidden step 0 shows that nothing was resumed. */
        if (row->step == 0 || !isnan(row->values[COLUMN_LOSS]) || !isnan(row->values[COLUMN_TIME_MS])) {
            result->first_step = row->step;
            result->resume_loss = row->values[COLUMN_LOSS];
        }
    }
}

/* Why a run that has not failed does not pass, or NULL. */
static const char *fault_of(Arena *arena, const Resume *settings, const CheckpointResult *result) {
    const double longest = settings->max_load_seconds->number;
    if (isnan(result->first_step))
        return "the resumed run has no step with figures";
    if (result->first_step == 0)
        return arena_format(arena, "the run starts at step 0, not at %lld, so it did not resume from the checkpoint",
                            (long long)value_integer(settings->steps_before_ckpt));
    if (longest > 0 && result->load_seconds > longest)
        return arena_format(arena, "the checkpoint took %.7g s to load, and max_load_seconds is %g",
                            result->load_seconds, longest);
    return NULL;
}

CheckpointResult maxtext_judge_checkpoint(Arena *arena, const Config *config, const Options *options) {
    const Resume *settings = &maxtext_fields(config)->checkpoint_resume;
    CheckpointResult result = NO_CHECKPOINT;
    result.times_load = true;
    result.first_step = result.load_seconds = NAN;
    if (config->job_count == 0 || config->jobs[config->job_count - 1].kind != JOB_CHECKPOINT)
        return result;
    Arena *scratch = arena_child(arena);
    const Job *job = &config->jobs[config->job_count - 1];
    const char *folder = MAXTEXT_LOGS.job_folder(scratch, job, log_dir_in_effect(scratch, config, options));
    const int64_t steps = value_integer(settings->steps_before_ckpt) + value_integer(settings->steps_after_resume);
    const Log log = job_log_read(scratch, config, options, job, folder, steps);
    const Failure failure = log.failure;
    take_figures(&result, &log);
    const char *fault = has_failed(&failure) ? failure_text(scratch, &failure) : fault_of(scratch, settings, &result);
    result.status = fault ? STATUS_FAIL : STATUS_PASS;
    result.message = fault ? str_concat(arena, fault, NOT_JUDGED, "")
                           : arena_format(arena, "the run resumes at step %.0f" NOT_JUDGED, result.first_step);
    arena_clear(scratch);
    return result;
}
