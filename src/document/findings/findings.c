#include "document/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/secrets.h"

/* Reporting */

/* The findings of one rule and severity in one file. Once the store is full, each such kind still has a quota of its
 * own, so that a flood of warnings or of silenced findings cannot hide an error. */
typedef struct {
    const Rule *rule;
    cvsconf_severity severity;
    SourceRole role;
    bool at_launch;
    size_t stored;
    Finding *last;   /* that was stored */
    Finding dropped; /* what diag_report() returns once the quota is used up; until then its rule is NULL */
} Quota;

typedef struct Reported {
    Finding **findings;
    size_t count;
    Map by_rule_and_place;
    Map unfixable;  /* by pointer */
    Map kept_keys;  /* that no fix may rename, by offset_key() */
    Finding repeat; /* what diag_report() returns for a repeat */
    size_t source_sizes[SOURCE_ROLES];
    Quota **quotas;
    size_t quota_count;
} Reported;

static Reported *reported_of(Diag *diag) {
    if (!diag->reported)
        diag->reported = arena_alloc(diag->arena, sizeof *diag->reported);
    return diag->reported;
}

static const char *offset_key(Arena *arena, const Source *source, uint32_t offset) {
    return arena_format(arena, "%d %u", source->role, offset);
}

/* A file can have a fault in every other byte, and a finding takes hundreds of bytes. The store grows with the files,
 * so only a file that is dense with faults fills it, and --fix finishes such a file in a bounded number of rounds. */
static bool is_full(Reported *reported, const Source *source) {
    enum { MIN_STORED = 2 * LIMIT_PRINTED_FINDINGS, BYTES_PER_STORED = 64 };
    reported->source_sizes[source->role] = source->text.size;
    size_t size = 0;
    for (size_t role = 0; role < SOURCE_ROLES; role++)
        size += reported->source_sizes[role];
    return reported->count >= MIN_STORED + size / BYTES_PER_STORED;
}

static Quota *quota_for(Diag *diag, const Rule *rule, cvsconf_severity severity, SourceRole role) {
    Reported *reported = diag->reported;
    for (size_t i = 0; i < reported->quota_count; i++) {
        Quota *quota = reported->quotas[i];
        if (quota->rule == rule && quota->severity == severity && quota->role == role &&
            quota->at_launch == diag->at_launch)
            return quota;
    }
    Quota *quota = arena_alloc(diag->arena, sizeof *quota);
    *quota = (Quota){.rule = rule, .severity = severity, .role = role, .at_launch = diag->at_launch};
    ARENA_PUSH(diag->arena, reported->quotas, reported->quota_count, quota);
    return quota;
}

/* The flags that decide a verdict must not get lost with a dropped finding, so a stored one of its kind takes them. */
static void keep_flags(Quota *quota) {
    quota->last->refused |= quota->dropped.refused;
    quota->last->makes_unusable |= quota->dropped.makes_unusable;
    quota->last->assumed |= quota->dropped.assumed;
}

/* The finding for diag_report() to fill: a new one, a less severe one of that rule and place, or an unstored one. */
static Finding *finding_for(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place, bool *stored) {
    Reported *reported = reported_of(diag);
    char *key = arena_format(diag->arena, "%s %d %u%s", rule->name, place.source->role, place.start, place.pointer);
    Finding *earlier = map_get(&reported->by_rule_and_place, key);
    if (earlier) {
        arena_shrink(diag->arena, key, strlen(key) + 1, 0);
        *stored = severity > earlier->severity;
        return *stored ? earlier : &reported->repeat;
    }
    Quota *quota = is_full(reported, place.source) ? quota_for(diag, rule, severity, place.source->role) : NULL;
    *stored = !quota || quota->stored < LIMIT_PRINTED_FINDINGS;
    if (!*stored) {
        arena_shrink(diag->arena, key, strlen(key) + 1, 0);
        keep_flags(quota);
        diag->dropped++;
        return &quota->dropped;
    }
    Finding *finding = arena_alloc(diag->arena, sizeof *finding);
    *map_slot(diag->arena, &reported->by_rule_and_place, key) = finding;
    finding->order = reported->count;
    ARENA_PUSH(diag->arena, reported->findings, reported->count, finding);
    if (quota) {
        quota->stored++;
        quota->last = finding;
    }
    return finding;
}

