/* Reads the logs of one run, decides whether it failed, and finds the cause and its node. */
#include "runs/judge/run.h"

#include <math.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "base/tasks.h"
#include "runs/read/line_parts.h"
#include "runs/read/log_file.h"
#include "training/jobs/memory.h"

/* Most of Megatron's nodes fall silent before the first step, which can take hours to come. */
enum { HOUR = 3600, QUIET_BEFORE_FIRST_STEP = 6 * HOUR, LATE_AFTER_LAST_STEP = HOUR };
enum { FEW_LOGS = 16, SMALL_LOG_BYTES = 256 * 1024 };

#define NO_OFFSET UINT64_MAX

/* Why a run does not count, before its cause is looked for. */
typedef struct {
    FailureKind kind;
    const NodeLog *log;
    uint64_t offset; /* of the line, or NO_OFFSET */
    const char *message;
    const char *help; /* for a failure without a known cause; may be NULL */
} Verdict;

typedef struct {
    const Run *run;
    Verdict verdict;
    Verdict ending; /* what the verdict would be by the run's end alone */
    bool has_steps;
    bool came_to_its_end; /* the log of `ending` has the last step */
} FailedRun;

/* The state of run_judge(). */
typedef struct {
    Arena *arena;
    Run *run;
    const Trainer *trainer;
    const NodeLog *figures;
    Measurement *measured;
    int64_t planned_last; /* the number of the last step, or NO_STEP if nothing says */
    bool lacks_log_with_loss;
    Verdict verdict;
} RunJudge;

/* Reading the logs. */

/* The state of run_read(). */
typedef struct {
    Run *run;
    size_t likely;     /* to give the figures */
    size_t next_shown; /* the turn from which the progress is due again */
} RunReading;

static void show_progress(Text *progress, size_t done, size_t count) {
    if (count <= FEW_LOGS || !text_on_terminal(progress))
        return;
    text_add(progress, "\r\033[K");
    if (done < count)
        text_say(progress, DIM, "searching the logs: %zu of %zu nodes", done, count);
    text_flush(progress);
}

static Log *read_log(Arena *arena, const Run *run, LogFile *file, size_t index) {
    log_open(file, run->logs[index].path);
    return log_read(arena, run->reader, file, &run->settings);
}

/* Only the log that is likely to give the figures keeps its steps. It may take the longest, so it comes first. */
static void read_node(Worker *worker, void *data, size_t turn) {
    RunReading *reading = data;
    Run *run = reading->run;
    const size_t index = (reading->likely + turn) % run->count;
    NodeLog *node = &run->logs[index];
    if (node->record)
        return;
    LogFile *file = worker_log_file(worker, run->file);
    if (worker->is_caller && turn >= reading->next_shown) {
        reading->next_shown = turn + FEW_LOGS;
        show_progress(&file->progress, turn, run->count);
    }
    Log *log = read_log(turn == 0 ? worker->arena : worker->scratch, run, file, index);
    if (log->record.fault)
        log->record.fault = arena_string(worker->arena, log->record.fault);
    node->is_absent =
        log->record.fault && !file_exists(node->path) && !compressed_log_hint(worker->scratch, node->path);
    node->record = memcpy(arena_alloc(worker->arena, sizeof log->record), &log->record, sizeof log->record);
    if (turn == 0) {
        run->figures = log;
        run->figures_index = index;
    }
}

/* A few small logs are read in less time than it takes to start threads. */
static bool is_quickly_read(const Run *run, const NodeLog *sample) {
    struct stat status;
    return run->count <= FEW_LOGS && (stat(sample->path, &status) != 0 || status.st_size < SMALL_LOG_BYTES);
}

void run_read(Run *run) {
    RunReading reading = {run, .likely = run->reader->setup.trainer->steps_on_every_node ? 0 : run->count - 1};
    size_t unread = 0;
    for (size_t i = 0; i < run->count; i++)
        unread += !run->logs[i].record;
    if (unread == 0)
        return;
    const bool needs_no_threads = unread == 1 || (!run->threads && is_quickly_read(run, &run->logs[reading.likely]));
    tasks_run(run->scratch, run->count, needs_no_threads ? 1 : run->threads, read_node, &reading);
    show_progress(&run->file->progress, run->count, run->count);
}

static bool is_readable(const NodeLog *log) {
    return !log->record->fault && !log->record->is_blank;
}

static bool has_steps(const NodeLog *log) {
    return log->record->last_step != NO_STEP;
}

double run_stated(const Run *run, JobSetting setting) {
    for (size_t i = 0; i < run->count; i++) {
        const Stated *stated = &run->logs[i].record->stated[setting];
        if (stated->value > 0)
            return stated->other_value > 0 && setting != SETTING_STEPS ? 0 : stated->value;
    }
    return 0;
}

/* The log that gives the figures. Where all nodes are known, it is the first or the last node's. Otherwise a launcher
 * may have numbered the nodes differently. */
static size_t index_of_figures(const Run *run, const Trainer *trainer) {
    size_t index = trainer->steps_on_every_node ? 0 : run->count - 1;
    if (run->required & REQUIRE_EVERY_NODE || (run->logs[index].record->fault && !trainer->steps_on_every_node))
        return index;
    for (size_t i = 0; i < run->count; i++) {
        const NodeLog *log = &run->logs[i], *best = &run->logs[index];
        const bool goes_further = log->record->last_step > best->record->last_step;
        if ((goes_further && (!has_steps(best) || log->node == NO_NODE)) || (best->is_absent && !log->is_absent))
            index = i;
    }
    return index;
}

