#include "commands/diagnose/failure.h"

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
