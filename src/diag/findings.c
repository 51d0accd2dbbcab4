#include "diag/findings.h"
#include "base/passwords.h"
#include "diag/reported.h"
#include <stdlib.h>
#include <string.h>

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

static bool touches_password(const Source *source, size_t start, size_t end) {
    end = end > start ? end : start + 1;
    return source->shown.bytes && end <= source->text.size &&
           memcmp(source->shown.bytes + start, source->text.bytes + start, end - start) != 0;
}

/* A fault of syntax may quote the text, and a fix is printed in SARIF. */
static void keep_passwords_out(Arena *arena, Finding *finding) {
    Source *source = finding->place.source;
    if (!source->shown.bytes)
        source->shown = hide_passwords(arena, source->text);
    if (source->shown.bytes == source->text.bytes)
        return;
    for (Edit **link = &finding->edits; *link;) {
        if (strlen((*link)->text) > 1 && touches_password((*link)->source, (*link)->start, (*link)->end))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    if (!finding->place.pointer[0] && touches_password(source, finding->place.start, finding->place.end)) {
        finding->message = arena_format(arena, "%s, in or after a password", finding->rule->summary);
        finding->note = "";
        finding->help = "write the password in double quotes, with a backslash before each \" and \\ in it";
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
        keep_passwords_out(diag->arena, finding);
        if (is_fix_forbidden(diag->arena, reported, finding))
            finding->edits = NULL;
        if (listing.fates[finding->order] == LISTED)
            add_listed(&findings, finding);
        else if (listing.fates[finding->order] == SILENCED)
            findings.silenced_an_assumption |= finding->assumed;
    }
    if (reported->overflow)
        overflow_add_counts(reported->overflow, silenced, &findings);
    return findings;
}