/* Only the last stage of a pipeline knows the loss. Returns whether the figures have one now. */
static bool take_losses(Run *run) {
    const Series *steps = &run->figures->steps;
    size_t index = run->count - 1;
    while (index > run->figures_index && !run->logs[index].record->has_loss)
        index--;
    if (run->figures->record.has_loss || index == run->figures_index)
        return run->figures->record.has_loss;
    const Log *source = read_log(run->scratch, run, run->file, index);
    for (size_t i = 0; i < steps->count; i++) {
        Row *row = series_row(steps, i);
        const Row *same = series_find(&source->steps, row->step);
        row->values[COLUMN_LOSS] = same ? same->values[COLUMN_LOSS] : NAN;
    }
    return true;
}

static LogTime last_written(const NodeLog *log) {
    return (LogTime){log->record->last_date, log->record->modified};
}

bool is_of_earlier_run(const NodeLog *log, const NodeLog *other) {
    const LogDate first = other->record->first_step_date;
    const LogTime began = {first.month ? first : other->record->last_date, other->record->modified};
    return is_readable(log) && is_readable(other) &&
           seconds_between(last_written(log), began) > QUIET_BEFORE_FIRST_STEP;
}

const NodeLog *run_newest_log(const Run *run) {
    const NodeLog *newest = run->logs;
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (is_readable(log) && (!is_readable(newest) || seconds_between(last_written(newest), last_written(log)) > 0))
            newest = log;
    }
    return newest;
}

/* The cause of a failure: the first line that shows one, on a node that did not merely wait for another. */

enum { LINES_BEFORE = 3, LINES_AFTER = 2, LINES_OF_A_REPORT = 12 };

typedef struct {
    Sign sign;
    const NodeLog *log;
} PlacedSign;

static Excerpt excerpt_of(const Run *run, const NodeLog *log, uint64_t offset) {
    log_open(run->file, log->path);
    return excerpt_around(run->scratch, run->file, offset, log->record->run_offset);
}

/* The text of a line near the excerpt's own; "" past its end. */
static const char *line_after(const Excerpt *excerpt, size_t lines) {
    return excerpt->at + lines < excerpt->count ? excerpt->lines[excerpt->at + lines].text : "";
}

/* What follows `text` in the excerpt's line or one of the next few; NULL if none has it. */
static const char *after_nearby(const Excerpt *excerpt, const char *text) {
    const char *found = NULL;
    for (size_t i = 0; !found && i < LINES_OF_A_REPORT; i++)
        found = after_found(line_after(excerpt, i), text);
    return found;
}

/* The marked line of a log, from the mark's text on. */
static const char *line_text_from(Arena *arena, const Run *run, const NodeLog *log, Mark mark) {
    const Excerpt excerpt = excerpt_of(run, log, mark.offset);
    const char *found = strstr(line_after(&excerpt, 0), mark.text);
    return shortened_line(arena, str_trimmed(run->scratch, found ? found : mark.text), NULL);
}

/* Finding the line that shows the cause. */

static void keep_best_sign(PlacedSign *best, Sign sign, const NodeLog *log) {
    if (sign_outranks(sign, best->sign))
        *best = (PlacedSign){sign, log};
}

static PlacedSign first_sign(const FailedRun *failed_run) {
    const Run *run = failed_run->run;
    const Verdict *ending = &failed_run->ending;
    const LogRecord *blamed = ending->log->record;
    const NodeLog *newest = failed_run->verdict.kind == FAILURE_STALE_LOGS ? run_newest_log(run) : NULL;
    /* What a run prints as it exits explains nothing that went wrong before its last step. */
    const bool failed_before_end =
        failed_run->came_to_its_end && !blamed->signs.fatal.text && ending->offset <= blamed->last_step_offset;
    PlacedSign latest = {0}, early = {0};
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        const Signs *signs = &log->record->signs;
        const Sign sign = signs_latest(signs, failed_run->has_steps);
        if (newest && is_of_earlier_run(log, newest))
            continue;
        if (!failed_before_end || (log == ending->log && sign.offset <= blamed->last_step_offset))
            keep_best_sign(&latest, sign, log);
        keep_best_sign(&early, signs->early, log);
        if (signs->start_up.kind == TEXT_RDMA_LIBRARY)
            keep_best_sign(&early, signs->start_up, log);
    }
    if (ending->kind == FAILURE_NOT_FINITE)
        keep_best_sign(&early, (Sign){"", ending->offset, TEXT_NOT_FINITE}, ending->log);
    return latest.sign.text ? latest : early;
}

/* Finding the node at fault. */

static void blame_node(Cause *cause, const Run *run, int64_t node) {
    cause->node = node;
    for (int64_t i = 0; run->hosts && run->hosts[i] && i <= node; i++)
        cause->host = i == node ? run->hosts[i] : NULL;
}

