#include "results/cause_advice.h"

#include "base/str.h"
#include "results/scan.h"
#include "training/memory.h"

static const char *memory_help(Arena *arena, const NodeLogs *run) {
    const Job *job = run->job;
    const int64_t nodes = run->settings->nodes;
    if (!job || !job->memory || !job->micro_batch || !run->hardware || !nodes)
        return NULL;
    const MemoryUse use = job_memory(job, run->hardware, nodes);
    if (!(use.capacity_gib > 0) || !(use.memory.estimate_gib > 0))
        return NULL;
    const long long own = job->micro_batch, largest = largest_micro_batch(job, run->hardware, nodes, MEMORY_TIGHT);
    const char *batch = job->memory->batch_name;
    if (largest == own)
        return arena_format(arena,
                            "the estimate allows this %s of %lld, so look for another process on that host's GPUs with "
                            "`amd-smi process`; if there is none, %s",
                            batch, own, own > 1 ? "lower it" : job->memory->last_resort);
    if (largest == 0)
        return arena_format(arena, "by the estimate not even a %s of 1 fits; %s", batch, job->memory->last_resort);
    return arena_format(arena, "use a %s of %lld, the largest that the estimate allows, instead of %lld", batch,
                        largest, own);
}

/* From torchrun's "failed (exitcode: -11) local_rank: 0". */
static const char *failed_rank_summary(Arena *arena, const char *line) {
    const char *at = after_text(line ? strstr(line, "(exitcode:") : NULL, "(exitcode:");
    const char *after_sign = after_text(at, "-");
    int64_t code, rank;
    at = after_integer(after_sign ? after_sign : at, &code);
    if (!after_integer(after_text(at, ") local_rank:"), &rank))
        return NULL;
    return arena_format(arena, "local rank %lld ended with exit code %s%lld", (long long)rank, after_sign ? "-" : "",
                        (long long)code);
}

/* Where the logs name no cause, the reason of the failure may still say what to do. */
static void describe_unknown(Cause *cause, FailureKind reason, bool at_a_line) {
    if (reason == FAILURE_NO_LOG) {
        cause->summary = "there is no log to read";
        cause->help = "check that the job was started, and that --logs names the folder that CVS wrote to";
    } else if (reason == FAILURE_OTHER_JOB) {
        cause->summary = "the log is another job's";
        cause->help = "give the config, the node count and the logs of one and the same run";
    } else if (reason == FAILURE_NOT_TRAINED) {
        cause->summary = "the optimizer skipped every step";
        cause->help = "steps are skipped when gradients overflow; try BF16, or a lower loss scale";
    } else if (reason == FAILURE_ERROR_TEXT) {
        cause->help = "read the log around its error text";
    } else if (reason == FAILURE_ENDED_EARLY && at_a_line) {
        cause->help = "read the log around that line";
    }
}

void cause_describe(Arena *arena, Failure *failure, CauseKind kind, const NodeLogs *run) {
    Cause *cause = &failure->cause;
    const char *summary = kind == CAUSE_RANK_FAILED ? failed_rank_summary(arena, cause->evidence.text) : NULL;
    const char *help = kind == CAUSE_OUT_OF_MEMORY ? memory_help(arena, run) : NULL;
    cause->name = CAUSES[kind].name;
    cause->summary = summary ? summary : CAUSES[kind].summary;
    cause->help = help ? help : CAUSES[kind].help;
    if (kind == CAUSE_UNKNOWN)
        describe_unknown(cause, failure->kind, failure->line > 0);
}
