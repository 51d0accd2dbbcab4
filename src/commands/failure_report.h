/* A failed run and its cause, as `gate` and `diagnose` print them. */
#ifndef CVSCONF_COMMANDS_FAILURE_REPORT_H
#define CVSCONF_COMMANDS_FAILURE_REPORT_H

#include "document/json/writer.h"
#include "runs/judge/failure.h"

/* The cause and its place in a few words: "a GPU ran out of memory on node 1 (gpu-b)". */
const char *failure_headline(Arena *arena, const Failure *failure);

/* The headline, the line that shows the cause, why the run does not count, and the advice. */
void failure_write_text(const Failure *failure, size_t indent, Text *out);

/* The member "failure", which is null if the run did not fail. */
void failure_put_json(JsonWriter *json, const Failure *failure);

#endif
