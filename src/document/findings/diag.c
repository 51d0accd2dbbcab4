#include "document/findings/diag.h"
#include "base/limits.h"
#include "base/quote.h"
#include "document/findings/reported.h"
#include <string.h>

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
