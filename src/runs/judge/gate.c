/* Judges the jobs of configs on their logs: the cells, the smoke and checkpoint tests, and a baseline. */
#include "runs/judge/gate.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "runs/judge/log_folders.h"
#include "runs/judge/run.h"
#include "runs/read/log_file.h"
#include "training/jobs/sweep_format.h"

/* A hint on missing logs lists a folder with an entry for each cell, so one for every cell would take quadratic time.
 */
enum { MAX_CELLS_WITH_HINTS = 100 };
enum {
    SECONDS_AFTER_SMOKE_TEST = 60,
    SECONDS_TO_COPY_LOGS = 3600,
    REQUIRE_ALL = REQUIRE_EVERY_NODE | REQUIRE_ONE_RUN | REQUIRE_THIS_JOB
};

/* A config whose cells claim logs. */
typedef struct {
    Results *results;
    const char *log_dir, *own_log_dir; /* the one that was read, and the one that the config names */
    uint64_t settings;                 /* a fingerprint of what its jobs have in common */
} Claimant;

/* A cell that the logs in its folder do not rule out. */
typedef struct LogClaim {
    const Claimant *by;
    const char *key;
    Measurement *measured;
    CellResult *cell; /* that was judged on `measured`; NULL in a baseline */
    uint64_t job;     /* equal for the same job on the same image, whatever its limits */
    bool owns_folder; /* the folder that was read has the name of this config's log_dir */
    struct LogClaim *next;
} LogClaim;

/* The judging of one run of several configs, of which one at a time is loaded. */
typedef struct {
    Arena *arena;   /* for the results */
    Arena *own;     /* for all that follows */
    Arena *reading; /* for one config at a time */
    const Options *options;
    LogListings listings;
    const char *const *hosts; /* of the last config that had any */
    Map last_claims;          /* by folder */
    LogClaim **first_claims;
    size_t folder_count;
} SiteGate;

/* The judging of one config. */
typedef struct {
    Arena *arena;
    Arena *scratch; /* for one job at a time */
    const Config *config;
    const LogFormat *format;
    const Options *options;
    const char *log_dir;
    const LogReader *reader;
    LogFile *file;
    const char **hosts;    /* ending with NULL */
    int64_t nodes;         /* 0 to take them from the logs */
    int64_t nodes_now;     /* while a baseline is read: those of the run that it is for; else 0 */
    LogListings *listings; /* NULL where missing logs get no hint */
} ConfigGate;

/* Logs that several cells would be judged on. */

static uint64_t mixed(uint64_t hash, const char *text) {
    return hash_seeded(hash | 1, text, strlen(text));
}

/* Equal for equal settings, in any order and whether or not a number is quoted. A cell's `name` is only a label. */
static uint64_t settings_fingerprint(const JsonNode *node) {
    uint64_t hash = mixed(0, node ? node->text : "");
    JSON_EACH (item, node) {
        if (!json_is_comment(item) && !(item->key && str_equal(item->key, "name")))
            hash += mixed(settings_fingerprint(item) + (item->key ? 0 : 2 * item->index), item->key ? item->key : "");
    }
    return hash;
}

static const Claimant *claimant_of(const SiteGate *site, const ConfigGate *gate, Results *results) {
    const Config *config = gate->config;
    const JsonNode *const parts[] = {json_get(config->root, "train_params"), json_at(config->root, "/container/image"),
                                     json_at(config->root, "/container/env")};
    const char *own = arena_string(site->own, own_log_dir(site->reading, config));
    uint64_t hash = mixed(2 * (uint64_t)config->training->hardware.gpus_per_node, own);
    hash = mixed(hash, config->training->gpu ? config->training->gpu->name : "");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = mixed(hash + settings_fingerprint(parts[i]), "");
    Claimant *claimant = arena_alloc(site->own, sizeof *claimant);
    *claimant = (Claimant){results, gate->log_dir, own, hash};
    return claimant;
}

