/* The `diagnose` command: tells which trainer wrote the logs at some paths, and judges them without a config. */
#include <math.h>

#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/tasks.h"
#include "commands/call.h"
#include "commands/diagnose/output.h"
#include "config/cluster.h"
#include "config/document.h"
#include "runs/judge/run.h"
#include "suites/registry.h"

/* One run. */

/* The start of a log nearly always shows its trainer, and then the whole is read only once. */
enum { BYTES_FOR_A_GUESS = 128 * 1024 };

/* Each trainer has two of the lists of texts that a reader watches for. */
enum { STEP_TEXTS, OWN_TEXTS, LISTS_PER_TRAINER };

typedef struct {
    const Trainer *trainer; /* NULL in the last */
    const LogFormat *format;
    const LogReader *readers[2]; /* made when first needed; the second does not watch for the trainer's own texts */
} KnownTrainer;

/* A list of runs to diagnose. */
typedef struct {
    RunCandidate **candidates;
    size_t threads_each; /* that read the logs of one run */
    const LogFormat *const *formats;
    const cvsconf_sink *notices;
    const char **hosts;     /* by node, ending with NULL; or NULL */
    bool hosts_are_default; /* the user did not name them for these runs */
} RunBatch;

/* What one thread reads runs with. */
typedef struct {
    Arena *arena;
    LogFile *file;
    KnownTrainer *trainers;
    const LogReader *for_a_guess;
} RunReader;

/* The work on one candidate. */
typedef struct {
    Arena *arena, *scratch;
    const RunBatch *batch;
    const RunReader *reader;
    RunCandidate logs;
    uint64_t seen; /* a bit for each list of texts */
    KnownTrainer *known;
    Run run;
    DiagnosedRun *result;
} RunWork;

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

static RunReader *run_reader_new(Arena *arena, const LogFormat *const *formats, const cvsconf_sink *notices) {
    RunReader *reader = arena_alloc(arena, sizeof *reader);
    *reader = (RunReader){arena, .file = log_file_new(arena, notices)};
    size_t count = 0;
    for (; *formats; formats++) {
        for (size_t i = 0; i < (*formats)->trainer_count; i++)
            ARENA_PUSH(arena, reader->trainers, count, ((KnownTrainer){&(*formats)->trainers[i], .format = *formats}));
    }
    ARENA_PUSH(arena, reader->trainers, count, (KnownTrainer){0});
    reader->for_a_guess = reader_new(reader, NULL, true, BYTES_FOR_A_GUESS);
    return reader;
}

static bool has_seen(const RunWork *work, const KnownTrainer *known, unsigned list) {
    return known->trainer && work->seen >> ((size_t)(known - work->reader->trainers) * LISTS_PER_TRAINER + list) & 1;
}

static bool is_known_by_content(const RunWork *work) {
    return has_seen(work, work->known, STEP_TEXTS) || has_seen(work, work->known, OWN_TEXTS);
}

/* How well the logs fit a trainer. Its step lines outweigh its other texts, those its folder in the path, and that its
 * name there. A trainer that wraps another prints the other's texts too, so its own count double. */
static unsigned fit_of(const RunWork *work, const KnownTrainer *known, const char *real_path) {
    enum { BY_NAME = 1, BY_FOLDER = 2, BY_TEXTS = 4, BY_STEPS = 16 };
    const Trainer *trainer = known->trainer;
    unsigned fit = strstr(real_path, trainer->folder) ? BY_FOLDER : 0;
    if (has_seen(work, known, OWN_TEXTS))
        fit += trainer->wraps_another ? 2 * BY_TEXTS : BY_TEXTS;
    if (has_seen(work, known, STEP_TEXTS))
        return fit + BY_STEPS;
    return str_contains_any_case(work->logs.logs[0].path, trainer->name) ? fit + BY_NAME : fit;
}

/* If no trainer fits at all, this is the last entry, which has none. */
static KnownTrainer *best_fit(const RunWork *work) {
    const char *real_path = file_real_path(work->scratch, work->logs.logs[0].path);
    KnownTrainer *best = NULL, *known = work->reader->trainers;
    for (unsigned highest = 0; known->trainer; known++) {
        const unsigned fit = fit_of(work, known, real_path);
        if (fit > highest) {
            best = known;
            highest = fit;
        }
    }
    return best ? best : known;
}