/* Returns a clause on the nodes that went silent while the others waited, or "". */
static const char *blame_silent_nodes(Arena *arena, const Run *run, Cause *cause) {
    int64_t *silent = NULL;
    size_t silent_count = 0, waiting = 0;
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (log->record->signs.effect.text)
            waiting++;
        else if (log->node != NO_NODE &&
                 !(log->is_absent && (run->excuses_absent_logs || !(run->required & REQUIRE_EVERY_NODE))))
            ARENA_PUSH(run->scratch, silent, silent_count, log->node);
    }
    if (silent_count == 0 || silent_count > waiting)
        return "";
    blame_node(cause, run, silent[0]);
    return arena_format(arena, "; %s went silent, and %zu other%s waited",
                        node_list(run->scratch, silent, silent_count), waiting, plural(waiting));
}

/* The last "[rank9]" counts, since torchrun may have put the local rank before it. */
static bool rank_of_line(const char *line, int64_t *rank) {
    bool found = false;
    int64_t number;
    for (const char *at = line; (at = after_found(at, "[rank"));) {
        if (after_text(after_integer(at + (*at == '-'), &number), *at == '-' ? "/" : "]")) {
            *rank = number;
            found = true;
        }
    }
    return found;
}

static const char *word_at(Arena *arena, const char *at) {
    at = after_spaces(at);
    return at ? arena_copy(arena, at, strcspn(at, " :")) : NULL;
}

static void blame_host(Cause *cause, const Run *run, int64_t node, const char *host) {
    for (int64_t i = 0; host && run->hosts && run->hosts[i]; i++)
        node = str_equal(run->hosts[i], host) ? i : node;
    blame_node(cause, run, node);
    cause->host = host ? host : cause->host;
}

/* Blames the node in torchrun's report ("host : node-b", "rank : 9 (local_rank: 1)"), unless the evidence is from a
 * rank on another node. */
static bool blame_root_cause(Cause *cause, const Run *run, const NodeLog *log, const int64_t *rank_of_evidence) {
    const Mark mark = log->record->root_cause;
    const Excerpt report = mark.text ? excerpt_of(run, log, mark.offset) : (Excerpt){0};
    int64_t rank, local;
    if (!after_integer(
            after_text(after_integer(after_text(after_nearby(&report, "rank  "), ":"), &rank), "(local_rank:"),
            &local) ||
        local > rank)
        return false;
    const int64_t per_node = greatest_common_divisor(rank - local, USUAL_GPUS_PER_NODE);
    if (rank_of_evidence && *rank_of_evidence != local && *rank_of_evidence / per_node != rank / per_node)
        return false;
    blame_host(cause, run, (rank - local) / per_node,
               word_at(run->scratch, after_text(after_nearby(&report, "host  "), ":")));
    return true;
}

/* A task of Slurm's is a node, or one GPU if the line's rank has the task's number or the job has fewer nodes.
 * Returns a clause for the failure's message, or "". */
static const char *blame_in_shared_log(Arena *arena, Cause *cause, const Run *run, const NodeLog *log) {
    const char *line = cause->evidence.text;
    int64_t rank = 0, task = 0, label = 0;
    const bool has_rank = rank_of_line(line, &rank);
    if (blame_root_cause(cause, run, log, has_rank ? &rank : NULL))
        return "";
    const Mark mark = log->record->failed_task;
    const char *report = !mark.text || strstr(line, mark.text) ? line : line_text_from(run->scratch, run, log, mark);
    const char *host = mark.text ? after_found(report, mark.text) : NULL;
    const char *tasks = after_found(host, ": task");
    const bool has_task = tasks && after_integer(tasks + (*tasks == 's'), &task);
    const bool has_label = after_text(after_integer(line, &label), ": ");
    if (!has_label && !has_task && !has_rank)
        return "";
    const int64_t own = has_label ? label : has_task ? task : rank;
    const bool is_of_that_task = has_task && task == own;
    const double gpus = run->settings.job[SETTING_GPUS];
    const bool is_a_gpu =
        (has_rank && rank == own) || (gpus >= USUAL_GPUS_PER_NODE && (double)own >= gpus / MIN_GPUS_PER_NODE);
    blame_host(cause, run, is_a_gpu ? own / USUAL_GPUS_PER_NODE : own,
               is_of_that_task ? word_at(run->scratch, host) : NULL);
    if (!is_a_gpu || is_of_that_task || own < MIN_GPUS_PER_NODE)
        return "";
    return arena_format(arena, "; rank %lld is on node %lld if a node has %d GPUs", (long long)own,
                        (long long)(own / USUAL_GPUS_PER_NODE), USUAL_GPUS_PER_NODE);
}

/* Returns a clause for the failure's message, or "". */
static const char *blame(Arena *arena, Cause *cause, const Run *run, PlacedSign first, const Excerpt *excerpt) {
    int64_t task;
    const bool names_task =
        first.sign.kind == TEXT_LOST_NODE && after_integer(after_nearby(excerpt, "task:"), &task) && task < LIMIT_NODES;
    const bool is_alone = run->count == 1 && first.log->node != NO_NODE && run->settings.nodes == 1;
    const bool waited = KNOWN_TEXTS[first.sign.kind].role == ROLE_EFFECT && !is_alone;
    const char *clause = waited ? blame_silent_nodes(arena, run, cause) : "";
    if (names_task)
        blame_node(cause, run, task);
    else if (!waited && first.log->node != NO_NODE)
        blame_node(cause, run, first.log->node);
    else if (!waited && cause->evidence.text)
        clause = blame_in_shared_log(arena, cause, run, first.log);
    return clause;
}

/* The cause's quoted lines and advice. */

static bool is_bare_exception(Arena *arena, const char *line) {
    return str_ends(str_trimmed(arena, line), "Error:");
}