static void claim_logs(SiteGate *site, const Claimant *by, const Job *job, Measurement *measured, CellResult *cell) {
    if (measured->logs_searched == 0 || measured->failure.kind == FAILURE_OTHER_JOB)
        return;
    const uint64_t overrides = settings_fingerprint(job->cell->body ? job->cell->body->node : NULL);
    LogClaim *claim = arena_alloc(site->own, sizeof *claim);
    *claim = (LogClaim){by, arena_string(site->own, job->cell->key), measured, cell,
                        .job = mixed(mixed(by->settings, job->cell->key) + overrides, "")};
    void **last = map_slot(site->own, &site->last_claims, file_real_path(site->own, measured->folder));
    if (*last)
        ((LogClaim *)*last)->next = claim;
    else
        ARENA_PUSH(site->own, site->first_claims, site->folder_count, claim);
    *last = claim;
}

/* Returns the first claim, and sets `other` to the first of another job. With `of_owners`, only the claims that own the
 * folder count. */
static const LogClaim *first_claim(const LogClaim *claims, bool of_owners, const LogClaim **other) {
    const LogClaim *first = NULL;
    *other = NULL;
    for (const LogClaim *claim = claims; claim && !*other; claim = claim->next) {
        if (of_owners && !claim->owns_folder)
            continue;
        first = first ? first : claim;
        *other = claim->job != first->job ? claim : NULL;
    }
    return first;
}

static void fail_claim(Arena *arena, const LogClaim *claim, const LogClaim *rival) {
    const bool in_same_config = rival->by == claim->by;
    measurement_fail(
        claim->measured,
        (Failure){
            FAILURE_OTHER_JOB, claim->measured->folder,
            .message = arena_format(
                arena,
                "%s would be judged on the same logs, and nothing in them tells which of the two jobs wrote them",
                in_same_config ? quoted(arena, rival->key) : rival->by->results->config->path),
            .cause = {
                "unknown", .summary = "the log may be another job's", .node = NO_NODE,
                .help =
                    in_same_config
                        ? "give the cells keys that differ in their letters or digits"
                        : "keep each config's logs in a log_dir of its own, and give --logs the folder above those"}});
    if (!claim->cell)
        return;
    judge_cell(claim->by->results->config, claim->cell, *claim->measured);
    claim->by->results->passed = false;
}

static void settle_claims(const SiteGate *site, LogClaim *claims) {
    for (LogClaim *claim = claims; claim; claim = claim->next) {
        arena_clear(site->reading);
        claim->owns_folder =
            str_equal(path_name(claim->by->own_log_dir), path_name(file_real_path(site->reading, claim->by->log_dir)));
    }
    const LogClaim *other, *first = first_claim(claims, true, &other);
    if (!first)
        first = first_claim(claims, false, &other);
    for (const LogClaim *claim = claims; claim; claim = claim->next) {
        if (claim->job != first->job || other)
            fail_claim(site->arena, claim, claim->job != first->job ? first : other);
    }
}

static SiteGate site_open(Arena *arena, const Options *options) {
    Arena *own = arena_child(arena);
    return (SiteGate){arena, own, arena_child(own), options, .listings = {.arena = own}};
}

/* Fails each cell whose logs may as well be those of another job. */
static void site_close(const SiteGate *site) {
    for (size_t i = 0; i < site->folder_count; i++) {
        if (site->first_claims[i]->next)
            settle_claims(site, site->first_claims[i]);
    }
    arena_drop(site->own);
}

/* A job's run. */

/* To CVS a name that starts with "_" is no comment here, and an empty pattern is none. */
static PatternList patterns_in(Arena *arena, const JsonNode *written) {
    PatternList list = {0};
    JSON_EACH (pattern, written) {
        if (json_is(pattern, CVSCONF_STRING) && pattern->key && pattern->text[0])
            ARENA_PUSH(arena, list.items, list.count, ((Pattern){pattern->key, pattern->text}));
    }
    return list;
}