/* Guesses from the start of the first and the last log. */
static void guess_trainer(RunWork *work) {
    const size_t last = work->logs.count - 1;
    for (size_t i = 0; i <= last; i += last ? last : 1) {
        log_open(work->reader->file, work->logs.logs[i].path);
        work->seen |=
            log_read(work->scratch, work->reader->for_a_guess, work->reader->file, &(RunSettings){0})->record.watched;
    }
    work->known = best_fit(work);
}

/* The hosts by node, or NULL. The default cluster file names them only for a run on all its hosts: a smaller run may
 * have been on any. */
static const char **hosts_of(const RunWork *work) {
    const char **hosts = work->batch->hosts;
    int64_t count = 0;
    while (hosts && hosts[count])
        count++;
    return !work->batch->hosts_are_default || work->logs.logs[work->logs.count - 1].node + 1 == count ? hosts : NULL;
}

/* Reads the logs again while they turn out to be another trainer's. That ends, since `seen` only grows. */
static void read_logs(RunWork *work) {
    for (const KnownTrainer *read_as = NULL; read_as != work->known; work->known = best_fit(work)) {
        read_as = work->known;
        const bool has_own = has_seen(work, read_as, OWN_TEXTS);
        const LogReader **reader = &work->known->readers[has_own];
        *reader = *reader ? *reader : reader_new(work->reader, read_as->trainer, !has_own, 0);
        NodeLog *logs = arena_array(work->scratch, work->logs.count, sizeof *logs);
        for (size_t i = 0; i < work->logs.count; i++)
            logs[i] = (NodeLog){work->logs.logs[i].path, .node = work->logs.logs[i].node};
        work->run = (Run){work->scratch,          *reader,
                          work->reader->file,     logs,
                          work->logs.count,       .threads = work->batch->threads_each,
                          .keeps_no_curve = true, .hosts = hosts_of(work)};
        run_read(&work->run);
        for (size_t i = 0; i < work->logs.count; i++)
            work->seen |= logs[i].record->watched;
    }
}

static bool has_steps(const RunWork *work) {
    for (size_t i = 0; i < work->run.count; i++) {
        if (work->run.logs[i].record->last_step != NO_STEP)
            return true;
    }
    return false;
}

#define add_note(work, ...) measurement_note((work)->arena, &(work)->result->measured, __VA_ARGS__)

/* Logs that the user picked from a job are judged by themselves, unless only another node's has the steps. Returns a
 * note on that choice, or NULL. */
static const char *choose_logs(RunWork *work) {
    const RunCandidate given = work->logs, all = with_other_nodes(work->scratch, &given, work->known->format);
    const bool picked = !given.whole_job && all.count > given.count;
    if (picked && has_steps(work))
        return arena_format(
            work->scratch,
            "this is %zu of the job's %zu nodes, and a fault may show on another; to search them all, diagnose %s",
            given.count, all.count, shell_word(work->scratch, given.job_folder));
    if (all.count == given.count)
        return NULL;
    work->logs = all;
    work->logs.whole_job = true;
    read_logs(work);
    return picked ? "what was given has no steps, so the logs of the job's other nodes were read too" : NULL;
}

/* The run's node count, where only its last node prints steps: that node's number fits the GPUs that the first log
 * states. INT64_MAX if no log shows it. */
static int64_t nodes_by_steps(const Run *run) {
    const double gpus = run->logs[0].record->stated[SETTING_GPUS].value;
    for (const NodeLog *log = run->logs;
         !run->reader->setup.trainer->steps_on_every_node && log < run->logs + run->count; log++) {
        const double per_node = gpus / (double)(log->node + 1);
        if (log->record->last_step != NO_STEP && (per_node == USUAL_GPUS_PER_NODE || per_node == MIN_GPUS_PER_NODE))
            return log->node + 1;
    }
    return INT64_MAX;
}

/* CVS does not empty a job's folder, so an earlier run on more nodes leaves logs above those of a later one. Drops
 * them, and returns how many there were. */
static size_t leave_out_earlier_run(Run *run) {
    const size_t count = run->count;
    const LogRecord *first = run->logs[0].record;
    const int64_t nodes = nodes_by_steps(run);
    for (const NodeLog *last = &run->logs[count - 1]; last->node > run->logs[0].node; last--) {
        const double gpus = last->record->stated[SETTING_GPUS].value, own = first->stated[SETTING_GPUS].value;
        const bool has_more_gpus = own > 0 && gpus > own, is_past_the_steps = last->node >= nodes && gpus != own;
        if (!is_of_earlier_run(last, run->logs) && !has_more_gpus && !is_past_the_steps)
            break;
        run->count--;
    }
    return count - run->count;
}