static void quote_lines(Cause *cause, const Run *run, Excerpt excerpt, Sign sign) {
    Arena *arena = run->scratch;
    for (size_t i = 0; sign.text && sign.kind == TEXT_NCCL_SETTING && i < LINES_OF_A_REPORT; i++) {
        const char *rest = after_spaces(after_found(line_after(&excerpt, i), "Last error:"));
        if (rest) {
            excerpt.at += i + (!*rest && line_after(&excerpt, i + 1)[0]);
            break;
        }
    }
    const uint64_t first_number = log_line_number(run->file, excerpt.offset);
    for (size_t i = excerpt.at > LINES_BEFORE ? excerpt.at - LINES_BEFORE : 0;
         i < excerpt.count && i <= excerpt.at + LINES_AFTER; i++) {
        const LogLine line = {run->file->path, first_number + excerpt.lines[i].newlines,
                              shortened_line(arena, excerpt.lines[i].text, i == excerpt.at ? sign.text : NULL)};
        ARENA_PUSH(arena, cause->context, cause->context_count, line);
        cause->evidence = i == excerpt.at ? line : cause->evidence;
    }
    if (sign.text && sign.kind == TEXT_EXCEPTION && cause->evidence.text &&
        is_bare_exception(arena, cause->evidence.text))
        cause->evidence.text = str_trimmed(arena, str_concat(arena, str_trimmed(arena, cause->evidence.text), " ",
                                                             shortened_line(arena, line_after(&excerpt, 1), NULL)));
}

static const char *memory_help(Arena *arena, const Run *run) {
    const Job *job = run->job;
    const int64_t nodes = run->settings.nodes;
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
    const char *at = after_found(line, "(exitcode:"), *after_sign = after_text(at, "-");
    int64_t code, rank;
    if (!after_integer(after_text(after_integer(after_sign ? after_sign : at, &code), ") local_rank:"), &rank))
        return NULL;
    return arena_format(arena, "local rank %lld ended with exit code %s%lld", (long long)rank, after_sign ? "-" : "",
                        (long long)code);
}

/* From the watchdog's "[Rank 9] Watchdog ... WorkNCCL(SeqNum=805827, OpType=ALLREDUCE, ...". */
static const char *hang_help(Arena *arena, const char *line, const char *advice) {
    const char *operation = after_found(line, "OpType=");
    int64_t rank, number;
    if (!operation || !after_integer(after_found(line, "SeqNum="), &number))
        return advice;
    const bool has_rank = rank_of_line(line, &rank) || after_integer(after_found(line, "Rank "), &rank);
    return arena_format(arena, "%s waited for OpType=%.*s with SeqNum=%lld; %s",
                        has_rank ? arena_format(arena, "rank %lld", (long long)rank) : "a rank",
                        (int)strspn(operation, ALPHANUMERIC "_"), operation, (long long)number, advice);
}

static const char *help_for(const Run *run, PlacedSign first, TextKind kind, const char *line) {
    Arena *arena = run->scratch;
    const Trainer *trainer = run->reader->setup.trainer;
    const char *usual = KNOWN_TEXTS[kind].help, *peer = after_spaces(after_found(line, "Got completion from peer"));
    const int64_t step = first.log->record->not_finite.step;
    if (kind == TEXT_LIBRARY_OUT_OF_MEMORY && trainer->pool_advice)
        return trainer->pool_advice;
    if (kind == TEXT_LIBRARY_OUT_OF_MEMORY || kind == TEXT_OUT_OF_MEMORY)
        return memory_help(arena, run);
    if (kind == TEXT_STUCK)
        return trainer->hang_advice ? trainer->hang_advice : hang_help(arena, line, usual);
    if (kind == TEXT_FAILED_TRANSFER && peer)
        return arena_format(arena, "check the link to the peer at %.*s; %s", (int)strcspn(peer, "< "), peer, usual);
    if (kind == TEXT_NOT_FINITE && first.log->record->not_finite.figure[0] && step != NO_STEP)
        return arena_format(arena, "it began at step %lld; %s", (long long)step, usual);
    return NULL;
}

/* Returns a clause for the failure's message, or "". */
static const char *describe_known(Cause *cause, const FailedRun *failed_run, PlacedSign first) {
    const Run *run = failed_run->run;
    const TextKind kind = first.sign.kind == TEXT_WATCHDOG && failed_run->has_steps ? TEXT_STUCK : first.sign.kind;
    const Excerpt excerpt = excerpt_of(run, first.log, first.sign.offset);
    const char *line = line_after(&excerpt, 0);
    const char *summary = kind == TEXT_RANK_FAILED ? failed_rank_summary(run->scratch, line) : NULL;
    const char *help = help_for(run, first, kind, line);
    *cause = (Cause){.name = KNOWN_TEXTS[kind].name,
                     .is_known = true,
                     .summary = summary ? summary : KNOWN_TEXTS[kind].summary,
                     .node = NO_NODE,
                     .help = help ? help : KNOWN_TEXTS[kind].help};
    quote_lines(cause, run, excerpt, first.sign);
    return blame(run->scratch, cause, run, first, &excerpt);
}

