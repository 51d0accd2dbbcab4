#include "document/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "document/findings/reported.h"

static Reported *reported_of(Diag *diag) {
    if (!diag->reported)
        diag->reported = arena_alloc(diag->arena, sizeof *diag->reported);
    return diag->reported;
}

/* The store grows with the files, so that only one which is dense with faults fills it. */
static bool is_full(Reported *reported, const Source *source) {
    enum { FEWEST_STORED = 2 * LIMIT_PRINTED_FINDINGS, BYTES_PER_STORED = 64 };
    reported->source_sizes[source->role] = source->text.size;
    size_t size = 0;
    for (size_t role = 0; role < SOURCE_ROLES; role++)
        size += reported->source_sizes[role];
    return reported->count >= FEWEST_STORED + size / BYTES_PER_STORED;
}

/* NULL while there is room. */
static Tally *tally_if_full(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place) {
    Reported *reported = diag->reported;
    if (!reported->overflow && is_full(reported, place.source))
        reported->overflow = overflow_new(diag->arena);
    return reported->overflow ? overflow_tally(reported->overflow, diag, rule, severity, place) : NULL;
}

static Finding *finding_for(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place, bool *stored) {
    Reported *reported = reported_of(diag);
    Tally *tally = tally_if_full(diag, rule, severity, place);
    char *key = arena_format(diag->arena, "%s %d %u%s", rule->name, place.source->role, place.start, place.pointer);
    Finding *earlier = map_get(&reported->by_rule_and_place, key);
    *stored = earlier ? severity > earlier->severity : !tally || tally->stored < LIMIT_PRINTED_FINDINGS;
    if (earlier || !*stored)
        arena_shrink(diag->arena, key, strlen(key) + 1, 0);
    if (earlier)
        return *stored ? earlier : &reported->repeat;
    if (!*stored)
        return overflow_count(reported->overflow, tally, place);
    Finding *finding = arena_alloc(diag->arena, sizeof *finding);
    *map_slot(diag->arena, &reported->by_rule_and_place, key) = finding;
    finding->order = reported->count;
    ARENA_PUSH(diag->arena, reported->findings, reported->count, finding);
    if (tally) {
        tally->stored++;
        tally->last_stored = finding;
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
    if (place.source->never_fixed)
        return finding;
    finding->has_unstored_edit = finding->unstored;
    if (finding->unstored)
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

bool diag_is_repeat(const Diag *diag, const Finding *finding) {
    (void)diag;
    return finding->unstored;
}

Counter diag_counter(Diag *diag, uint32_t offset) {
    Overflow *overflow = diag->reported ? diag->reported->overflow : NULL;
    return overflow ? overflow_counter(overflow, offset) : (Counter){0};
}

bool diag_wants_advice(const Diag *diag) {
    return !diag->reported || diag->reported->count <= LIMIT_PRINTED_FINDINGS;
}

typedef enum { UNDECIDED, DECIDING, LISTED, COVERED, SILENCED } Fate;

typedef struct {
    Fate *fates;          /* by a finding's order */
    Finding **by_subject; /* those that have one */
    size_t subject_count;
    bool adds_notes;
} Listing;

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
static size_t first_about(const Listing *listing, const void *subject) {
    size_t low = 0, high = listing->subject_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)listing->by_subject[middle]->subject < (uintptr_t)subject)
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

static Fate decide(Listing *listing, const Finding *finding);

/* The listed finding about `subject` that takes the place of `finding`, or NULL. */
static Finding *find_cover(Listing *listing, const Finding *finding, const void *subject,
                           bool (*covers)(const Finding *other, const Finding *finding)) {
    for (size_t i = first_about(listing, subject); i < listing->subject_count; i++) {
        Finding *other = listing->by_subject[i];
        if (other->subject != subject)
            break;
        if (covers(other, finding) && decide(listing, other) == LISTED)
            return other;
    }
    return NULL;
}

/* Only a listed finding covers another. */
static Fate decide(Listing *listing, const Finding *finding) {
    Fate *fate = &listing->fates[finding->order];
    if (*fate != UNDECIDED)
        return *fate;
    *fate = DECIDING;
    Finding *cover = finding->exclusive ? find_cover(listing, finding, finding->subject, outranks) : NULL;
    if (cover && cover->severity == CVSCONF_ERROR && finding->aside && listing->adds_notes)
        cover->note = finding->aside;
    for (size_t i = 0; !cover && i < finding->cause_count; i++)
        cover = find_cover(listing, finding, finding->causes[i], explains);
    return *fate = cover ? COVERED : LISTED;
}

static Listing start_listing(Arena *arena, const Reported *reported, RuleList silenced) {
    Listing listing = {.fates = arena_array(arena, reported->count, sizeof(Fate))};
    for (size_t i = 0; i < reported->count; i++) {
        Finding *finding = reported->findings[i];
        if (!finding->refused && rule_list_has(silenced, finding->rule))
            listing.fates[i] = SILENCED;
        else if (finding->subject)
            ARENA_PUSH(arena, listing.by_subject, listing.subject_count, finding);
    }
    if (listing.subject_count > 1)
        qsort(listing.by_subject, listing.subject_count, sizeof(Finding *), by_subject);
    return listing;
}

/* Silencing can uncover a finding, which must not in turn cover one that is listed when nothing is silenced. */
static void keep_listed(Arena *arena, const Reported *reported, Listing *listing) {
    Listing unsilenced = start_listing(arena, reported, (RuleList){0});
    for (size_t i = 0; i < reported->count; i++) {
        if (decide(&unsilenced, reported->findings[i]) == LISTED && listing->fates[i] != SILENCED)
            listing->fates[i] = LISTED;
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

Findings findings_list(Diag *diag, RuleList silenced) {
    const Reported *reported = diag->reported;
    if (!reported)
        return (Findings){0};
    if (reported->overflow)
        overflow_settle(reported->overflow);
    Listing listing = start_listing(diag->arena, reported, silenced);
    listing.adds_notes = true;
    if (silenced.count > 0)
        keep_listed(diag->arena, reported, &listing);
    Findings findings = {.items = arena_array(diag->arena, reported->count, sizeof(Finding *)),
                         .all = arena_array(diag->arena, reported->count, sizeof(Finding *))};
    for (size_t i = 0; i < reported->count; i++) {
        if (decide(&listing, reported->findings[i]) != COVERED || reported->findings[i]->makes_unusable)
            findings.all[findings.all_count++] = reported->findings[i];
    }
    qsort(findings.all, findings.all_count, sizeof(Finding *), in_file_order);
    for (size_t i = 0; i < findings.all_count; i++) {
        Finding *finding = findings.all[i];
        locate(diag->arena, finding);
        if (is_fix_forbidden(diag->arena, reported, finding))
            finding->edits = NULL;
        mask_secrets(diag->arena, finding);
        if (listing.fates[finding->order] == LISTED)
            add_listed(&findings, finding);
        else if (listing.fates[finding->order] == SILENCED)
            findings.silenced_an_assumption |= finding->assumed;
    }
    if (reported->overflow)
        overflow_add_counts(reported->overflow, silenced, &findings);
    return findings;
}
