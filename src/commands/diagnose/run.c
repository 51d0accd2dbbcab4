/* One run: which trainer wrote its logs, and what the judge makes of them without a config. */
#include "runs/judge/run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/diagnose/diagnose.h"

/* The start of a log nearly always shows its trainer, and then the whole is read only once. */
enum { BYTES_FOR_A_GUESS = 128 * 1024 };

/* Each trainer has two of the lists of texts that a reader watches for. */
enum { STEP_TEXTS, OWN_TEXTS, LISTS_PER_TRAINER };

typedef struct KnownTrainer {
    const Trainer *trainer; /* NULL in the last */
    const LogFormat *format;
    const LogReader *readers[2]; /* made when first needed; the second does not watch for the trainer's own texts */
} KnownTrainer;

typedef struct {
    Arena *arena, *scratch;
    RunReader *reader;
    Candidate logs;
    uint64_t seen; /* a bit for each list of texts */
    KnownTrainer *known;
    Run run;
    DiagnosedRun *result;
} Examination;

static const LogReader *reader_new(const RunReader *reader, const Trainer *trainer, bool watches_own,
                                   uint64_t max_bytes) {
    const char *const **watched = NULL;
    size_t count = 0;
    for (const KnownTrainer *known = reader->trainers; known->trainer; known++) {
        ARENA_PUSH(reader->arena, watched, count, known->trainer->step_texts);
        ARENA_PUSH(reader->arena, watched, count,
                   known->trainer != trainer || watches_own ? known->trainer->own_texts : NULL);
    }
    return log_reader_new(reader->arena,
                          (ReaderSetup){trainer, .watched = watched, .watched_count = count, .max_bytes = max_bytes});
}

RunReader run_reader_new(Arena *arena, const LogFormat *const *formats, const cvsconf_sink *notices) {
    RunReader reader = {arena, .file = log_file_new(arena, notices)};
    size_t count = 0;
    for (; *formats; formats++) {
        for (size_t i = 0; i < (*formats)->trainer_count; i++)
            ARENA_PUSH(arena, reader.trainers, count, ((KnownTrainer){&(*formats)->trainers[i], .format = *formats}));
    }
    ARENA_PUSH(arena, reader.trainers, count, (KnownTrainer){0});
    reader.for_a_guess = reader_new(&reader, NULL, true, BYTES_FOR_A_GUESS);
    return reader;
}

static bool has_seen(const Examination *exam, const KnownTrainer *known, unsigned list) {
    return known->trainer && exam->seen >> ((size_t)(known - exam->reader->trainers) * LISTS_PER_TRAINER + list) & 1;
}

static bool is_known_by_content(const Examination *exam) {
    return has_seen(exam, exam->known, STEP_TEXTS) || has_seen(exam, exam->known, OWN_TEXTS);
}

/* Steps outweigh other texts, and those outweigh the path. A name in the path is all but a guess. */
static KnownTrainer *best_fit(const Examination *exam) {
    const char *path = exam->logs.logs[0].path, *real_path = file_real_path(exam->scratch, path);
    KnownTrainer *best = NULL, *known = exam->reader->trainers;
    for (unsigned highest = 0; known->trainer; known++) {
        const Trainer *trainer = known->trainer;
        const unsigned by_texts = !has_seen(exam, known, OWN_TEXTS) ? 0 : trainer->wraps_another ? 8 : 4;
        const unsigned by_steps_or_name =
            has_seen(exam, known, STEP_TEXTS) ? 16 : str_contains_any_case(path, trainer->name);
        const unsigned weight = by_steps_or_name + by_texts + (strstr(real_path, trainer->folder) ? 2 : 0);
        best = weight > highest ? known : best;
        highest = weight > highest ? weight : highest;
    }
    return best ? best : known;
}

static void guess_trainer(Examination *exam) {
    const size_t last = exam->logs.count - 1;
    for (size_t i = 0; i <= last; i += last ? last : 1) {
        log_open(exam->reader->file, exam->logs.logs[i].path);
        exam->seen |=
            log_read(exam->scratch, exam->reader->for_a_guess, exam->reader->file, &(RunSettings){0})->record.watched;
    }
    exam->known = best_fit(exam);
}