/* Where the logs name no cause, the reason of the failure may still say what to do. */
static void describe_unknown(Failure *failure, const FailedRun *failed_run) {
    static const char *const helps[] = {
        [FAILURE_NO_LOG] = "check that the job was started, and that --logs names the folder that CVS wrote to",
        [FAILURE_MISSING_LOGS] =
            "collect every node's log; if the nodes keep their own and you have only some, pass --partial-logs",
        [FAILURE_STALE_LOGS] =
            "CVS does not empty its log folder: give the node count with --nodes, or empty the folder and run again",
        [FAILURE_OTHER_JOB] = "give the config, the node count and the logs of one and the same run",
        [FAILURE_ERROR_TEXT] = "read the log around its error text",
        [FAILURE_ENDED_EARLY] =
            "if the run is not still going, read the scheduler's record of it, and `dmesg -T` on its hosts",
        [FAILURE_NOT_TRAINED] = "steps are skipped when gradients overflow; try BF16, or a lower loss scale"};
    const Run *run = failed_run->run;
    const Verdict *verdict = &failed_run->verdict;
    const bool stops_at_a_line = verdict->kind == FAILURE_ENDED_EARLY && failure->line;
    const bool shows_no_cause = verdict->kind == FAILURE_ENDED_EARLY || verdict->kind == FAILURE_ERROR_TEXT;
    Cause *cause = &failure->cause;
    *cause = (Cause){.name = "unknown",
                     .summary = shows_no_cause ? "the logs name no cause that cvsconf knows" : failure_summary(failure),
                     .help = verdict->help     ? verdict->help
                             : stops_at_a_line ? "read the log around that line"
                                               : helps[verdict->kind]};
    blame_node(cause, run, verdict->kind == FAILURE_ERROR_TEXT && !failure->line ? NO_NODE : verdict->log->node);
    log_open(run->file, verdict->log->path);
    const uint64_t offset = verdict->offset != NO_OFFSET && verdict->kind != FAILURE_ENDED_EARLY
                                ? verdict->offset
                                : last_line_offset(run->scratch, run->file);
    quote_lines(cause, run, excerpt_of(run, verdict->log, offset), (Sign){0});
}

static Cause cause_copy(Arena *arena, const Cause *cause) {
    Cause copy = *cause;
    copy.summary = arena_string_or_null(arena, cause->summary);
    copy.host = arena_string_or_null(arena, cause->host);
    copy.help = arena_string_or_null(arena, cause->help);
    copy.evidence.file = arena_string_or_null(arena, cause->evidence.file);
    copy.evidence.text = arena_string_or_null(arena, cause->evidence.text);
    copy.context = cause->context_count ? arena_array(arena, cause->context_count, sizeof *copy.context) : NULL;
    for (size_t i = 0; i < cause->context_count; i++) {
        const LogLine *line = &cause->context[i];
        copy.context[i] = (LogLine){copy.evidence.file, line->line, arena_string_or_null(arena, line->text)};
    }
    return copy;
}

static Failure failure_copy(Arena *arena, const Failure *failure) {
    return (Failure){failure->kind, arena_string_or_null(arena, failure->file), failure->line,
                     arena_string_or_null(arena, failure->message), cause_copy(arena, &failure->cause)};
}

static Failure explain_failure(Arena *arena, const FailedRun *failed_run) {
    const Run *run = failed_run->run;
    const Verdict *verdict = &failed_run->verdict;
    Failure failure = {verdict->kind, verdict->log->path, .message = verdict->message};
    if (verdict->offset != NO_OFFSET) {
        log_open(run->file, verdict->log->path);
        failure.line = log_line_number(run->file, verdict->offset);
    }
    const bool ended_badly = failed_run->ending.kind != FAILURE_NONE && failed_run->ending.kind != FAILURE_NOT_TRAINED;
    const PlacedSign first = ended_badly ? first_sign(failed_run) : (PlacedSign){0};
    if (first.sign.text)
        failure.message =
            str_concat(run->scratch, failure.message, describe_known(&failure.cause, failed_run, first), "");
    else
        describe_unknown(&failure, failed_run);
    return failure_copy(arena, &failure);
}

/* The checks of a run. Each returns whether the log fails the run. */

static bool fail(RunJudge *judge, const NodeLog *log, FailureKind kind, uint64_t offset, const char *format, ...)
    PRINTF_LIKE(5, 6);

static bool fail(RunJudge *judge, const NodeLog *log, FailureKind kind, uint64_t offset, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    judge->verdict.kind = kind;
    judge->verdict.log = log;
    judge->verdict.offset = offset;
    judge->verdict.message = arena_vformat(judge->run->scratch, format, arguments);
    va_end(arguments);
    return true;
}

static const char *log_title(const RunJudge *judge, const NodeLog *log) {
    return log == judge->figures || log->node == NO_NODE
               ? "the log"
               : arena_format(judge->run->scratch, "node %lld's log", (long long)log->node);
}

static const char *why_unreadable(const RunJudge *judge, const NodeLog *log) {
    const char *fault = log->record->fault, *title = log_title(judge, log);
    const char *hint = fault ? compressed_log_hint(judge->run->scratch, log->path) : NULL;
    return fault ? arena_format(judge->run->scratch, "cannot read %s: %s%s%s", title, fault, hint ? "; " : "",
                                hint ? hint : "")
                 : str_concat(judge->run->scratch, title, " is empty", "");
}

static bool lacks_figures(RunJudge *judge, const NodeLog *log) {
    const bool lacks = judge->run->required & REQUIRE_EVERY_NODE ? !is_readable(log) : log->record->fault != NULL;
    return log == judge->figures && lacks &&
           fail(judge, log, FAILURE_NO_LOG, NO_OFFSET, "%s", why_unreadable(judge, log));
}

