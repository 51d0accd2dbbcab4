/* One run, with what its logs state in place of a config's settings. */
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "diagnose/diagnose.h"
#include "results/error_texts.h"
#include "results/node_logs.h"
#include "results/secrets.h"

typedef struct {
    Arena *arena, *scratch;
    const Examiner *examiner;
    Candidate logs;
    Survey survey;
    DiagnosedRun *run;
} Examination;

static void *no_detail(Arena *arena) {
    (void)arena;
    return NULL;
}

static void ignore_line(Log *log, const Line *line) {
    (void)log;
    (void)line;
}

/* It finds no step, so it is never asked for more. */
static const LogGrammar UNKNOWN_TRAINER = {.error_texts = {.texts = TORCH_ERROR_TEXTS},
                                           .columns = SHARED_COLUMNS,
                                           .start = no_detail,
                                           .read_line = ignore_line};

static void add_note(const Examination *exam, const char *note) {
    ARENA_PUSH(exam->arena, exam->run->notes, exam->run->note_count, note);
}

static bool has_known_cause(const Failure *failure) {
    return failure->cause.name && !str_equal(failure->cause.name, "unknown");
}

/* Nothing is wrong but that the last step is missing. */
static bool merely_stops(const Failure *failure) {
    return failure->kind == FAILURE_ENDED_EARLY && !failure->line && !has_known_cause(failure);
}

static size_t log_with_figures(const Examination *exam) {
    const LogFormat *format = exam->survey.format;
    const FoundLog *step_log = exam->survey.step_log;
    const size_t last = exam->logs.count - 1;
    if (!format || !format->figures_on_last_node)
        return 0;
    /* A launcher may number the nodes otherwise than their folders are. */
    for (size_t i = 0; step_log && i < last; i++)
        if (exam->logs.logs[i].node == step_log->node && file_exists(exam->logs.logs[last].path))
            return i;
    return last;
}

static Measurement measure_with(const Examination *exam, RunSettings settings) {
    const Survey *survey = &exam->survey;
    NodeLog *logs = arena_array(exam->scratch, exam->logs.count, sizeof *logs);
    for (size_t i = 0; i < exam->logs.count; i++) {
        const FoundLog *log = &exam->logs.logs[i];
        const bool has_host = log->node != NO_NODE && (size_t)log->node < exam->examiner->host_count;
        logs[i] = (NodeLog){log->path, log->node, has_host ? exam->examiner->hosts[log->node] : NULL};
    }
    return measure_node_logs(exam->arena,
                             &(NodeLogs){.logs = logs,
                                         .count = exam->logs.count,
                                         .with_figures = log_with_figures(exam),
                                         .every_log_is_whole = survey->format && survey->format->every_log_is_whole,
                                         .grammar = survey->trainer ? survey->trainer->grammar : &UNKNOWN_TRAINER,
                                         .settings = &settings,
                                         .folder = exam->logs.job_folder,
                                         .notices = exam->examiner->notices});
}

/* No job was asked for, so none can be another: the batch has changed during the run, as when it ramps up. */
static Measurement measure_steps(const Examination *exam, int64_t steps) {
    const int64_t *facts = exam->survey.facts;
    const Measurement measured = measure_with(exam, (RunSettings){.steps = steps,
                                                                  .gpus = facts[FACT_GPUS],
                                                                  .global_batch = facts[FACT_GLOBAL_BATCH],
                                                                  .sequence = facts[FACT_SEQUENCE]});
    return measured.failure.kind == FAILURE_OTHER_JOB ? measure_with(exam, (RunSettings){.steps = steps}) : measured;
}

static int64_t last_step_of(const Measurement *measured) {
    return measured->curve_count ? (int64_t)measured->curve[measured->curve_count - 1].step : NO_STEP;
}

/* The figures are those of the steps so far. What follows the last of them is judged as if one more had been due. */
static void measure_without_total(const Examination *exam) {
    const Survey *survey = &exam->survey;
    DiagnosedRun *run = exam->run;
    const Log log = log_read(exam->scratch, survey->step_log->path, survey->trainer->grammar, &(RunSettings){0}, NULL);
    const int64_t last = log.steps.count ? series_row(&log.steps, log.steps.count - 1)->step : 0;
    const int64_t steps = last + survey->trainer->counts_from_zero;
    run->measured = measure_steps(exam, steps);
    if (has_failed(&run->measured.failure) || survey->has_end_text)
        return;
    Measurement longer = measure_steps(exam, steps + 1);
    Failure *failure = &longer.failure;
    const bool exits = failure->kind == FAILURE_ERROR_TEXT && survey->has_exit_text && !has_known_cause(failure);
    if (exits || merely_stops(failure) || !has_failed(failure)) {
        run->outcome = OUTCOME_UNKNOWN;
        add_note(exam, "the log does not state how many steps were planned, so it may be cut off, or the run still "
                       "going; `cvsconf gate` can tell from the config");
        return;
    }
    if (failure->kind == FAILURE_ENDED_EARLY && !failure->line)
        failure->message = arena_format(exam->arena, "the run ends at step %lld", (long long)last);
    run->measured = longer;
}

