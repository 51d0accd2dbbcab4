#include <math.h>

#include "commands/diagnose/failure.h"
#include "commands/diagnose/output.h"

static void put_metrics(JsonWriter *json, const DiagnosedRun *run) {
    json_open(json, "metrics", '{');
    for (size_t i = 0; run->metrics && i < run->metrics->count; i++)
        if (!isnan(run->measured.metrics[i]))
            json_put_number(json, run->metrics->metrics[i].name, run->measured.metrics[i]);
    json_close(json, '}');
}

static void put_run(JsonWriter *json, const DiagnosedRun *run) {
    json_open(json, NULL, '{');
    json_put_string(json, "path", run->path);
    json_put_string(json, "trainer", run->trainer ? run->trainer->name : NULL);
    json_put_bool(json, "finished", run->outcome != OUTCOME_FAILED);
    json_put_bool(json, "end_unknown", run->outcome == OUTCOME_UNKNOWN);
    put_metrics(json, run);
    failure_put_json(json, &run->measured.failure);
    json_put_integer(json, "logs", (int64_t)run->logs);
    json_put_number(json, "last_step", run->measured.last_step == NO_STEP ? NAN : (double)run->measured.last_step);
    json_put_count(json, "gpus", (int64_t)run->measured.settings[SETTING_GPUS]);
    json_put_count(json, "global_batch_size", (int64_t)run->measured.settings[SETTING_GLOBAL_BATCH]);
    json_open(json, "notes", '[');
    for (size_t i = 0; i < run->measured.note_count; i++)
        json_put_string(json, NULL, run->measured.notes[i]);
    json_close_all(json, "]}");
}

void diagnosis_write_json(const Diagnosis *diagnosis, Text *out) {
    JsonWriter json = json_open_output(out);
    json_open(&json, "runs", '[');
    for (size_t i = 0; i < diagnosis->count; i++)
        put_run(&json, &diagnosis->runs[i]);
    json_close(&json, ']');
    json_open(&json, "unread", '[');
    for (size_t i = 0; i < diagnosis->unread_count; i++) {
        json_open_inline(&json, NULL, '{');
        json_put_string(&json, "path", diagnosis->unread[i].path);
        json_put_string(&json, "reason", diagnosis->unread[i].reason);
        json_close(&json, '}');
    }
    json_close_all(&json, "]}");
}