static bool is_missing(RunJudge *judge, const NodeLog *log) {
    const Run *run = judge->run;
    const Measurement *measured = judge->measured;
    const bool may_hold_loss = judge->lacks_log_with_loss && log == &run->logs[run->count - 1];
    if (is_readable(log) || (log->is_absent && run->excuses_absent_logs && !may_hold_loss))
        return false;
    const size_t others = measured->nodes_without_log_count - 1;
    return fail(judge, log, FAILURE_MISSING_LOGS, NO_OFFSET, "%s%s", why_unreadable(judge, log),
                may_hold_loss ? "; only the pipeline's last stage prints the loss"
                : others > 0  ? arena_format(judge->run->scratch, "; in all, there is no log of %s",
                                             node_list(judge->run->scratch, measured->nodes_without_log, others + 1))
                              : "");
}

static const char *duration_text(Arena *arena, double seconds) {
    const bool in_days = seconds >= 48 * HOUR;
    return arena_format(arena, "%.*f %s", in_days ? 0 : 1, seconds / HOUR / (in_days ? 24 : 1),
                        in_days ? "days" : "hours");
}

static bool reached_end(const RunJudge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const bool says_it_ended =
        record->stop.text ? !(judge->run->required & REQUIRE_THIS_JOB) : record->finished.text != NULL;
    return has_steps(log) && (record->last_step >= judge->planned_last || (says_it_ended && !record->abort.text));
}

/* Whether the log is from another run than the figures. The bounds are hours wide: the nodes of a dead run may wait
 * that long before they say so, and where only the start-up has a date, the steps may have come that much later. */
static bool is_stale(RunJudge *judge, const NodeLog *log) {
    const Measurement *measured = judge->measured;
    if (!is_readable(log) || log == judge->figures)
        return false;
    const LogTime written = last_written(log), ended = last_written(judge->figures);
    const bool by_text = written.in_text.month && ended.in_text.month;
    const LogRecord *figures = judge->figures->record;
    const bool has_first_date = figures->first_step_date.month;
    const double running =
        by_text && has_first_date ? seconds_between(measured->began, ended) : ended.of_file - measured->began.of_file;
    const bool dates_start_up = by_text && figures->last_date_offset < figures->first_step_offset;
    const double after = seconds_between(ended, written) - (dates_start_up ? running : 0), before = -after - running;
    const double latest =
        reached_end(judge, judge->figures) && !dates_start_up ? LATE_AFTER_LAST_STEP : QUIET_BEFORE_FIRST_STEP;
    return (before > QUIET_BEFORE_FIRST_STEP || after > latest) &&
           fail(judge, log, FAILURE_STALE_LOGS, NO_OFFSET, "%s was last written %s %s step in node %lld's, by %s",
                log_title(judge, log), duration_text(judge->run->scratch, after > 0 ? after : before),
                after > 0 ? "after the last" : "before the first", (long long)judge->figures->node,
                by_text ? "the dates in their text" : "the files' times");
}

static bool is_of_other_job(RunJudge *judge, const NodeLog *log) {
    static const char titles[SETTING_COUNT][20] = {[SETTING_GLOBAL_BATCH] = "global batch size",
                                                   [SETTING_STEPS] = "number of steps",
                                                   [SETTING_GPUS] = "number of GPUs",
                                                   [SETTING_MICRO_BATCH] = "micro batch size",
                                                   [SETTING_SEQUENCE] = "sequence length",
                                                   [SETTING_TP] = "TP",
                                                   [SETTING_PP] = "PP",
                                                   [SETTING_DCN_TP] = "TP across nodes",
                                                   [SETTING_DCN_PP] = "PP across nodes"};
    const LogRecord *record = log->record;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const Stated *stated = &record->stated[i];
        const double own = judge->run->settings.job[i];
        const bool earlier_differs = stated->other_value > 0 && stated->other_value != own;
        const double logged = earlier_differs ? stated->other_value : stated->value;
        if (own > 0 && logged > 0 && logged != own)
            return fail(judge, log, FAILURE_OTHER_JOB, earlier_differs ? stated->other_offset : stated->offset,
                        "%s is of another job: its %s is %.10g, and this job's is %.10g", log_title(judge, log),
                        titles[i], logged, own);
    }
    return judge->planned_last != NO_STEP && record->last_step > judge->planned_last &&
           fail(judge, log, FAILURE_OTHER_JOB, record->last_step_offset,
                "%s is of another job: it goes on to step %lld, and this job's last is %lld", log_title(judge, log),
                (long long)record->last_step, (long long)judge->planned_last);
}

static bool has_known_cause(const RunJudge *judge, const NodeLog *log) {
    return signs_latest(&log->record->signs, judge->measured->last_step != NO_STEP).text;
}

/* Whether the line at `offset` was printed as a finished run exited. Of Slurm's .out and .err, one has no steps. */
static bool is_on_way_out(const RunJudge *judge, const NodeLog *log, uint64_t offset) {
    if (!has_steps(log))
        return log->node == NO_NODE && reached_end(judge, judge->figures);
    const bool has_ended = judge->planned_last == NO_STEP ? !has_known_cause(judge, log) : reached_end(judge, log);
    return has_ended && offset > log->record->last_step_offset;
}