Finding *diag_report(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place, const char *format, ...) {
    bool stored;
    Finding *finding = finding_for(diag, rule, severity, place, &stored);
    *finding = (Finding){.rule = rule,
                         .severity = severity,
                         .place = place,
                         .note = "",
                         .help = "",
                         .at_launch = diag->at_launch,
                         .unstored = !stored,
                         .job = diag->job,
                         .order = finding->order,
                         .arena = diag->arena};
    va_list arguments;
    va_start(arguments, format);
    finding->message = finding->unstored ? "" : arena_vformat(diag->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_help(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->help = finding->unstored ? "" : arena_vformat(finding->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_note(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->note = finding->unstored ? "" : arena_vformat(finding->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_refused(Finding *finding, bool refused) {
    finding->refused = refused;
    return finding;
}

Finding *finding_edit(Finding *finding, Place place, const char *text) {
    if (place.source->never_fixed || finding->unstored)
        return finding;
    Edit *edit = arena_alloc(finding->arena, sizeof *edit);
    *edit = (Edit){place.source, place.start, place.end, text, finding->edits};
    finding->edits = edit;
    source_index(finding->arena, place.source);
    return finding;
}

Finding *finding_suggest(Finding *finding, const char *name, const char *otherwise) {
    if (name && !finding->unstored)
        return finding_help(finding, "did you mean %s?", quoted(finding->arena, name));
    return finding_help(finding, "%s", otherwise);
}

Finding *finding_makes_unusable(Finding *finding) {
    finding->makes_unusable = true;
    return finding;
}

Finding *finding_about(Finding *finding, const void *subject, bool exclusive) {
    finding->subject = subject;
    finding->exclusive = exclusive;
    return finding;
}

Finding *finding_explained_by(Finding *finding, const void *cause) {
    if (cause && !finding->unstored)
        ARENA_PUSH(finding->arena, finding->causes, finding->cause_count, cause);
    return finding;
}

Finding *finding_assumed(Finding *finding) {
    finding->assumed = true;
    return finding;
}

void diag_forbid_fixes(Diag *diag, const char *pointer) {
    *map_slot(diag->arena, &reported_of(diag)->unfixable, pointer) = diag;
}

void diag_forbid_rename(Diag *diag, Place place) {
    *map_slot(diag->arena, &reported_of(diag)->kept_keys, offset_key(diag->arena, place.source, place.start)) = diag;
}

bool diag_wants_advice(const Diag *diag) {
    return !diag->reported || diag->reported->count <= LIMIT_PRINTED_FINDINGS;
}

/* Choosing the findings to list */

typedef enum { UNDECIDED, DECIDING, LISTED, COVERED, SILENCED } ListState;

typedef struct {
    ListState *states;    /* by a finding's order */
    Finding **by_subject; /* the findings that have a subject, sorted by it */
    size_t subject_count;
    bool adds_notes; /* a covered finding's aside becomes the note of its cover */
} FindingFilter;

static int by_subject(const void *first, const void *second) {
    const Finding *a = *(Finding *const *)first;
    const Finding *b = *(Finding *const *)second;
    if (a->subject != b->subject)
        return (uintptr_t)a->subject < (uintptr_t)b->subject ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int in_file_order(const void *first, const void *second) {
    const Finding *a = *(Finding *const *)first;
    const Finding *b = *(Finding *const *)second;
    if (a->place.source->role != b->place.source->role)
        return a->place.source->role < b->place.source->role ? -1 : 1;
    if (a->place.start != b->place.start)
        return a->place.start < b->place.start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* Where the findings about `subject` start. */
static size_t first_about(const FindingFilter *filter, const void *subject) {
    size_t low = 0, high = filter->subject_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)filter->by_subject[middle]->subject < (uintptr_t)subject)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool outranks(const Finding *other, const Finding *finding) {
    return other->exclusive &&
           (other->severity != finding->severity ? other->severity > finding->severity : other->order < finding->order);
}

static bool explains(const Finding *other, const Finding *finding) {
    return other->severity == CVSCONF_ERROR || other->severity > finding->severity;
}

static ListState decide(FindingFilter *filter, const Finding *finding);

/* The listed finding about `subject` that takes the place of `finding`, or NULL. */
static Finding *find_cover(FindingFilter *filter, const Finding *finding, const void *subject,
                           bool (*covers)(const Finding *other, const Finding *finding)) {
    for (size_t i = first_about(filter, subject); i < filter->subject_count; i++) {
        Finding *other = filter->by_subject[i];
        if (other->subject != subject)
            break;
        if (covers(other, finding) && decide(filter, other) == LISTED)
            return other;
    }
    return NULL;
}

/* Whether a finding is listed, or covered by another. Only a listed finding covers one. */
static ListState decide(FindingFilter *filter, const Finding *finding) {
    ListState *state = &filter->states[finding->order];
    if (*state != UNDECIDED)
        return *state;
    *state = DECIDING;
    Finding *cover = finding->exclusive ? find_cover(filter, finding, finding->subject, outranks) : NULL;
    if (cover && cover->severity == CVSCONF_ERROR && finding->aside && filter->adds_notes)
        cover->note = finding->aside;
    for (size_t i = 0; !cover && i < finding->cause_count; i++)
        cover = find_cover(filter, finding, finding->causes[i], explains);
    return *state = cover ? COVERED : LISTED;
}

static bool is_silenced(const Finding *finding, RuleList silenced) {
    return !finding->refused && rule_list_has(silenced, finding->rule);
}

static FindingFilter start_filter(Arena *arena, const Reported *reported, RuleList silenced) {
    FindingFilter filter = {.states = arena_array(arena, reported->count, sizeof(ListState))};
    for (size_t i = 0; i < reported->count; i++) {
        Finding *finding = reported->findings[i];
        if (is_silenced(finding, silenced))
            filter.states[i] = SILENCED;
        else if (finding->subject)
            ARENA_PUSH(arena, filter.by_subject, filter.subject_count, finding);
    }
    if (filter.subject_count > 1)
        qsort(filter.by_subject, filter.subject_count, sizeof(Finding *), by_subject);
    return filter;
}

/* Silencing can uncover a finding, which must not in turn cover one that is listed when nothing is silenced. */
static void keep_listed(Arena *arena, const Reported *reported, FindingFilter *filter) {
    FindingFilter unsilenced = start_filter(arena, reported, (RuleList){0});
    for (size_t i = 0; i < reported->count; i++) {
        if (decide(&unsilenced, reported->findings[i]) == LISTED && filter->states[i] != SILENCED)
            filter->states[i] = LISTED;
    }
}

static void locate(Arena *arena, Finding *finding) {
    source_index(arena, finding->place.source);
    finding->from = source_position(finding->place.source, finding->place.start);
    finding->to = source_position(finding->place.source, finding->place.end);
}

/* The first run of masked bytes between `start` and `end`; empty if there is none. */
static Place first_secret(const Source *source, uint32_t start, uint32_t end) {
    const char *shown = source->shown.bytes, *text = source->text.bytes;
    Place part = {.start = shown == text ? end : start};
    while (part.start < end && shown[part.start] == text[part.start])
        part.start++;
    part.end = part.start;
    while (part.end < end && shown[part.end] == '*')
        part.end++;
    return part;
}

static const char *text_at(Arena *arena, const Source *source, Place part) {
    return arena_copy(arena, source->text.bytes + part.start, part.end - part.start);
}

static void mask_source(Arena *arena, Source *source) {
    if (!source->shown.bytes)
        source->shown = secrets_masked(arena, source->text, IN_FILE);
}

/* An edit is printed, and asterisks in it would be written into the file. So it becomes edits of what lies around each
 * secret. Returns false if it does not keep the secrets as they are. */
static bool edit_around_secrets(Arena *arena, Edit *edit) {
    mask_source(arena, (Source *)edit->source);
    for (Place part = first_secret(edit->source, edit->start, edit->end); part.start < part.end;
         part = first_secret(edit->source, edit->start, edit->end)) {
        const char *kept = strstr(edit->text, text_at(arena, edit->source, part));
        if (!kept)
            return strlen(edit->text) <= 1;
        Edit *rest = arena_alloc(arena, sizeof *rest);
        *rest = (Edit){edit->source, part.end, edit->end, kept + (part.end - part.start), edit->next};
        *edit = (Edit){edit->source, edit->start, part.start,
                       arena_copy(arena, edit->text, (size_t)(kept - edit->text)), rest};
        edit = rest;
    }
    return secrets_masked_string(arena, edit->text, IN_MESSAGE) == edit->text;
}

/* The public functions and the formats for programs give a finding's texts as they are, so they are masked here. */
static void mask_secrets(Arena *arena, Finding *finding) {
    enum { MAX_SECRETS_IN_A_PLACE = 16 }; /* more than fit in what a message quotes */
    Source *source = finding->place.source;
    mask_source(arena, source);
    for (Edit *edit = finding->edits; edit && finding->edits; edit = edit->next)
        finding->edits = edit_around_secrets(arena, edit) ? finding->edits : NULL;
    const Place secret = first_secret(source, finding->place.start, finding->place.end);
    /* A fault of syntax quotes the text where it starts. */
    if (!finding->place.pointer[0] && secret.start == finding->place.start && secret.end > secret.start) {
        finding->message = arena_format(arena, "%s, in or after a secret", finding->rule->summary);
        finding->note = "";
        finding->help = "write the secret in double quotes, with a backslash before each \" and \\ in it";
    }
    const char **const texts[] = {&finding->message, &finding->note, &finding->help, &finding->place.pointer};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Place part = secret;
        for (size_t count = 0; part.end > part.start && count < MAX_SECRETS_IN_A_PLACE; count++) {
            *texts[i] = secrets_masked_quotations(arena, *texts[i], text_at(arena, source, part));
            part = first_secret(source, part.end, finding->place.end);
        }
        *texts[i] = secrets_masked_string(arena, *texts[i], IN_MESSAGE);
    }
}

/* A fault of syntax has no pointer, and its fix renames nothing. */
static bool is_fix_forbidden(Arena *arena, const Reported *reported, const Finding *finding) {
    for (const Edit *edit = finding->edits; edit && finding->place.pointer[0]; edit = edit->next) {
        if (map_get(&reported->kept_keys, offset_key(arena, edit->source, edit->start)))
            return true;
    }
    return map_get(&reported->unfixable, finding->place.pointer);
}

static void add_listed(Findings *findings, Finding *finding) {
    findings->errors += finding->severity == CVSCONF_ERROR;
    findings->warnings += finding->severity == CVSCONF_WARNING;
    findings->format_errors += finding->severity == CVSCONF_ERROR && !finding->at_launch;
    findings->fixable += finding->edits != NULL;
    findings->items[findings->count++] = finding;
}

/* Returns whether a finding was dropped that would have been listed. */
static bool settle_quotas(const Reported *reported, RuleList silenced) {
    bool incomplete = false;
    for (size_t i = 0; i < reported->quota_count; i++) {
        Quota *quota = reported->quotas[i];
        keep_flags(quota);
        incomplete |= quota->dropped.rule && !is_silenced(quota->last, silenced);
    }
    return incomplete;
}

Findings findings_list(Diag *diag, RuleList silenced) {
    const Reported *reported = diag->reported;
    if (!reported)
        return (Findings){0};
    const bool incomplete = settle_quotas(reported, silenced);
    FindingFilter filter = start_filter(diag->arena, reported, silenced);
    filter.adds_notes = true;
    if (silenced.count > 0)
        keep_listed(diag->arena, reported, &filter);
    Findings findings = {.items = arena_array(diag->arena, reported->count, sizeof(Finding *)),
                         .all = arena_array(diag->arena, reported->count, sizeof(Finding *)),
                         .incomplete = incomplete};
    for (size_t i = 0; i < reported->count; i++) {
        if (decide(&filter, reported->findings[i]) != COVERED || reported->findings[i]->makes_unusable)
            findings.all[findings.all_count++] = reported->findings[i];
    }
    qsort(findings.all, findings.all_count, sizeof(Finding *), in_file_order);
    for (size_t i = 0; i < findings.all_count; i++) {
        Finding *finding = findings.all[i];
        locate(diag->arena, finding);
        if (is_fix_forbidden(diag->arena, reported, finding))
            finding->edits = NULL;
        mask_secrets(diag->arena, finding);
        if (filter.states[finding->order] == LISTED)
            add_listed(&findings, finding);
        else if (filter.states[finding->order] == SILENCED)
            findings.silenced_an_assumption |= finding->assumed;
    }
    return findings;
}