/* Frees the config before it. A NULL `log_dir` is the config's own. */
static ConfigGate gate_open(const SiteGate *site, const HeldConfig *held, const char *log_dir) {
    Arena *arena = site->arena, *reading = site->reading;
    arena_clear(reading);
    const Config *config = held_config(reading, held);
    const LogFormat *format = config->suite->training->logs;
    const JsonNode *patterns = format->error_patterns ? format->error_patterns(config) : NULL;
    const ReaderSetup setup = {format->trainer_of ? format->trainer_of(config->training->jobs) : format->trainers,
                               patterns_in(reading, patterns), .replaces_default_errors = patterns != NULL};
    return (ConfigGate){arena,
                        arena_child(reading),
                        config,
                        format,
                        site->options,
                        log_dir ? log_dir : arena_string(arena, format->log_dir(reading, config)),
                        log_reader_new(reading, setup),
                        log_file_new(reading, &site->options->notices),
                        json_keys(reading, config->cluster.hosts),
                        .nodes = config->nodes};
}

static double number_or_zero(const Value *value) {
    return usable(value) ? value->number : 0;
}

static TargetMetric target_metric(const Value *name) {
    if (!usable(name) || str_equal(name->text, "auto"))
        return TARGET_AUTO;
    return str_equal(name->text, "eval_loss") ? TARGET_EVAL_LOSS : TARGET_TRAIN_LOSS;
}

static RunSettings settings_of(const ConfigGate *gate, const Job *job, int64_t steps) {
    const Common *common = gate->config->training->common;
    const int64_t sample_every = value_integer(common->loss_curve.sample_every);
    RunSettings settings = {
        .job = {[SETTING_STEPS] = (double)steps,
                [SETTING_GLOBAL_BATCH] = (double)job->global_batch,
                [SETTING_MICRO_BATCH] = job->batch_may_differ ? 0 : (double)job->micro_batch,
                [SETTING_SEQUENCE] = (double)job->sequence,
                [SETTING_TP] = job->layout_may_differ ? 0 : (double)job->tp,
                [SETTING_PP] = job->layout_may_differ ? 0 : (double)job->pp},
        .sample_every = sample_every > 0 ? sample_every : 1,
        .target_metric = target_metric(common->convergence.target_metric),
        .target_loss = number_or_zero(common->convergence.target_value),
        .baseline_tokens_per_second = number_or_zero(common->scaling_baseline.tokens_per_sec_total),
        .baseline_nodes = value_integer(common->scaling_baseline.num_nodes),
    };

    VALUE_EACH (milestone, common->loss_curve.milestone_steps)
        ARENA_PUSH(gate->scratch, settings.milestones, settings.milestone_count, value_integer(milestone));
    return settings;
}

/* Gives the run a log for each of `nodes`. Logs that are read already keep their records. */
static void set_nodes(const ConfigGate *gate, Run *run, const char *folder, int64_t nodes) {
    NodeLog *logs = arena_array(gate->scratch, (size_t)nodes, sizeof *logs);
    for (int64_t node = 0; node < nodes; node++)
        logs[node] = (size_t)node < run->count
                         ? run->logs[node]
                         : (NodeLog){gate->format->node_log(gate->scratch, folder, node), .node = node};
    run->logs = logs;
    run->count = (size_t)nodes;
    run->settings.nodes = nodes;
    run->settings.job[SETTING_GPUS] = (double)job_gpus(gate->config, run->job, nodes);
    if (gate->format->correct_settings)
        gate->format->correct_settings(run->job, run->settings.job);
    /* Of a cluster with another number of hosts, it is not known which took part. */
    run->hosts = gate->config->cluster.nodes == nodes ? gate->hosts : NULL;
}

/* The node count that follows from the GPUs that the logs state, or 0. */
static int64_t stated_nodes(Run *run) {
    run_read(run);
    const int64_t gpus = (int64_t)run_stated(run, SETTING_GPUS), per_node = job_gpus_per_node(run->job, run->hardware);
    const bool tells =
        per_node > 0 && gpus % per_node == 0 && gpus / per_node <= LIMIT_NODES && !run->job->nodes_train_alone;
    return tells ? gpus / per_node : 0;
}

static bool has_batch_in_key(const Job *job) {
    return job->from.global_batch && job->from.global_batch->in_key;
}

