#include "results/cause_search.h"

#include "base/str.h"

/* A line counts for the first group that it has a text of. The causes' groups lie between these. */
enum {
    GROUP_SETTING,
    GROUP_LAUNCH,
    GROUP_SENDS_SIGKILL,
    GROUP_SENDS_SIGTERM,
    GROUP_FIRST_CAUSE,
    GROUP_ERROR_TEXTS = GROUP_FIRST_CAUSE + CAUSE_COUNT,
    GROUPS
};

/* The trainers list their settings, and one of Megatron's has the value SIGTERM. */
static const char *const SETTINGS[] = {"exit_signal", "Config param ", NULL};
static const char *const LAUNCH[] = {"Setting OMP_NUM_THREADS environment variable for each process", NULL};
static const char *const SENDS_SIGKILL[] = {"closing signal SIGKILL", "Unable to shutdown process", NULL};
static const char *const SENDS_SIGTERM[] = {"closing signal SIGTERM", "via signal SIGTERM", NULL};

/* What one launch has printed so far. */
typedef struct {
    Sign best;                               /* of all but tracebacks */
    uint64_t traceback, traceback_before_it; /* where the last two start, or NO_OFFSET */
    bool sent_sigterm, sent_sigkill;         /* torchrun did, to stop its other ranks */
} Launch;

typedef struct {
    const CauseSearch *search;
    SearchScope scope;
    LogSigns *found;
    Launch launch;
    uint64_t launch_offset;
    bool launched; /* torchrun has announced a launch */
} Reading;

CauseSearch cause_search_new(Arena *arena, KeywordGroup error_texts, bool has_trained) {
    KeywordGroup groups[GROUPS] = {[GROUP_SETTING] = {.texts = SETTINGS},
                                   [GROUP_LAUNCH] = {.texts = LAUNCH},
                                   [GROUP_SENDS_SIGKILL] = {.texts = SENDS_SIGKILL},
                                   [GROUP_SENDS_SIGTERM] = {.texts = SENDS_SIGTERM},
                                   [GROUP_ERROR_TEXTS] = error_texts};
    for (size_t kind = 0; kind < CAUSE_COUNT; kind++)
        groups[GROUP_FIRST_CAUSE + kind].texts = kind == CAUSE_START_UP && has_trained ? NULL : CAUSES[kind].texts;
    return (CauseSearch){keywords_new(arena, groups, GROUPS), keywords_new(arena, &error_texts, 1)};
}

static void start_launch(Reading *reading, uint64_t offset) {
    reading->launch = (Launch){.best.kind = CAUSE_UNKNOWN, .traceback = NO_OFFSET, .traceback_before_it = NO_OFFSET};
    reading->launch_offset = offset;
}

static Sign sign_of(const Launch *launch) {
    if (launch->traceback != NO_OFFSET && CAUSE_EXCEPTION < launch->best.kind)
        return (Sign){.kind = CAUSE_EXCEPTION, .offset = launch->traceback};
    return launch->best;
}

static void take_launch(Reading *reading, const Line *line) {
    if (reading->scope.failure_offset >= reading->launch_offset && reading->scope.failure_offset < line->offset)
        reading->found->failed = sign_of(&reading->launch);
    reading->found->is_parted |= reading->launched;
    reading->launched = true;
    start_launch(reading, line->offset);
}

static bool is_torchruns_own_signal(const Launch *launch, const char *text) {
    return (launch->sent_sigterm && str_equal(text, "SIGTERM")) || (launch->sent_sigkill && str_equal(text, "SIGKILL"));
}

static void take_evidence(Launch *launch, CauseKind kind, const Line *line) {
    /* A traceback shows the statement that raises, and then the exception with its message. */
    if (strstr(line->text, "  raise ") || is_torchruns_own_signal(launch, line->keyword->text))
        return;
    if (kind == CAUSE_EXCEPTION) {
        launch->traceback_before_it = launch->traceback;
        launch->traceback = line->offset;
        return;
    }
    /* These end a traceback that only tells of another process's death. */
    if (kind == CAUSE_LAUNCHER_FAILED || (kind == CAUSE_PEER_LOST && strstr(line->text, "Error: "))) {
        launch->traceback = launch->traceback_before_it;
        launch->traceback_before_it = NO_OFFSET;
    }
    if (kind < launch->best.kind) {
        launch->best.kind = kind;
        launch->best.offset = line->offset;
        quote_line(&launch->best.quote, line->text, line->keyword->text);
    }
}

static void take_error_text(Reading *reading, const Line *line) {
    const Keyword *error = keywords_first_listed(reading->search->errors, line->text, line->text + line->length);
    if (!error)
        return;
    reading->found->error_text = error->text;
    reading->found->error_offset = reading->scope.failure_offset = line->offset;
}

static bool take_line(void *data, const Line *line) {
    Reading *reading = data;
    const size_t group = line->keyword->group;
    if (line->offset < reading->scope.run_offset)
        return true;
    if (reading->scope.wants_error_text && !reading->found->error_text)
        take_error_text(reading, line);
    if (group == GROUP_LAUNCH)
        take_launch(reading, line);
    else if (group >= GROUP_FIRST_CAUSE && group < GROUP_ERROR_TEXTS)
        take_evidence(&reading->launch, (CauseKind)(group - GROUP_FIRST_CAUSE), line);
    reading->launch.sent_sigterm |= group == GROUP_SENDS_SIGTERM;
    reading->launch.sent_sigkill |= group == GROUP_SENDS_SIGKILL;
    return true;
}

void cause_search_log(const CauseSearch *search, LogFile *file, SearchScope scope, LogSigns *found) {
    Reading reading = {.search = search, .scope = scope, .found = found};
    *found = (LogSigns){.is_parted = scope.run_offset > 0, .failed.kind = CAUSE_UNKNOWN};
    start_launch(&reading, 0);
    if (!file->fault)
        log_scan(file, search->all, take_line, &reading);
    found->last = sign_of(&reading.launch);
}