static bool error_counts(const RunJudge *judge, const NodeLog *log, Mark error) {
    return error.text && !(judge->trainer->errors_end_at_last_step && is_on_way_out(judge, log, error.offset));
}

static bool has_error(RunJudge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const char *unusable = judge->run->required & REQUIRE_EVERY_NODE ? judge->run->reader->patterns.fault : NULL;
    if (unusable) {
        judge->verdict.help = "write that pattern so that both Python and PCRE2 take it";
        return fail(judge, log, FAILURE_ERROR_TEXT, NO_OFFSET, "%s", unusable);
    }
    if (error_counts(judge, log, record->error))
        return fail(judge, log, FAILURE_ERROR_TEXT, record->error.offset, "%s",
                    record->error_is_message ? record->error.text
                                             : arena_format(judge->run->scratch, "%s says \"%s\"",
                                                            log_title(judge, log), record->error.text));
    return error_counts(judge, log, record->pattern_gave_up) &&
           fail(judge, log, FAILURE_ERROR_TEXT, record->pattern_gave_up.offset, "%s", record->pattern_gave_up.text);
}

static bool is_not_finite(RunJudge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const long long step = record->not_finite.step;
    return record->not_finite.figure[0] &&
           fail(judge, log, FAILURE_NOT_FINITE, record->not_finite.offset, "%s is NaN or infinite%s",
                record->not_finite.figure,
                step == NO_STEP ? "" : arena_format(judge->run->scratch, " at step %lld", step));
}

/* Whether the trainer prints no line for the last step, as CVS starts it. */
static bool last_step_goes_unprinted(const RunJudge *judge) {
    const int64_t between = judge->trainer->steps_between_lines;
    return between && judge->planned_last > 1 && judge->planned_last % between != 0;
}

static bool fail_without_last_step(RunJudge *judge, const NodeLog *log) {
    const long long last = log->record->last_step, planned = judge->planned_last,
                    between = judge->trainer->steps_between_lines;
    const char *title = log == judge->figures || log->node == NO_NODE ? "the run" : log_title(judge, log);
    if (planned == NO_STEP)
        return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s ends at step %lld", title, last);
    if (last_step_goes_unprinted(judge) && planned - last < between)
        judge->verdict.help =
            arena_format(judge->run->scratch, "make the number of steps a multiple of %lld, and run again", between);
    return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s ends at step %lld, and was to reach step %lld%s", title,
                last, planned,
                last_step_goes_unprinted(judge)
                    ? arena_format(judge->run->scratch,
                                   "; %s prints step 1 and every %lldth, so CVS would never have seen the end",
                                   judge->trainer->title, between)
                    : "");
}

/* The log with the fewest steps, if every node prints steps: the other nodes go on until they wait for that one. */
static const NodeLog *first_to_stop(const RunJudge *judge, const NodeLog *log) {
    const Run *run = judge->run;
    for (const NodeLog *other = run->logs; judge->trainer->steps_on_every_node && other < run->logs + run->count;
         other++) {
        if (other->node != NO_NODE && is_readable(other) && other->record->last_step < log->record->last_step)
            log = other;
    }
    return log;
}

static bool ends_early(RunJudge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const bool is_node = log->node != NO_NODE;
    if (record->fault ||
        !(log == judge->figures || (is_node && (judge->trainer->steps_on_every_node || has_steps(log)))))
        return false;
    const bool has_said_so = record->stop.text || record->finished.text;
    const bool is_cut_off =
        judge->planned_last == NO_STEP && !has_said_so &&
        (has_known_cause(judge, log) || record->abort.text || record->last_step < judge->measured->last_step);
    if (reached_end(judge, log) && !is_cut_off)
        return false;
    if (record->abort.text)
        return fail(judge, log, FAILURE_ENDED_EARLY, record->abort.offset, "the run ends before its last step: \"%s\"",
                    line_text_from(judge->run->scratch, judge->run, log, record->abort));
    log = first_to_stop(judge, log);
    record = log->record;
    if (has_steps(log))
        return fail_without_last_step(judge, log);
    return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s%s %s", record->runs > 1 ? "the last run in " : "",
                log_title(judge, log), record->is_blank ? "is empty" : "has no training step");
}

static bool ends_fatally(RunJudge *judge, const NodeLog *log) {
    const Sign fatal = log->record->signs.fatal;
    return fatal.text &&
           fail(judge, log, FAILURE_ERROR_TEXT, fatal.offset, "%s says \"%s\"", log_title(judge, log), fatal.text);
}

static bool never_trained(RunJudge *judge, const NodeLog *log) {
    return log->record->skipped_a_step && !log->record->trained_a_step &&
           fail(judge, log, FAILURE_NOT_TRAINED, log->record->first_step_offset,
                "every step was skipped, so no weight was ever updated");
}

/* The first check that any log fails gives the reason. Those without a REQUIRE_ flag say how the run ended. */
static const struct {
    bool (*fails)(RunJudge *judge, const NodeLog *log);
    unsigned needs;
} RUN_CHECKS[] = {{lacks_figures, 0},
                  {is_missing, REQUIRE_EVERY_NODE},
                  {is_stale, REQUIRE_ONE_RUN},
                  {is_of_other_job, REQUIRE_THIS_JOB},
                  {has_error, 0},
                  {is_not_finite, 0},
                  {ends_early, 0},
                  {ends_fatally, 0},
                  {never_trained, 0}};

