#include "diag/diag.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/str.h"

static Finding *finding_for(Diag *diag, Rule rule, cvsconf_severity severity, Place place) {
    const char *key = arena_format(diag->arena, "%d %d %u%s", rule, place.source->role, place.start, place.pointer);
    void **slot = map_slot(diag->arena, &diag->reported, key);
    Finding *earlier = *slot;
    if (earlier)
        return severity > earlier->severity ? earlier : &diag->repeat;
    Finding *finding = *slot = arena_alloc(diag->arena, sizeof *finding);
    ARENA_PUSH(diag->arena, diag->findings, diag->count, finding);
    return finding;
}

static PRINTF_LIKE(6, 0) Finding *fill(Diag *diag, Finding *finding, Rule rule, cvsconf_severity severity, Place place,
                                       const char *format, va_list arguments) {
    *finding = (Finding){.rule = rule,
                         .severity = severity,
                         .place = place,
                         .note = "",
                         .help = "",
                         .at_launch = diag->at_launch,
                         .order = diag->count,
                         .arena = diag->arena};
    finding->message = finding == &diag->repeat ? "" : arena_vformat(diag->arena, format, arguments);
    return finding;
}

Finding *diag_report(Diag *diag, Rule rule, cvsconf_severity severity, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = fill(diag, finding_for(diag, rule, severity, place), rule, severity, place, format, arguments);
    va_end(arguments);
    return finding;
}

/* An ignored rule must not hide one that is not. */
Finding *diag_report_first(Diag *diag, Finding **first, Rule rule, cvsconf_severity severity, Place place,
                           const char *format, ...) {
    Finding *earlier = *first && !diag_hides(diag, *first) ? *first : NULL;
    const bool yields = diag->ignored[rule] || (earlier && earlier->severity >= severity);
    Finding *finding = yields ? &diag->repeat : finding_for(diag, rule, severity, place);
    if (finding != &diag->repeat) {
        if (earlier)
            earlier->superseded = true;
        *first = finding;
    }
    va_list arguments;
    va_start(arguments, format);
    fill(diag, finding, rule, severity, place, format, arguments);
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

void diag_withhold_edits(Diag *diag, const char *pointer) {
    for (size_t i = 0; i < diag->count; i++) {
        if (str_equal(diag->findings[i]->place.pointer, pointer))
            diag->findings[i]->edits = NULL;
    }
}

bool diag_wants_advice(const Diag *diag) {
    return diag->count <= LIMIT_PRINTED_FINDINGS;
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

static void keep(Diag *diag, Finding *finding) {
    source_index(diag->arena, finding->place.source);
    finding->from = source_position(finding->place.source, finding->place.start);
    finding->to = source_position(finding->place.source, finding->place.end);
    diag->errors += finding->severity == CVSCONF_ERROR;
    diag->warnings += finding->severity == CVSCONF_WARNING;
    diag->format_errors += finding->severity == CVSCONF_ERROR && !finding->at_launch;
    diag->fixable += finding->edits != NULL;
    diag->findings[diag->count++] = finding;
}

void diag_finish(Diag *diag) {
    const size_t reported = diag->count;
    diag->count = 0;
    for (size_t i = 0; i < reported; i++) {
        Finding *finding = diag->findings[i];
        if (!finding->superseded && !diag_hides(diag, finding))
            keep(diag, finding);
    }
    size_t sorted = 1;
    while (sorted < diag->count && in_file_order(&diag->findings[sorted - 1], &diag->findings[sorted]) <= 0)
        sorted++;
    if (sorted < diag->count)
        qsort(diag->findings, diag->count, sizeof(Finding *), in_file_order);
}