static Run *run_of_job(const ConfigGate *gate, const Job *job, const char *folder, int64_t steps, unsigned required) {
    const Config *config = gate->config;
    Run *run = arena_alloc(gate->scratch, sizeof *run);
    *run = (Run){gate->scratch,
                 gate->reader,
                 gate->file,
                 .settings = settings_of(gate, job, steps),
                 .required = required,
                 .excuses_absent_logs = gate->options->partial_logs,
                 .threads = gate->options->threads,
                 .job = job,
                 .hardware = &config->training->hardware};
    set_nodes(gate, run, folder, gate->nodes ? gate->nodes : nodes_on_disk(gate->scratch, folder));
    const int64_t stated = gate->nodes ? 0 : stated_nodes(run);
    if (stated)
        set_nodes(gate, run, folder, stated);
    /* A batch moves with the nodes. One that is in the cell's key is known from the folder's name. */
    if (gate->nodes_now && gate->nodes_now != run->settings.nodes && job->global_batch && !has_batch_in_key(job)) {
        run_read(run);
        run->settings.job[SETTING_GLOBAL_BATCH] = run_stated(run, SETTING_GLOBAL_BATCH);
    }
    return run;
}

/* What lies on disk that the config does not expect, or NULL. */
static const char *folder_hint(const ConfigGate *gate, const Measurement *measured) {
    Arena *arena = gate->scratch;
    const Failure *failure = &measured->failure;
    if (failure->kind == FAILURE_NO_LOG && !file_exists(failure->file) && !compressed_log_hint(arena, failure->file))
        return nearby_logs_hint(arena, gate->listings, failure->file, gate->log_dir);
    const int64_t on_disk = failure->kind == FAILURE_ENDED_EARLY ? nodes_on_disk(arena, measured->folder) : 0;
    return on_disk > measured->nodes ? arena_format(arena, "the job's folder has logs of %lld nodes, not of %lld",
                                                    (long long)on_disk, (long long)measured->nodes)
                                     : NULL;
}

/* Only the latest smoke test counts, though earlier ones may have left logs beside it. */
static void forget_earlier_runs(Run *run) {
    static const LogRecord absent = {.fault = "it is an earlier run's", .last_step = NO_STEP};
    run_read(run);
    const NodeLog newest = *run_newest_log(run);
    while (is_of_earlier_run(&run->logs[run->count - 1], &newest))
        run->count--;
    for (NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (is_of_earlier_run(log, &newest))
            *log = (NodeLog){log->path, log->node, &absent, true};
    }
}

static Measurement measure_job(const ConfigGate *gate, const Job *job, unsigned required) {
    const char *folder = arena_string(gate->arena, gate->format->job_folder(gate->scratch, job, gate->log_dir));
    Run *run = run_of_job(gate, job, folder, job->steps, required);
    if (!(required & REQUIRE_ONE_RUN))
        forget_earlier_runs(run);
    Measurement measured = run_judge(gate->arena, run);
    measured.folder = folder;
    const bool wants_hint = job->cell && gate->listings && job - gate->config->training->jobs < MAX_CELLS_WITH_HINTS;
    const char *hint = wants_hint ? folder_hint(gate, &measured) : NULL;
    if (hint)
        measured.failure.message = str_concat(gate->arena, measured.failure.message, "; ", hint);
    arena_clear(gate->scratch);
    return measured;
}

/* The smoke test. */

/* The smoke test counts as failed only if its logs show that, and are not those of another config's smoke test. */
static Measurement measure_smoke_test(const ConfigGate *gate) {
    const Config *config = gate->config;
    const Job *job = &config->training->jobs[config->training->sweep->run_count];
    if (job == config->training->jobs + config->training->job_count || job->kind != JOB_SMOKE ||
        !file_is_folder(gate->format->job_folder(gate->scratch, job, gate->log_dir)))
        return measurement_new();
    Measurement smoke = measure_job(gate, job, REQUIRE_THIS_JOB);
    Failure *failure = &smoke.failure;
    const bool may_be_elsewhere =
        failure->kind == FAILURE_NO_LOG && (gate->options->partial_logs || smoke.last_step != NO_STEP);
    const bool shows_nothing = (may_be_elsewhere || smoke.logs_searched == 0) && !failure->cause.is_known;
    if (failure->kind == FAILURE_OTHER_JOB || shows_nothing)
        return measurement_new();
    failure->cause.of_smoke_test = true;
    return smoke;
}

