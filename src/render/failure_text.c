#include "base/str.h"
#include "render/failure.h"

enum { LINE_WIDTH = 80 };

void write_wrapped(const char *label, const char *words, size_t indent, Text *out) {
    const size_t start = indent + strlen(label);
    for (bool first = true; *words; first = false) {
        size_t length = strcspn(words, " ");
        while (words[length]) {
            const size_t longer = length + 1 + strcspn(words + length + 1, " ");
            if (start + longer > LINE_WIDTH)
                break;
            length = longer;
        }
        text_repeat(out, ' ', first ? indent : start);
        text_add(out, first ? label : "");
        text_add_visible(out, words, length);
        text_add_char(out, '\n');
        words += length + strspn(words + length, " ");
    }
}

/* With "unknown", the reason says more than the cause. */
static bool cause_is_known(const Cause *cause) {
    return cause->name && !str_equal(cause->name, "unknown");
}

static const char *place_text(Arena *arena, const Cause *cause) {
    if (!cause->name || cause->node == NO_NODE)
        return "";
    if (cause->host)
        return arena_format(arena, " on node %lld (%s)", (long long)cause->node, cause->host);
    return arena_format(arena, " on node %lld", (long long)cause->node);
}

static const char *reason_summary(const Failure *failure) {
    static const char summaries[][32] = {
        [FAILURE_NO_LOG] = "there is no log",          [FAILURE_OTHER_JOB] = "the log is another job's",
        [FAILURE_ERROR_TEXT] = "a log holds an error", [FAILURE_NOT_FINITE] = "a figure is NaN or infinite",
        [FAILURE_ENDED_EARLY] = "the run ended early", [FAILURE_NOT_TRAINED] = "every step was skipped"};
    return summaries[failure->kind];
}

const char *failure_headline(Arena *arena, const Failure *failure) {
    const Cause *cause = &failure->cause;
    if (!cause_is_known(cause))
        return cause->of_smoke_test ? "the smoke test failed" : reason_summary(failure);
    return str_concat(arena, cause->of_smoke_test ? "the smoke test failed: " : "",
                      cause->summary ? cause->summary : cause->name, place_text(arena, cause));
}

/* A path stands alone on its line, so that it can be copied or clicked. */
static void write_place(const char *file, uint64_t line, size_t indent, Text *out) {
    if (!file)
        return;
    text_repeat(out, ' ', indent);
    if (line)
        text_line(out, "%s:%llu", file, (unsigned long long)line);
    else
        text_line(out, "%s", file);
}

static void write_evidence(const LogLine *evidence, size_t indent, Text *out) {
    if (!evidence->text)
        return;
    write_place(evidence->file, evidence->line, indent, out);
    write_wrapped("> ", evidence->text, indent, out);
}

static void write_reason(const Failure *failure, size_t indent, Text *out) {
    const LogLine *evidence = &failure->cause.evidence;
    const char *label = str_concat(out->arena, failure_reason(failure), ": ", "");
    const bool same_place = evidence->text && evidence->file && failure->file &&
                            str_equal(evidence->file, failure->file) &&
                            (!failure->line || failure->line == evidence->line);
    write_wrapped(label, failure->message ? failure->message : reason_summary(failure), indent, out);
    if (!same_place)
        write_place(failure->file, failure->line, indent, out);
}

void failure_write_text(const Failure *failure, size_t indent, Text *out) {
    const Cause *cause = &failure->cause;
    const bool known = cause_is_known(cause);
    const char *headline = failure_headline(out->arena, failure);
    write_wrapped("cause: ", known ? arena_format(out->arena, "%s [%s]", headline, cause->name) : headline, indent,
                  out);
    if (known || cause->of_smoke_test)
        write_evidence(&cause->evidence, indent + 2, out);
    if (!cause->of_smoke_test)
        write_reason(failure, indent + 2, out);
    if (!known && !cause->of_smoke_test)
        write_evidence(&cause->evidence, indent + 2, out);
    if (cause->help)
        write_wrapped("help: ", cause->help, indent, out);
}