static void note_missing_steps(const Examination *exam) {
    const Survey *survey = &exam->survey;
    DiagnosedRun *run = exam->run;
    if (!survey->trainer) {
        if (!has_known_cause(&run->measured.failure))
            add_note(exam, "nothing shows the trainer; if cvsconf does not know it, it cannot see its steps");
        return;
    }
    if (survey->format->every_log_is_whole || survey->trainer->grammar->steps_on_every_node ||
        !merely_stops(&run->measured.failure))
        return;
    add_note(exam, arena_format(exam->arena,
                                "%s prints its steps on the %s node only; if that node's log is elsewhere, diagnose "
                                "it too",
                                survey->trainer->title, survey->format->figures_on_last_node ? "last" : "first"));
    if (survey->has_end_text) {
        run->measured.failure = (Failure){0};
        run->outcome = OUTCOME_UNKNOWN;
        add_note(exam, "this log says that training ended, but without the steps nothing shows that it went well");
    }
}

static void note_missing_nodes(const Examination *exam) {
    const Candidate *logs = &exam->logs;
    const int64_t nodes = logs->logs[logs->count - 1].node + 1;
    const int64_t missing = nodes - (int64_t)exam->run->logs;
    if (missing > 0)
        add_note(exam, arena_format(exam->arena, "of at least %lld nodes, %lld ha%s no log here", (long long)nodes,
                                    (long long)missing, missing == 1 ? "s" : "ve"));
}

/* Logs that were picked from a job are judged by themselves, unless the steps are in another. */
static void choose_logs(Examination *exam, const Candidate *candidate) {
    const Candidate all = with_other_nodes(exam->scratch, candidate, exam->survey.format);
    const bool picked = !candidate->whole_job && all.count > candidate->count;
    if (picked && exam->survey.step_log) {
        add_note(exam, arena_format(exam->arena,
                                    "this is %zu of the job's %zu nodes, and a fault may show on another; to search "
                                    "them all, diagnose %s",
                                    candidate->count, all.count, shell_word(exam->arena, candidate->job_folder)));
        return;
    }
    exam->logs = all;
    exam->logs.whole_job |= picked;
    if (!picked)
        return;
    exam->survey = survey_logs(exam->scratch, exam->examiner->surveyor, &exam->logs, exam->examiner->notices);
    add_note(exam, "what was given has no steps, so the logs of the job's other nodes were read too");
}

/* Any file may quote a trainer or an error. Without steps, more than that is needed. */
static bool is_worth_measuring(const Candidate *candidate, const Survey *survey) {
    const char *path = candidate->logs[0].path;
    if (survey->step_log || named_like_log(path))
        return true;
    return !named_like_source(path) && (candidate->given || survey->known_by_content);
}

/* Without a trainer's texts, a file counts by its name, or by holding the cause of a failure. */
static bool is_run(const Examination *exam) {
    const Candidate *logs = &exam->logs;
    const bool log_name = named_like_log(logs->logs[0].path);
    if (exam->survey.known_by_content || logs->named_by_cvs || (logs->given && log_name))
        return true;
    return has_known_cause(&exam->run->measured.failure);
}

static void describe_run(const Examination *exam) {
    DiagnosedRun *run = exam->run;
    const Candidate *logs = &exam->logs;
    run->path = logs->job_folder && (logs->whole_job || logs->count > 1) ? logs->job_folder : logs->logs[0].path;
    run->trainer = exam->survey.trainer;
    run->metrics = run->trainer ? exam->survey.format->metrics : NULL;
    memcpy(run->facts, exam->survey.facts, sizeof run->facts);
    for (size_t i = 0; i < logs->count; i++)
        run->logs += file_exists(logs->logs[i].path);
    if (run->note_count == 0)
        note_missing_nodes(exam);
    if (run->measured.runs_in_log > 1)
        add_note(exam, arena_format(exam->arena, "the log holds %zu runs, and only the last counts",
                                    run->measured.runs_in_log));
    if (!exam->survey.step_log)
        note_missing_steps(exam);
    else if (exam->survey.has_end_text && merely_stops(&run->measured.failure))
        add_note(exam, "a log says that training ended; the last step may have fallen between two that are printed");
    run->last_step = last_step_of(&run->measured);
    run->outcome = has_failed(&run->measured.failure) ? OUTCOME_FAILED : run->outcome;
}

bool examine_run(Arena *arena, Arena *scratch, const Examiner *examiner, const Candidate *candidate,
                 DiagnosedRun *run) {
    *run = (DiagnosedRun){.outcome = OUTCOME_FINISHED};
    Examination exam = {.arena = arena,
                        .scratch = scratch,
                        .examiner = examiner,
                        .logs = *candidate,
                        .survey = survey_logs(scratch, examiner->surveyor, candidate, examiner->notices),
                        .run = run};
    const Survey *survey = &exam.survey;
    if (!is_worth_measuring(candidate, survey))
        return false;
    choose_logs(&exam, candidate);
    if (survey->step_log && !survey->trainer->steps_state_total && !survey->facts[FACT_STEPS])
        measure_without_total(&exam);
    else
        run->measured = measure_steps(&exam, survey->facts[FACT_STEPS]);
    if (!is_run(&exam))
        return false;
    describe_run(&exam);
    failure_hide_secrets(arena, NULL, &run->measured.failure);
    return true;
}
