/* Writes why a run failed, as text or JSON. */
#include "commands/failure_report.h"

#include "base/str.h"

static const char *place_text(Arena *arena, const Cause *cause) {
    if (!cause->name || cause->node == NO_NODE)
        return "";
    if (cause->host)
        return arena_format(arena, " on node %lld (%s)", (long long)cause->node, cause->host);
    return arena_format(arena, " on node %lld", (long long)cause->node);
}

const char *failure_headline(Arena *arena, const Failure *failure) {
    const Cause *cause = &failure->cause;
    if (!cause->is_known)
        return cause->of_smoke_test ? "the smoke test failed" : failure_summary(failure);
    return str_concat(arena, cause->of_smoke_test ? "the smoke test failed: " : "",
                      cause->summary ? cause->summary : cause->name, place_text(arena, cause));
}

/* A path stands alone on its line, so that it can be copied or clicked. */
static void write_place(const char *file, uint64_t line, size_t indent, Text *out) {
    if (file)
        text_whole_line(out, indent, line ? arena_format(out->arena, "%s:%llu", file, (unsigned long long)line) : file);
}

static void write_evidence(const LogLine *evidence, size_t indent, Text *out) {
    if (!evidence->text)
        return;
    write_place(evidence->file, evidence->line, indent, out);
    text_labelled(out, indent, "> ", evidence->text);
}

/* Whether the evidence is in the failure's log, and at its line if it has one. */
static bool is_at_evidence(const Failure *failure) {
    const LogLine *evidence = &failure->cause.evidence;
    return evidence->text && evidence->file && failure->file && str_equal(evidence->file, failure->file) &&
           (!failure->line || failure->line == evidence->line);
}

static void write_reason(const Failure *failure, const char *label, size_t indent, Text *out) {
    text_labelled(out, indent, label,
                  arena_format(out->arena, "%s [%s]", failure->message ? failure->message : failure_summary(failure),
                               failure_reason(failure)));
}

/* The failure's reason follows the cause only if it adds something: an error text at the cause's line is that line
 * again. */
static void write_known_cause(const Failure *failure, size_t indent, Text *out) {
    const Cause *cause = &failure->cause;
    const char *headline = failure_headline(out->arena, failure);
    text_labelled(out, indent,
                  "cause: ", cause->is_known ? arena_format(out->arena, "%s [%s]", headline, cause->name) : headline);
    write_evidence(&cause->evidence, indent + 2, out);
    const bool repeats = is_at_evidence(failure) && failure->line && !strchr(failure->message, ';');
    if (cause->of_smoke_test || repeats)
        return;
    write_reason(failure, "also: ", indent, out);
    if (!is_at_evidence(failure))
        write_place(failure->file, failure->line, indent + 2, out);
}

/* Without a known cause, the evidence is merely the log's last line. That is quoted only for a run that stops without a
 * word. */
static void write_unknown_cause(const Failure *failure, size_t indent, Text *out) {
    const bool just_stops = !failure->line && (failure->kind == FAILURE_ENDED_EARLY || failure->kind == FAILURE_NO_LOG);
    const bool quotes = just_stops && failure->cause.evidence.text;
    write_reason(failure, "cause: ", indent, out);
    if (!quotes || !is_at_evidence(failure))
        write_place(failure->file, failure->line, indent + 2, out);
    if (!quotes)
        return;
    text_labelled(out, indent, "note: ", "the log ends with this line");
    write_evidence(&failure->cause.evidence, indent + 2, out);
}

void failure_write_text(const Failure *failure, size_t indent, Text *out) {
    const Cause *cause = &failure->cause;
    (cause->is_known || cause->of_smoke_test ? write_known_cause : write_unknown_cause)(failure, indent, out);
    if (cause->help)
        text_labelled(out, indent, "help: ", cause->help);
}

/* JSON. */

static void put_evidence(JsonWriter *json, const LogLine *evidence) {
    if (!evidence->text) {
        json_put_null(json, "evidence");
        return;
    }
    json_open(json, "evidence", '{');
    json_put_string(json, "file", evidence->file);
    json_put_count(json, "line", (int64_t)evidence->line);
    json_put_string(json, "text", evidence->text);
    json_close(json, '}');
}

static void put_context(JsonWriter *json, const Cause *cause) {
    json_open(json, "context", '[');
    for (size_t i = 0; i < cause->context_count; i++) {
        json_open_inline(json, NULL, '{');
        json_put_count(json, "line", (int64_t)cause->context[i].line);
        json_put_string(json, "text", cause->context[i].text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_cause(JsonWriter *json, const Cause *cause) {
    json_put_string(json, "cause", cause->name);
    json_put_string(json, "summary", cause->summary);
    if (cause->name && cause->node != NO_NODE)
        json_put_integer(json, "node", cause->node);
    else
        json_put_null(json, "node");
    json_put_string(json, "host", cause->host);
    json_put_string(json, "help", cause->help);
    json_put_bool(json, "in_smoke_test", cause->of_smoke_test);
    put_evidence(json, &cause->evidence);
    put_context(json, cause);
}

void failure_put_json(JsonWriter *json, const Failure *failure) {
    if (!has_failed(failure)) {
        json_put_null(json, "failure");
        return;
    }
    json_open(json, "failure", '{');
    json_put_string(json, "reason", failure_reason(failure));
    json_put_string(json, "file", failure->file);
    json_put_count(json, "line", (int64_t)failure->line);
    json_put_string(json, "message", failure->message);
    put_cause(json, &failure->cause);
    json_close(json, '}');
}