/* Any file may quote a trainer or an error, so a file without steps also needs a log's name, a trainer's texts, or to
 * be an operand. */
static bool is_worth_judging(const RunWork *work) {
    const char *path = work->logs.logs[0].path;
    if (has_steps(work) || named_like_log(path))
        return true;
    return !named_like_source(path) && (work->logs.given || is_known_by_content(work));
}

/* Without a trainer's texts, a file counts by its name, or by holding the cause of a failure. */
static bool is_run(const RunWork *work) {
    const RunCandidate *logs = &work->logs;
    return is_known_by_content(work) || has_steps(work) || logs->named_by_cvs ||
           (logs->given && named_like_log(logs->logs[0].path)) || work->result->measured.failure.cause.is_known;
}

/* Whether nothing is wrong but that the last step is missing. */
static bool merely_stops(const Failure *failure) {
    return failure->kind == FAILURE_ENDED_EARLY && !failure->line && !failure->cause.is_known;
}

static void note_missing_end(const RunWork *work) {
    const Trainer *trainer = work->known->trainer;
    Measurement *measured = &work->result->measured;
    bool says_ended = false;
    for (size_t i = 0; i < work->run.count; i++)
        says_ended |= work->run.logs[i].record->end.text != NULL;
    if (measured->end_unknown)
        add_note(work,
                 "the log does not state how many steps were planned, so it may be cut off, or the run still going; "
                 "`cvsconf gate` can tell from the config");
    if (!trainer && !measured->failure.cause.is_known)
        add_note(work, "nothing shows the trainer; if cvsconf does not know it, it cannot see its steps");
    if (!trainer || !merely_stops(&measured->failure))
        return;
    if (has_steps(work) && says_ended)
        add_note(work, "a log says that training ended; the last step may have fallen between two that are printed");
    if (has_steps(work) || trainer->steps_on_every_node)
        return;
    add_note(work, "%s prints its steps on the last node only; if that node's log is elsewhere, diagnose it too",
             trainer->title);
    if (says_ended) {
        measured->failure = (Failure){0};
        measured->end_unknown = true;
        add_note(work, "this log says that training ended, but without the steps nothing shows that it went well");
    }
}

/* Of the curve, which is in the scratch arena, only the ends are kept. */
static void take_losses(DiagnosedRun *result) {
    Measurement *measured = &result->measured;
    result->first_loss = result->last_loss = NAN;
    for (size_t i = 0; i < measured->curve_count; i++) {
        result->last_loss = isnan(measured->curve[i].loss) ? result->last_loss : measured->curve[i].loss;
        result->first_loss = isnan(result->first_loss) ? result->last_loss : result->first_loss;
    }
    measured->curve = NULL;
    measured->curve_count = 0;
}

static void describe_run(const RunWork *work, const char *choice, size_t left_out) {
    DiagnosedRun *result = work->result;
    const RunCandidate *logs = &work->logs;
    const Run *run = &work->run;
    result->path = logs->job_folder && (logs->whole_job || logs->count > 1) ? logs->job_folder : logs->logs[0].path;
    result->measured.folder = logs->job_folder;
    result->trainer = work->known->trainer;
    result->metrics = result->trainer ? work->known->format->metrics : NULL;
    for (size_t i = 0; i < run->count; i++)
        result->logs += !run->logs[i].is_absent;
    const int64_t nodes = run->logs[run->count - 1].node + 1, missing = nodes - (int64_t)result->measured.logs_searched;
    if (choice)
        add_note(work, "%s", choice);
    else if (missing > 0 && nodes > 1)
        add_note(work, "of at least %lld nodes, %lld ha%s no log here", (long long)nodes, (long long)missing,
                 missing == 1 ? "s" : "ve");
    if (left_out > 0)
        add_note(work, "the logs from node %lld on are those of an earlier run on more nodes, and were left out",
                 (long long)run->logs[run->count].node);
    if (!logs->job_folder && logs->count > 1)
        add_note(work, "%s and %s were read as one run", path_name(logs->logs[0].path), path_name(logs->logs[1].path));
    note_missing_end(work);
    take_losses(result);
    if (has_failed(&result->measured.failure))
        result->outcome = OUTCOME_FAILED;
    else
        result->outcome = result->measured.end_unknown ? OUTCOME_UNKNOWN : OUTCOME_FINISHED;
}

