#include "diag/diag.h"
#include "base/limits.h"
#include "base/quote.h"
#include "diag/reported.h"

static Reported *reported_of(Diag *diag) {
    if (!diag->reported)
        diag->reported = arena_alloc(diag->arena, sizeof *diag->reported);
    return diag->reported;
}

static Finding *finding_for(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place) {
    Reported *reported = reported_of(diag);
    const char *key =
        arena_format(diag->arena, "%s %d %u%s", rule->name, place.source->role, place.start, place.pointer);
    void **slot = map_slot(diag->arena, &reported->by_rule_and_place, key);
    Finding *earlier = *slot;
    if (earlier)
        return severity > earlier->severity ? earlier : &reported->repeat;
    Finding *finding = *slot = arena_alloc(diag->arena, sizeof *finding);
    finding->order = reported->count;
    ARENA_PUSH(diag->arena, reported->findings, reported->count, finding);
    return finding;
}

Finding *diag_report(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place, const char *format, ...) {
    Finding *finding = finding_for(diag, rule, severity, place);
    *finding = (Finding){.rule = rule,
                         .severity = severity,
                         .place = place,
                         .note = "",
                         .help = "",
                         .at_launch = diag->at_launch,
                         .job = diag->job,
                         .order = finding->order,
                         .arena = diag->arena};
    va_list arguments;
    va_start(arguments, format);
    finding->message = diag_is_repeat(diag, finding) ? "" : arena_vformat(diag->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_help(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->help = arena_vformat(finding->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_note(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->note = arena_vformat(finding->arena, format, arguments);
    va_end(arguments);
    return finding;
}

Finding *finding_refused(Finding *finding, bool refused) {
    finding->refused = refused;
    return finding;
}

Finding *finding_edit(Finding *finding, Place place, const char *text) {
    Edit *edit = arena_alloc(finding->arena, sizeof *edit);
    *edit = (Edit){place.source, place.start, place.end, text, finding->edits};
    finding->edits = edit;
    source_index(finding->arena, place.source);
    return finding;
}

Finding *finding_suggest(Finding *finding, const char *name, const char *otherwise) {
    if (name)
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
    if (cause)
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
    return finding == &diag->reported->repeat;
}

bool diag_wants_advice(const Diag *diag) {
    return !diag->reported || diag->reported->count <= LIMIT_PRINTED_FINDINGS;
}