/* CVS runs no cell after a failed smoke test, and leaves the logs of earlier days where they are. */
static void apply_smoke_test(Arena *arena, Measurement *cell, const Measurement *smoke) {
    Failure *failure = &cell->failure;
    if (!has_failed(&smoke->failure))
        return;
    if (cell->logs_searched == 0) {
        failure->cause = smoke->failure.cause;
        failure->message = str_concat(arena, failure->message, "; the smoke test failed", "");
    } else if (seconds_between(smoke->ended, cell->ended) > SECONDS_AFTER_SMOKE_TEST) {
        measurement_note(arena, cell, "the smoke test had failed before this run: %s",
                         failure_text(arena, &smoke->failure));
    } else if (!has_failed(failure) || failure->kind > FAILURE_SMOKE_FAILED) {
        Failure stopped = smoke->failure;
        stopped.kind = FAILURE_SMOKE_FAILED;
        stopped.message = str_concat(arena, "the cell's logs are no newer than the smoke test, in which ",
                                     smoke->failure.message, "");
        measurement_fail(cell, stopped);
    }
}

static CellResult *judge_cells(const ConfigGate *gate, const ConfigFacts *facts) {
    const Config *config = gate->config;
    const Measurement smoke = measure_smoke_test(gate);
    CellResult *cells = arena_array(gate->arena, config->training->sweep->run_count, sizeof *cells);
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        const Job *job = &config->training->jobs[i];
        Measurement measured = measure_job(gate, job, REQUIRE_ALL);
        apply_smoke_test(gate->arena, &measured, &smoke);
        cells[i] = cell_of_job(gate->arena, config, job);
        judge_cell(facts, &cells[i], measured);
        add_cvs_remarks(gate->arena, facts, &cells[i]);
        note_limits_of_other_job(gate->arena, config, job, &cells[i]);
    }
    return cells;
}

/* The checkpoint test. */

/* The first step that has figures. Even a step 0 that the profiler hides shows that nothing was resumed. */
static const Row *first_row(const Series *steps) {
    for (size_t i = 0; i < steps->count; i++) {
        const Row *row = series_row(steps, i);
        if (row->step == 0 || !isnan(row->values[COLUMN_LOSS]) || !isnan(row->values[COLUMN_TIME_MS]))
            return row;
    }
    return NULL;
}

/* Why a resumed run that has not failed does not carry on from the checkpoint, or NULL. */
static const char *discontinuity(Arena *arena, const CheckpointTest *test, const CheckpointResult *result) {
    const long long saved = test->saved_step;
    if (isnan(result->first_step))
        return "the resumed run has no step with figures";
    if (test->max_load_seconds > 0 && result->load_seconds > test->max_load_seconds && result->first_step > 0)
        return arena_format(arena, "the checkpoint took %.7g s to load, and max_load_seconds is %g",
                            result->load_seconds, test->max_load_seconds);
    if (!test->save_folder)
        return result->first_step > 0
                   ? NULL
                   : arena_format(arena,
                                  "the run starts at step 0, not at %lld, so it did not resume from the checkpoint",
                                  saved);
    if (result->first_step != (double)saved + 1)
        return arena_format(arena, "the resumed run starts at step %.0f, not at %lld", result->first_step, saved + 1);
    if (isnan(result->save_loss) || isnan(result->resume_loss))
        return arena_format(arena, "the logs lack the loss of step %lld", isnan(result->save_loss) ? saved : saved + 1);
    const double scale = magnitude(result->save_loss) > 1e-9 ? magnitude(result->save_loss) : 1e-9;
    if (at_most(result->resume_loss, result->save_loss + test->loss_rtol * scale))
        return NULL;
    return arena_format(arena, "the loss rises from %g to %g on resuming, by more than loss_rtol %g", result->save_loss,
                        result->resume_loss, test->loss_rtol);
}