/* Gives a candidate its `run`, unless it turns out to be none. */
static void diagnose_run(Worker *worker, void *data, size_t index) {
    const RunBatch *batch = data;
    RunCandidate *candidate = batch->candidates[index];
    if (!worker->state)
        worker->state = run_reader_new(worker->own, batch->formats, worker->is_caller ? batch->notices : NULL);
    DiagnosedRun result;
    RunWork work = {worker->arena, worker->scratch, batch, worker->state, *candidate, .result = &result};
    guess_trainer(&work);
    read_logs(&work);
    if (!is_worth_judging(&work))
        return;
    const char *choice = choose_logs(&work);
    const size_t left_out = leave_out_earlier_run(&work.run);
    const bool is_one_node = work.logs.whole_job && work.run.count == 1 && work.run.logs[0].node == 0;
    work.run.settings.nodes = is_one_node;
    result = (DiagnosedRun){.measured = run_judge(work.arena, &work.run)};
    if (!is_run(&work))
        return;
    describe_run(&work, choice, left_out);
    candidate->run = memcpy(arena_alloc(work.arena, sizeof result), &result, sizeof result);
}

/* All the runs at the operands. */

typedef struct {
    CandidateList candidates;
    bool explained; /* something in it could not be read, and that is told already */
} Operand;

/* The cluster file's hosts, ending with NULL. NULL for a managed run, where the scheduler orders the hosts. */
static const char **read_hosts(Arena *arena, const char *path, int64_t managed_nodes) {
    Diag diag = {.arena = arena};
    const JsonNode *root = document_parse(&diag, source_new(arena, path, SOURCE_CLUSTER, cluster_read(arena, path)));
    const JsonNode *hosts = json_get(root, "node_dict");
    secrets_spare(arena, json_string(json_get(root, "username")));
    cluster_require_hosts_within(arena, managed_nodes, hosts);
    if (root && (hosts ? managed_nodes > 0 : lacks_node_dict(&diag, root) && looks_like_cluster_file(root)))
        return NULL;
    if (!json_is(hosts, CVSCONF_OBJECT) || hosts->count == 0)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the cluster file %s names no hosts; `cvsconf validate` tells why",
                   path);
    return json_keys(arena, hosts);
}

static Operand search_operand(Finder *finder, const char *path) {
    const size_t known = finder->unread_count;
    find_logs(finder, path);
    Operand operand = {finder->found, false};
    for (size_t i = known; i < finder->unread_count; i++)
        operand.explained |= finder->unread[i].hides_a_run;
    return operand;
}

/* The threads share out the runs that have few logs, and then the logs of each larger run. */
static void diagnose_all(Arena *arena, RunBatch batch, CandidateList all, size_t threads) {
    CandidateList small = {0}, large = {0};
    for (size_t i = 0; i < all.count; i++) {
        RunCandidate *candidate = all.items[i];
        CandidateList *list = candidate->count < all.count && candidate->count < DEFAULT_THREADS ? &small : &large;
        candidate_sort(candidate);
        ARENA_PUSH(arena, list->items, list->count, candidate);
    }
    batch.candidates = small.items;
    batch.threads_each = 1;
    tasks_run(arena, small.count, threads, diagnose_run, &batch);
    batch.candidates = large.items;
    batch.threads_each = threads;
    tasks_run(arena, large.count, 1, diagnose_run, &batch);
}

static bool holds_run(const Operand *operand) {
    for (size_t i = 0; i < operand->candidates.count; i++)
        if (operand->candidates.items[i]->run)
            return true;
    return false;
}

static const LogFormat *const *log_formats(Arena *arena) {
    const LogFormat **formats = NULL;
    size_t count = 0;
    for (size_t i = 0; training_suite_at(i); i++)
        if (training_suite_at(i)->training->logs)
            ARENA_PUSH(arena, formats, count, training_suite_at(i)->training->logs);
    ARENA_PUSH(arena, formats, count, NULL);
    return formats;
}