/* A default cluster's hosts are those of a run on all of them; a smaller one may have run on any. */
static const char **hosts_of(const Examination *exam) {
    const char **hosts = exam->reader->hosts;
    int64_t count = 0;
    while (hosts && hosts[count])
        count++;
    return !exam->reader->hosts_are_default || exam->logs.logs[exam->logs.count - 1].node + 1 == count ? hosts : NULL;
}

/* Reads the logs again while they turn out to be another trainer's. That ends, since `seen` only grows. */
static void read_logs(Examination *exam) {
    for (const KnownTrainer *read_as = NULL; read_as != exam->known; exam->known = best_fit(exam)) {
        read_as = exam->known;
        const bool has_own = has_seen(exam, read_as, OWN_TEXTS);
        const LogReader **reader = &exam->known->readers[has_own];
        *reader = *reader ? *reader : reader_new(exam->reader, read_as->trainer, !has_own, 0);
        NodeLog *logs = arena_array(exam->scratch, exam->logs.count, sizeof *logs);
        for (size_t i = 0; i < exam->logs.count; i++)
            logs[i] = (NodeLog){exam->logs.logs[i].path, .node = exam->logs.logs[i].node};
        exam->run = (Run){exam->scratch, *reader, exam->reader->file, logs, exam->logs.count, .hosts = hosts_of(exam)};
        run_read(&exam->run);
        for (size_t i = 0; i < exam->logs.count; i++)
            exam->seen |= logs[i].record->watched;
    }
}

static bool has_steps(const Examination *exam) {
    for (size_t i = 0; i < exam->run.count; i++) {
        if (exam->run.logs[i].record->last_step != NO_STEP)
            return true;
    }
    return false;
}

#define add_note(exam, ...) measurement_note((exam)->arena, &(exam)->result->measured, __VA_ARGS__)

/* Logs that were picked from a job are judged by themselves, unless the steps are in another. Returns a note on that.
 */
static const char *choose_logs(Examination *exam) {
    const Candidate given = exam->logs, all = with_other_nodes(exam->scratch, &given, exam->known->format);
    const bool picked = !given.whole_job && all.count > given.count;
    if (picked && has_steps(exam))
        return arena_format(
            exam->scratch,
            "this is %zu of the job's %zu nodes, and a fault may show on another; to search them all, diagnose %s",
            given.count, all.count, shell_word(exam->scratch, given.job_folder));
    if (all.count == given.count)
        return NULL;
    exam->logs = all;
    exam->logs.whole_job = true;
    read_logs(exam);
    return picked ? "what was given has no steps, so the logs of the job's other nodes were read too" : NULL;
}

/* Where only the last node prints steps: the nodes of the run whose GPUs the first log states, if a log shows that. */
static int64_t nodes_by_steps(const Run *run) {
    const double gpus = run->logs[0].record->stated[SETTING_GPUS].value;
    for (const NodeLog *log = run->logs;
         !run->reader->setup.trainer->steps_on_every_node && log < run->logs + run->count; log++) {
        const double per_node = gpus / (double)(log->node + 1);
        if (log->record->last_step != NO_STEP && (per_node == USUAL_GPUS_PER_NODE || per_node == FEWEST_GPUS_PER_NODE))
            return log->node + 1;
    }
    return INT64_MAX;
}

/* CVS does not empty a job's folder, so a run on more nodes leaves logs above those of a later one. */
static size_t leave_out_earlier_run(Run *run) {
    const size_t count = run->count;
    const LogRecord *first = run->logs[0].record;
    const int64_t nodes = nodes_by_steps(run);
    for (const NodeLog *last = &run->logs[count - 1]; last->node > run->logs[0].node; last--) {
        const double gpus = last->record->stated[SETTING_GPUS].value, own = first->stated[SETTING_GPUS].value;
        if (!is_of_earlier_run(last, run->logs) && !(own > 0 && gpus > own) && !(last->node >= nodes && gpus != own))
            break;
        run->count--;
    }
    return count - run->count;
}

/* Any file may quote a trainer or an error. Without steps, more than that is needed. */
static bool is_worth_judging(const Examination *exam) {
    const char *path = exam->logs.logs[0].path;
    if (has_steps(exam) || named_like_log(path))
        return true;
    return !named_like_source(path) && (exam->logs.given || is_known_by_content(exam));
}