static CheckpointResult judge_checkpoint(const ConfigGate *gate) {
    Arena *arena = gate->scratch;
    const CheckpointTest test = gate->format->checkpoint_test
                                    ? gate->format->checkpoint_test(arena, gate->config, gate->log_dir)
                                    : (CheckpointTest){0};
    CheckpointResult result = NO_CHECKPOINT;
    result.times_load = test.load_seconds != NULL;
    if (!test.job)
        return result;

    Measurement saved = measurement_new();
    if (test.save_folder) {
        Run *saving = run_of_job(gate, test.job, test.save_folder, test.save_steps, REQUIRE_ALL);
        saved = run_judge(arena, saving);
        const Row *row =
            has_failed(&saved.failure) ? NULL : series_find(&saving->figures->steps, (uint32_t)test.saved_step);
        result.save_loss = row ? row->values[COLUMN_LOSS] : NAN;
    }
    Run *resuming = run_of_job(gate, test.job, test.resume_folder, test.resume_steps, REQUIRE_ALL);
    const Measurement resumed = run_judge(arena, resuming);
    const Row *first = first_row(&resuming->figures->steps);
    const Failure failure = has_failed(&saved.failure) ? saved.failure : resumed.failure;
    const bool is_stale = test.save_folder && seconds_between(resumed.ended, saved.ended) > SECONDS_TO_COPY_LOGS;
    result.first_step = first ? (double)first->step : NAN;
    result.resume_loss = first && !has_failed(&resumed.failure) ? first->values[COLUMN_LOSS] : NAN;
    result.load_seconds = test.load_seconds ? test.load_seconds(resuming->figures) : NAN;

    const char *fault = has_failed(&failure) ? failure_text(arena, &failure)
                        : is_stale
                            ? "the resumed run's logs are older than the saving run's, so they are of an earlier test"
                            : discontinuity(arena, &test, &result);
    Text message = text_new(arena);
    if (fault)
        text_add(&message, fault);
    else if (test.save_folder)
        text_printf(&message, "the loss goes from %g to %g on resuming", result.save_loss, result.resume_loss);
    else
        text_printf(&message, "the run resumes at step %.0f", result.first_step);
    if (!test.save_folder)
        text_add(&message,
                 "; loss_tolerance and max_save_seconds cannot be judged, since CVS deletes the saving run's log");
    for (size_t i = 0; !fault && i < saved.note_count; i++)
        text_printf(&message, "; of the saving run, %s", saved.notes[i]);
    for (size_t i = 0; !fault && i < resumed.note_count; i++)
        text_printf(&message, "; of the resumed run, %s", resumed.notes[i]);
    result.status = fault ? STATUS_FAIL : STATUS_PASS;
    result.message = arena_string(gate->arena, text_string(&message));
    return result;
}

static Results *gate_logs(SiteGate *site, const HeldConfig *held, const char *log_dir) {
    ConfigGate gate = gate_open(site, held, log_dir);
    gate.listings = &site->listings;
    const ConfigFacts *facts = config_facts_of(site->arena, gate.config, site->hosts);
    site->hosts = facts->hosts ? facts->hosts : site->hosts;
    CellResult *cells = judge_cells(&gate, facts);
    Results *results = arena_alloc(site->arena, sizeof *results);
    *results = results_of(facts, cells, gate.config->training->sweep->run_count, judge_checkpoint(&gate));
    results->log_dir = gate.log_dir;
    const Claimant *claimant = claimant_of(site, &gate, results);
    for (size_t i = 0; i < results->count; i++)
        claim_logs(site, claimant, &gate.config->training->jobs[i], &cells[i].measured, &cells[i]);
    return results;
}

/* An earlier run, which may have had another number of nodes. */

/* A job's folder, and a number in its name that may be its global batch. */
typedef struct {
    int64_t batch;
    double distance; /* from the batch of the cell that is being matched, as a ratio */
} EarlierBatch;

typedef struct {
    EarlierBatch *items;
    size_t count;
} EarlierBatches;