static Verdict first_failure(RunJudge *judge, unsigned required) {
    const Run *run = judge->run;
    judge->verdict = (Verdict){.log = judge->figures, .offset = NO_OFFSET};
    for (size_t check = 0; check < COUNT_OF(RUN_CHECKS); check++) {
        if (RUN_CHECKS[check].needs & ~required)
            continue;
        bool failed = RUN_CHECKS[check].fails(judge, judge->figures);
        for (size_t i = 0; !failed && i < run->count; i++)
            failed = &run->logs[i] != judge->figures && RUN_CHECKS[check].fails(judge, &run->logs[i]);
        if (failed)
            break;
    }
    return judge->verdict;
}

/* The description of the judged logs, and the notes that weaken a verdict. */

static void describe_logs(const RunJudge *judge) {
    const Run *run = judge->run;
    Measurement *measured = judge->measured;
    const double running = seconds_up_to(&run->figures->steps, COLUMN_TIME_MS, INFINITY);
    measured->nodes = run->settings.nodes;
    measured->runs_in_log = judge->figures->record->runs;
    memcpy(measured->settings, run->settings.job, sizeof measured->settings);
    measured->ended = last_written(run_newest_log(run));
    measured->began = (LogTime){judge->figures->record->first_step_date,
                                judge->figures->record->modified - (running > 0 ? running : 0)};
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        measured->last_step =
            log->record->last_step > measured->last_step ? log->record->last_step : measured->last_step;
        measured->logs_searched += is_readable(log);
        const LogDate date = log->record->last_date;
        if (date.month && (!measured->last_date.month || seconds_between_dates(measured->last_date, date) > 0))
            measured->last_date = date;
        if (!is_readable(log) && log->node != NO_NODE)
            ARENA_PUSH(judge->arena, measured->nodes_without_log, measured->nodes_without_log_count, log->node);
    }
}

static void add_notes(const RunJudge *judge) {
    Arena *arena = judge->arena;
    const Run *run = judge->run;
    Measurement *measured = judge->measured;
    const LogRecord *figures = judge->figures->record;
    const size_t unseen = measured->nodes_without_log_count;
    if (unseen > 0 && run->excuses_absent_logs && judge->verdict.kind != FAILURE_NO_LOG)
        measurement_note(arena, measured, "%zu of %zu nodes %s not seen, so an error there would not show: %s", unseen,
                         run->count, unseen == 1 ? "was" : "were",
                         node_list(arena, measured->nodes_without_log, unseen));
    if (figures->runs > 1)
        measurement_note(arena, measured, "the log holds %zu runs, and only the last one counted", figures->runs);
    if (judge->verdict.kind != FAILURE_NONE)
        return;
    if (figures->starts_after_steps)
        measurement_note(
            arena, measured,
            "a start-up line follows the last step; if the job was launched again, that launch was not judged");
    measured->end_unknown = judge->planned_last == NO_STEP && !figures->stop.text;
    if (figures->last_step < judge->planned_last)
        measurement_note(
            arena, measured, "the log has no line for step %lld, the last that was planned, but it says \"%s\"",
            (long long)judge->planned_last,
            line_text_from(arena, judge->run, judge->figures, figures->stop.text ? figures->stop : figures->finished));
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (error_counts(judge, log, log->record->unlisted_error)) {
            measurement_note(arena, measured,
                             "%s says \"%s\", which would fail the run but for the config's own error_patterns",
                             log_title(judge, log), log->record->unlisted_error.text);
            break;
        }
    }
}

Measurement run_judge(Arena *arena, Run *run) {
    const Trainer *trainer = run->reader->setup.trainer;
    run_read(run);
    for (JobSetting setting = 0; setting < SETTING_COUNT; setting++) {
        if (run->settings.job[setting] == 0 && (setting == SETTING_STEPS || !(run->required & REQUIRE_THIS_JOB)))
            run->settings.job[setting] = run_stated(run, setting);
    }
    const size_t index = index_of_figures(run, trainer);
    if (!run->figures || run->figures_index != index)
        run->figures = read_log(run->scratch, run, run->file, index);
    run->figures_index = index;
    if (trainer->time_steps)
        trainer->time_steps(run->figures);

    Measurement measured = measurement_new();
    const int64_t steps = (int64_t)run->settings.job[SETTING_STEPS];
    RunJudge judge = {arena,     run,
                      trainer,   &run->logs[index],
                      &measured, .planned_last = steps ? steps - trainer->counts_from_zero : NO_STEP};
    judge.lacks_log_with_loss = trainer->steps_on_every_node && has_steps(judge.figures) && !take_losses(run);
    describe_logs(&judge);

    const Verdict ending = first_failure(&judge, 0), verdict = first_failure(&judge, run->required);
    measured.failure.file = arena_string(arena, judge.figures->path);
    if (verdict.kind != FAILURE_NONE) {
        const FailedRun failed_run = {run, verdict, ending, .has_steps = measured.last_step != NO_STEP,
                                      .came_to_its_end =
                                          reached_end(&judge, ending.log) && judge.planned_last != NO_STEP};
        measured.failure = explain_failure(arena, &failed_run);
    }
    add_notes(&judge);
    trace_curve(run->keeps_no_curve ? run->scratch : arena, &measured, &run->figures->steps);
    measure_log(arena, &measured, run->figures);
    return measured;
}