/* Without a trainer's texts, a file counts by its name, or by holding the cause of a failure. */
static bool is_run(const Examination *exam) {
    const Candidate *logs = &exam->logs;
    return is_known_by_content(exam) || has_steps(exam) || logs->named_by_cvs ||
           (logs->given && named_like_log(logs->logs[0].path)) || exam->result->measured.failure.cause.is_known;
}

/* Nothing is wrong but that the last step is missing. */
static bool merely_stops(const Failure *failure) {
    return failure->kind == FAILURE_ENDED_EARLY && !failure->line && !failure->cause.is_known;
}

static void note_missing_end(const Examination *exam) {
    const Trainer *trainer = exam->known->trainer;
    Measurement *measured = &exam->result->measured;
    bool says_ended = false;
    for (size_t i = 0; i < exam->run.count; i++)
        says_ended |= exam->run.logs[i].record->end.text != NULL;
    if (measured->end_unknown)
        add_note(exam,
                 "the log does not state how many steps were planned, so it may be cut off, or the run still going; "
                 "`cvsconf gate` can tell from the config");
    if (!trainer && !measured->failure.cause.is_known)
        add_note(exam, "nothing shows the trainer; if cvsconf does not know it, it cannot see its steps");
    if (!trainer || !merely_stops(&measured->failure))
        return;
    if (has_steps(exam) && says_ended)
        add_note(exam, "a log says that training ended; the last step may have fallen between two that are printed");
    if (has_steps(exam) || trainer->steps_on_every_node)
        return;
    add_note(exam, "%s prints its steps on the last node only; if that node's log is elsewhere, diagnose it too",
             trainer->title);
    if (says_ended) {
        measured->failure = (Failure){0};
        measured->end_unknown = true;
        add_note(exam, "this log says that training ended, but without the steps nothing shows that it went well");
    }
}

static void describe_run(const Examination *exam, const char *choice, size_t left_out) {
    DiagnosedRun *result = exam->result;
    const Candidate *logs = &exam->logs;
    const Run *run = &exam->run;
    result->path = logs->job_folder && (logs->whole_job || logs->count > 1) ? logs->job_folder : logs->logs[0].path;
    result->measured.folder = logs->job_folder;
    result->trainer = exam->known->trainer;
    result->metrics = result->trainer ? exam->known->format->metrics : NULL;
    for (size_t i = 0; i < run->count; i++)
        result->logs += !run->logs[i].is_absent;
    const int64_t nodes = run->logs[run->count - 1].node + 1, missing = nodes - (int64_t)result->measured.logs_searched;
    if (choice)
        add_note(exam, "%s", choice);
    else if (missing > 0 && nodes > 1)
        add_note(exam, "of at least %lld nodes, %lld ha%s no log here", (long long)nodes, (long long)missing,
                 missing == 1 ? "s" : "ve");
    if (left_out > 0)
        add_note(exam, "the logs from node %lld on are those of an earlier run on more nodes, and were left out",
                 (long long)run->logs[run->count].node);
    if (!logs->job_folder && logs->count > 1)
        add_note(exam, "%s and %s were read as one run", path_name(logs->logs[0].path), path_name(logs->logs[1].path));
    note_missing_end(exam);
    result->outcome = has_failed(&result->measured.failure) ? OUTCOME_FAILED
                      : result->measured.end_unknown        ? OUTCOME_UNKNOWN
                                                            : OUTCOME_FINISHED;
}

bool examine_run(Arena *arena, Arena *scratch, RunReader *reader, const Candidate *candidate, DiagnosedRun *result) {
    Examination exam = {arena, scratch, reader, *candidate, .result = result};
    guess_trainer(&exam);
    read_logs(&exam);
    if (!is_worth_judging(&exam))
        return false;
    const char *choice = choose_logs(&exam);
    const size_t left_out = leave_out_earlier_run(&exam.run);
    const bool is_one_node = exam.logs.whole_job && exam.run.count == 1 && exam.run.logs[0].node == 0;
    exam.run.settings.nodes = is_one_node;
    *result = (DiagnosedRun){.measured = run_judge(arena, &exam.run)};
    if (!is_run(&exam))
        return false;
    describe_run(&exam, choice, left_out);
    return true;
}
