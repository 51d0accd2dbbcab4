/* Writes a diagnosis as text or JSON. */
#include "commands/diagnose/output.h"

#include <math.h>

#include "base/str.h"
#include "commands/failure_report.h"

enum { INDENT = 2, NAME_WIDTH = 28 };

static void add_part(Text *parts, const char *part) {
    text_printf(parts, "%s%s", parts->size ? ", " : "", part);
}

static void write_outline(const DiagnosedRun *run, Text *out) {
    Arena *arena = out->arena;
    Text parts = text_new(arena);
    const long long gpus = (long long)run->measured.settings[SETTING_GPUS],
                    batch = (long long)run->measured.settings[SETTING_GLOBAL_BATCH];
    add_part(&parts, run->trainer ? run->trainer->title : "unknown trainer");
    if (run->logs > 1 && run->measured.folder)
        add_part(&parts, arena_format(arena, "%zu nodes' logs", run->logs));
    if (gpus)
        add_part(&parts, arena_format(arena, "%lld GPU%s", gpus, plural((size_t)gpus)));
    if (batch)
        add_part(&parts, arena_format(arena, "global batch %lld", batch));
    add_part(&parts, run->measured.last_step == NO_STEP
                         ? "no step"
                         : arena_format(arena, "last step %lld", (long long)run->measured.last_step));
    text_labelled(out, INDENT, "run: ", text_string(&parts));
}

static void write_figure(const char *name, const char *value, Text *out) {
    text_line(out, "%*s%-*s %s", 2 * INDENT, "", NAME_WIDTH, name, value);
}

static void write_loss(double first, double last, Text *out) {
    if (!isnan(first))
        write_figure(
            "loss", arena_format(out->arena, "from %.5g to %.5g%s", first, last, last > first ? ": it rose" : ""), out);
}

static void write_figures(const DiagnosedRun *run, Text *out) {
    for (size_t i = 0; run->metrics && i < run->metrics->count; i++) {
        const Metric *metric = &run->metrics->metrics[i];
        /* The line for the loss follows. */
        if (!isnan(run->measured.metrics[i]) && !str_equal(metric->name, METRIC_PREFIX "loss"))
            write_figure(metric->name + strlen(METRIC_PREFIX),
                         figure_text(out->arena, run->measured.metrics[i], metric->unit), out);
    }
    write_loss(run->first_loss, run->last_loss, out);
}

static void write_run(const DiagnosedRun *run, Text *out) {
    static const char words[OUTCOMES][12] = {"FAILED", "end unknown", "finished"};
    static const Style styles[OUTCOMES] = {RED, YELLOW, GREEN};
    text_say(out, styles[run->outcome], "%s", words[run->outcome]);
    text_add(out, ": ");
    text_say(out, BOLD, "%s", run->path);
    text_add_char(out, '\n');
    if (run->outcome == OUTCOME_FAILED)
        failure_write_text(&run->measured.failure, INDENT, out);
    write_outline(run, out);
    if (run->outcome != OUTCOME_FAILED)
        write_figures(run, out);
    for (size_t i = 0; i < run->measured.note_count; i++)
        text_labelled(out, INDENT, "note: ", run->measured.notes[i]);
}

static const char *cause_name(const DiagnosedRun *run) {
    const Failure *failure = &run->measured.failure;
    return failure->cause.is_known ? failure->cause.name : failure_reason(failure);
}

/* How many runs failed of each cause, in the order of their first runs. */
static void write_cause_counts(const Diagnosis *diagnosis, Text *out) {
    struct {
        const char *name;
        size_t runs;
    } *causes = arena_array(out->arena, diagnosis->count + 1, sizeof *causes);
    for (size_t i = 0; i < diagnosis->count; i++) {
        if (diagnosis->runs[i]->outcome != OUTCOME_FAILED)
            continue;
        const char *name = cause_name(diagnosis->runs[i]);
        size_t at = 0;
        while (causes[at].name && !str_equal(causes[at].name, name))
            at++;
        causes[at].name = name;
        causes[at].runs++;
    }
    for (size_t i = 0; causes[i].name; i++)
        text_line(out, "%5zu %s", causes[i].runs, causes[i].name);
}

static void write_summary(const Diagnosis *diagnosis, Text *out) {
    const size_t *runs = diagnosis->with_outcome;
    text_printf(out, "%zu of %zu runs finished", runs[OUTCOME_FINISHED], diagnosis->count);
    if (runs[OUTCOME_UNKNOWN])
        text_printf(out, "; the end of %zu is unknown", runs[OUTCOME_UNKNOWN]);
    if (runs[OUTCOME_FAILED])
        text_say(out, RED, "; %zu failed:", runs[OUTCOME_FAILED]);
    text_add_char(out, '\n');
    write_cause_counts(diagnosis, out);
}

/* Failed runs come last, where they stay on the screen. */
void diagnosis_write_text(const Diagnosis *diagnosis, Text *out) {
    for (int outcome = OUTCOME_FINISHED; outcome >= OUTCOME_FAILED; outcome--) {
        for (size_t i = 0; i < diagnosis->count; i++) {
            if ((int)diagnosis->runs[i]->outcome != outcome)
                continue;
            write_run(diagnosis->runs[i], out);
            text_add(out, diagnosis->count > 1 ? "\n" : "");
        }
    }
    if (diagnosis->count > 1)
        write_summary(diagnosis, out);
}

/* JSON. */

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
        put_run(&json, diagnosis->runs[i]);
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