/* Maps a job folder's name, with one of its numbers replaced by 0, to the numbers that stand there on disk. */
static Map index_job_folders(Arena *arena, const ConfigGate *gate) {
    const char *first = gate->format->job_folder(arena, gate->config->training->jobs, gate->log_dir);
    const Folder listing = folder_read(arena, path_folder(arena, first));
    Map index = {0};
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        for (const char *at = name, *end; *(at += strcspn(at, DIGITS)); at = end) {
            EarlierBatch found = {0};
            end = at + strspn(at, DIGITS);
            if (!parse_count(arena_copy(arena, at, (size_t)(end - at)), &found.batch))
                continue;
            void **slot = map_slot(arena, &index, arena_format(arena, "%.*s0%s", (int)(at - name), name, end));
            EarlierBatches *batches = *slot = *slot ? *slot : arena_alloc(arena, sizeof *batches);
            ARENA_PUSH(arena, batches->items, batches->count, found);
        }
    }
    return index;
}

static int compare_distances(const void *a, const void *b) {
    const EarlierBatch *first = a, *second = b;
    const int order = compare_doubles(&first->distance, &second->distance);
    return order ? order : (first->batch > second->batch) - (first->batch < second->batch);
}

static const Job *job_with_batch(const ConfigGate *gate, const Job *job, int64_t batch) {
    Arena *arena = gate->config->arena;
    Cell *cell = memcpy(arena_alloc(arena, sizeof *cell), job->cell, sizeof *cell);
    Job *copy = memcpy(arena_alloc(arena, sizeof *copy), job, sizeof *copy);
    cell->key = gate->config->suite->training->sweep_format->key_with_batch(arena, job, job->micro_batch, batch);
    copy->cell = cell;
    copy->global_batch = batch;
    return copy;
}

/* Measures a baseline's job on the node count that its logs state. If that fails, it tries the config's count, which
 * ignores the logs that a larger run left behind. Partial logs can look like a smaller run, so they reverse the order.
 */
static Measurement measure_earlier_job(const ConfigGate *gate, const Job *job) {
    ConfigGate by_logs = *gate;
    by_logs.nodes = gate->config->training->distributed ? 0 : gate->nodes;
    const bool config_first = gate->options->partial_logs;
    const Measurement first = measure_job(config_first ? gate : &by_logs, job, REQUIRE_ALL);
    if (!has_failed(&first.failure) || by_logs.nodes == gate->nodes || (!config_first && first.nodes == gate->nodes))
        return first;
    const Measurement second = measure_job(config_first ? &by_logs : gate, job, REQUIRE_ALL);
    return has_failed(&second.failure) ? first : second;
}

static bool is_of_job(const Measurement *measured) {
    return measured->logs_searched > 0 && measured->failure.kind != FAILURE_OTHER_JOB;
}

typedef struct {
    const Job *job;
    Measurement measured;
} EarlierRun;

/* The run in the cell's own folder. Failing that, the one on other nodes with its micro batch and precision and the
 * nearest global batch, unless that is another cell's own. */
static EarlierRun find_earlier_run(const ConfigGate *gate, const Job *job, const Map *folders) {
    const EarlierRun own = {job, measure_earlier_job(gate, job)};
    if (is_of_job(&own.measured) || !has_batch_in_key(job) || !gate->config->suite->training->sweep_format)
        return own;
    const char *pattern = path_name(gate->format->job_folder(gate->scratch, job_with_batch(gate, job, 0), ""));
    EarlierBatches *batches = map_get(folders, pattern);
    if (!batches)
        return own;
    for (EarlierBatch *each = batches->items; each < batches->items + batches->count; each++) {
        const double ratio = (double)each->batch / (double)job->global_batch;
        each->distance = ratio < 1 ? 1 / ratio : ratio;
    }
    qsort(batches->items, batches->count, sizeof *batches->items, compare_distances);
    for (size_t i = 0; i < batches->count; i++) {
        const Job *earlier = job_with_batch(gate, job, batches->items[i].batch);
        const Cell *owner = map_get(&gate->config->training->sweep->by_key, earlier->cell->key);
        if (owner && owner->runs)
            continue;
        const Measurement measured = measure_earlier_job(gate, earlier);
        if (is_of_job(&measured) && measured.nodes != gate->nodes_now)
            return (EarlierRun){earlier, measured};
    }
    return own;
}