static Diagnosis diagnose_paths(Arena *arena, const Options *options, const char *const *paths, size_t count) {
    const LogFormat *const *formats = log_formats(arena);
    RunBatch batch = {.formats = formats, &options->notices, .hosts_are_default = !options->cluster_file};
    if (context_cluster_file(options))
        batch.hosts = read_hosts(arena, context_cluster_file(options), options->managed_nodes);

    /* All are searched first, since a shell's pattern gives the nodes of one job as several operands. */
    Finder finder = {arena, arena_child(arena), formats, .threads = options->threads};
    Operand *operands = arena_array(arena, count, sizeof *operands);
    for (size_t i = 0; i < count; i++)
        operands[i] = search_operand(&finder, paths[i]);

    diagnose_all(arena, batch, finder.all, options->threads);
    Diagnosis diagnosis = {0};
    for (size_t i = 0; i < finder.all.count; i++) {
        const DiagnosedRun *run = finder.all.items[i]->run;
        if (run) {
            ARENA_PUSH(arena, diagnosis.runs, diagnosis.count, run);
            diagnosis.with_outcome[run->outcome]++;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!holds_run(&operands[i]) && !operands[i].explained)
            finder_add_unread(&finder, arena_string(arena, paths[i]),
                              file_is_folder(paths[i]) ? "it holds no training log" : "it is no training log", true);
    diagnosis.unread = finder.unread;
    diagnosis.unread_count = finder.unread_count;
    return diagnosis;
}

/* The public functions. */

struct cvsconf_diagnosis {
    Arena *arena;
    Diagnosis diagnosis;
    const JsonNode *tree; /* made when first asked for */
};

typedef struct {
    cvsconf_context *context;
    const char *const *paths;
    size_t count;
    cvsconf_diagnosis **result;
} DiagnoseCall;

/* Names the paths that could not be read. If no run was found, the last of them fails the call. */
static void tell_unread(Arena *arena, const Diagnosis *diagnosis, const cvsconf_sink *sink) {
    Text notices = text_for_people(arena, sink);
    for (size_t i = 0; i < diagnosis->unread_count; i++) {
        const Unread *unread = &diagnosis->unread[i];
        if (diagnosis->count == 0 && i + 1 == diagnosis->unread_count)
            arena_fail(arena, CVSCONF_READ_FAILED, "cannot diagnose %s: %s", unread->path, unread->reason);
        text_line(&notices, "cvsconf: %s %s: %s", unread->hides_a_run ? "cannot diagnose" : "skipped", unread->path,
                  unread->reason);
        text_flush(&notices);
    }
}

static void run_diagnose(Arena *arena, void *data) {
    const DiagnoseCall *call = data;
    const Options *options = &call->context->options;
    require_argument(arena, call->result, "the place for the result");
    require_paths(arena, call->paths, call->count);
    cvsconf_diagnosis *handle = arena_alloc(arena, sizeof *handle);
    handle->arena = arena;
    handle->diagnosis = diagnose_paths(arena, options, call->paths, call->count);
    tell_unread(arena, &handle->diagnosis, &options->notices);
    *call->result = handle;
}

cvsconf_status cvsconf_diagnose(cvsconf_context *context, const char *const *paths, size_t count,
                                cvsconf_diagnosis **diagnosis) {
    if (diagnosis)
        *diagnosis = NULL;
    return call_run(context, run_diagnose, &(DiagnoseCall){context, paths, count, diagnosis}, true);
}

void cvsconf_diagnosis_free(cvsconf_diagnosis *diagnosis) {
    if (diagnosis)
        arena_free(diagnosis->arena);
}

size_t cvsconf_diagnosis_failed_runs(const cvsconf_diagnosis *diagnosis) {
    return diagnosis ? diagnosis->diagnosis.with_outcome[OUTCOME_FAILED] : 0;
}

bool cvsconf_diagnosis_complete(const cvsconf_diagnosis *diagnosis) {
    for (size_t i = 0; diagnosis && i < diagnosis->diagnosis.unread_count; i++)
        if (diagnosis->diagnosis.unread[i].hides_a_run)
            return false;
    return diagnosis;
}

static void write_diagnosis(const WriteCall *call, Text *out) {
    const cvsconf_diagnosis *handle = call->subject;
    require_argument(out->arena, handle, "the diagnosis");
    secrets_inherit(out->arena, handle->arena);
    require_text_or_json(out->arena, call->format);
    (call->format == CVSCONF_FORMAT_JSON ? diagnosis_write_json : diagnosis_write_text)(&handle->diagnosis, out);
}

cvsconf_status cvsconf_write_diagnosis(cvsconf_context *context, const cvsconf_diagnosis *diagnosis,
                                       cvsconf_format format, const cvsconf_sink *sink) {
    return call_write((WriteCall){write_diagnosis, context, sink, format, .subject = diagnosis});
}

cvsconf_status cvsconf_diagnosis_tree(cvsconf_context *context, cvsconf_diagnosis *diagnosis,
                                      const cvsconf_value **tree) {
    if (!diagnosis)
        return call_refuse_null(context);
    return call_tree((WriteCall){write_diagnosis, context, .subject = diagnosis}, diagnosis->arena, &diagnosis->tree,
                     tree);
}
