#include "runs/judge/cause.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "runs/read/line_parts.h"
#include "runs/read/log_file.h"
#include "training/jobs/memory.h"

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

const char *line_text_from(Arena *arena, const Run *run, const NodeLog *log, Mark mark) {
    const Excerpt excerpt = excerpt_of(run, log, mark.offset);
    const char *found = strstr(line_after(&excerpt, 0), mark.text);
    return shortened_line(arena, str_trimmed(run->scratch, found ? found : mark.text), NULL);
}

/* Which line came first. */

static void offer(PlacedSign *best, Sign sign, const NodeLog *log) {
    if (sign_outranks(sign, best->sign))
        *best = (PlacedSign){sign, log};
}

static PlacedSign first_sign(const Explanation *explanation) {
    const Run *run = explanation->run;
    const Verdict *ending = &explanation->ending;
    const LogRecord *blamed = ending->log->record;
    const NodeLog *newest = explanation->verdict.kind == FAILURE_STALE_LOGS ? run_newest_log(run) : NULL;
    /* What a run prints as it exits explains nothing that went wrong before its last step. */
    const bool outlived_it =
        explanation->came_to_its_end && !blamed->signs.fatal.text && ending->offset <= blamed->last_step_offset;
    PlacedSign latest = {0}, early = {0};
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        const Signs *signs = &log->record->signs;
        const Sign sign = signs_latest(signs, explanation->has_steps);
        if (newest && is_of_earlier_run(log, newest))
            continue;
        if (!outlived_it || (log == ending->log && sign.offset <= blamed->last_step_offset))
            offer(&latest, sign, log);
        offer(&early, signs->early, log);
        if (signs->start_up.kind == TEXT_RDMA_LIBRARY)
            offer(&early, signs->start_up, log);
    }
    if (ending->kind == FAILURE_NOT_FINITE)
        offer(&early, (Sign){"", ending->offset, TEXT_NOT_FINITE}, ending->log);
    return latest.sign.text ? latest : early;
}

/* Whose fault it is. */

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
                 !(log->is_absent && (run->excuses_absent_logs || !(run->to_show & SHOW_EVERY_NODE))))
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

/* From torchrun's "host : node-b", "rank : 9 (local_rank: 1)". It yields to a line of a rank on another node. */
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

/* A task of Slurm's is a node, or one GPU if the line's rank has the task's number or the job has fewer nodes. */
static void blame_in_shared_log(Cause *cause, const Run *run, const NodeLog *log) {
    const char *line = cause->evidence.text;
    int64_t rank = 0, task = 0, label = 0;
    const bool has_rank = rank_of_line(line, &rank);
    if (blame_root_cause(cause, run, log, has_rank ? &rank : NULL))
        return;
    const Mark mark = log->record->failed_task;
    const char *report = !mark.text || strstr(line, mark.text) ? line : line_text_from(run->scratch, run, log, mark);
    const char *host = mark.text ? after_found(report, mark.text) : NULL;
    const char *tasks = after_found(host, ": task");
    const bool has_task = tasks && after_integer(tasks + (*tasks == 's'), &task);
    const bool has_label = after_text(after_integer(line, &label), ": ");
    if (!has_label && !has_task && !has_rank)
        return;
    const int64_t own = has_label ? label : has_task ? task : rank;
    const bool is_of_that_task = has_task && task == own;
    const double gpus = run->settings.job[SETTING_GPUS];
    const bool is_a_gpu =
        (has_rank && rank == own) || (gpus >= USUAL_GPUS_PER_NODE && (double)own >= gpus / FEWEST_GPUS_PER_NODE);
    blame_host(cause, run, is_a_gpu ? own / USUAL_GPUS_PER_NODE : own,
               is_of_that_task ? word_at(run->scratch, host) : NULL);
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
        blame_in_shared_log(cause, run, first.log);
    return clause;
}

/* What to quote, and what to do. */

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
static const char *describe_known(Cause *cause, const Explanation *explanation, PlacedSign first) {
    const Run *run = explanation->run;
    const TextKind kind = first.sign.kind == TEXT_WATCHDOG && explanation->has_steps ? TEXT_STUCK : first.sign.kind;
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
static void describe_unknown(Failure *failure, const Explanation *explanation) {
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
    const Run *run = explanation->run;
    const Verdict *verdict = &explanation->verdict;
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

Failure explain_failure(Arena *arena, const Explanation *explanation) {
    const Run *run = explanation->run;
    const Verdict *verdict = &explanation->verdict;
    Failure failure = {verdict->kind, verdict->log->path, .message = verdict->message};
    if (verdict->offset != NO_OFFSET) {
        log_open(run->file, verdict->log->path);
        failure.line = log_line_number(run->file, verdict->offset);
    }
    const bool ended_badly =
        explanation->ending.kind != FAILURE_NONE && explanation->ending.kind != FAILURE_NOT_TRAINED;
    const PlacedSign first = ended_badly ? first_sign(explanation) : (PlacedSign){0};
    if (first.sign.text)
        failure.message =
            str_concat(run->scratch, failure.message, describe_known(&failure.cause, explanation, first), "");
    else
        describe_unknown(&failure, explanation);
    return failure_copy(arena, &failure);
}