/* For each cell of `now`, the measurement of its run under `log_dir`. */
static Measurement *read_baseline(SiteGate *site, const HeldConfig *held, Results *now, const char *log_dir) {
    ConfigGate gate = gate_open(site, held, log_dir);
    const Measurement smoke = measure_smoke_test(&gate);
    const Map folders = index_job_folders(site->reading, &gate);
    const Claimant *claimant = claimant_of(site, &gate, now);
    Measurement *earlier = arena_array(site->arena, now->count, sizeof *earlier);
    for (size_t i = 0; i < now->count; i++) {
        gate.nodes_now = now->cells[i].measured.nodes;
        const EarlierRun run = find_earlier_run(&gate, &gate.config->training->jobs[i], &folders);
        earlier[i] = run.measured;
        apply_smoke_test(site->arena, &earlier[i], &smoke);
        claim_logs(site, claimant, run.job, &earlier[i], NULL);
    }
    return earlier;
}

/* Several configs, and several runs of each. */

Results **gate_configs(Arena *arena, const HeldConfig *const *configs, size_t count, const Options *options,
                       const char *logs) {
    const char **log_dirs = find_log_dirs(arena, configs, count, logs);
    Results **results = arena_array(arena, count, sizeof(Results *));
    SiteGate site = site_open(arena, options);
    for (size_t i = 0; i < count; i++)
        results[i] = gate_logs(&site, configs[i], log_dirs[i]);
    site_close(&site);
    return results;
}

static void add_baselines(Arena *arena, const HeldConfig *const *configs, Results *const *results, size_t count,
                          const Options *options) {
    const char **log_dirs = find_baseline_dirs(arena, configs, count, options->baseline);
    Measurement **earlier = arena_array(arena, count, sizeof(Measurement *));
    SiteGate site = site_open(arena, options);
    for (size_t i = 0; i < count; i++)
        earlier[i] = read_baseline(&site, configs[i], results[i], log_dirs[i]);
    site_close(&site);
    for (size_t i = 0; i < count; i++) {
        for (size_t cell = 0; cell < results[i]->count; cell++)
            compare_with_baseline(arena, results[i], &results[i]->cells[cell], &earlier[i][cell],
                                  options->max_regression);
    }
}

/* The results of each config, in the one run whose logs are under `logs`. */
static Results **gate_run(Arena *arena, const HeldConfig *const *configs, size_t count, const Options *options,
                          const char *logs) {
    Results **results = gate_configs(arena, configs, count, options, logs);
    for (size_t i = 0; i < count; i++) {
        for (size_t cell = 0; cell < results[i]->count; cell++)
            add_limit_notes(arena, &results[i]->cells[cell]);
    }
    if (options->baseline)
        add_baselines(arena, configs, results, count, options);
    return results;
}

void gate_site(Arena *arena, SiteResults *site, const Options *options) {
    require_log_folder(arena, "--logs", options->logs);
    require_log_folder(arena, "--baseline", options->baseline);
    const StringList folders = options->logs ? (StringList){0} : distinct_run_folders(arena, options);
    const size_t runs = folders.count ? folders.count : 1;
    const HeldConfig **configs = arena_array(arena, site->count, sizeof(HeldConfig *));
    size_t count = 0;
    for (size_t i = 0; i < site->count; i++) {
        if (site->configs[i].held)
            configs[count++] = site->configs[i].held;
    }
    ConfigResults *entries = arena_array(arena, site->count * runs, sizeof *entries);
    site->passed = true;
    for (size_t run = 0; run < runs; run++) {
        const char *logs = folders.count ? folders.items[run] : NULL;
        Results *const *next = gate_run(arena, configs, count, options, logs ? logs : options->logs);
        for (size_t i = 0; i < site->count; i++) {
            ConfigResults *entry = &entries[i * runs + run];
            *entry = site->configs[i];
            entry->logs = logs;
            entry->results = entry->held ? *next++ : NULL;
            entry->held = NULL;
            site->passed &= entry->results && entry->results->passed;
        }
    }
    for (size_t i = 0; folders.count && i < site->count; i++)
        compare_runs(arena, &entries[i * runs], runs);
    site->configs = entries;
    site->count *= runs;
    site->run_count = folders.count;
}
