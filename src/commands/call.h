/* How a public function checks its arguments and runs its work. */
#ifndef CVSCONF_COMMANDS_CALL_H
#define CVSCONF_COMMANDS_CALL_H

#include "base/secrets.h"
#include "cvsconf/cvsconf.h"
#include "training/training.h"

struct cvsconf_context {
    Options options;
    struct OptionValue *values; /* the strings that `options` points to */
    char *error;                /* NULL if the last call did not fail, or its message found no memory */
    cvsconf_status status;
};

/* Runs `work` in a new arena under the C locale, and keeps its failure in the context. The arena is freed afterwards,
 * unless the work succeeds with `keep`: then the handle that it made owns the arena. */
cvsconf_status call_run(cvsconf_context *context, ArenaWork *work, void *data, bool keep);

/* The status of a call that lacks an argument which it needs before any work can start. */
cvsconf_status call_refuse_null(cvsconf_context *context);

/* A call that only writes to a sink. `run` says what `name`, `path` and `subject` are. */
typedef struct WriteCall {
    void (*run)(const struct WriteCall *call, Text *out);
    cvsconf_context *context;
    const cvsconf_sink *sink;
    cvsconf_format format;
    const char *name;
    const char *path;
    const void *subject;
} WriteCall;

cvsconf_status call_write(WriteCall call);

/* What the call writes as JSON, parsed. So a handle's tree cannot differ from the command's output. */
const JsonNode *output_as_tree(Arena *arena, WriteCall call);

/* Hands out a handle's tree. The first call builds it in the handle's `arena`, and stores it in `cached`. */
cvsconf_status call_tree(WriteCall call, Arena *arena, const JsonNode **cached, const cvsconf_value **tree);

/* Fails the work if a required argument is NULL. */
static inline void require_argument(Arena *arena, const void *argument, const char *name) {
    if (!argument)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must not be NULL", name);
}

/* The operands of a call. */
typedef struct {
    const char *const *items;
    size_t count;
} PathList;

/* Fails the work unless there is at least one, and none is NULL. */
void require_paths(Arena *arena, const char *const *paths, size_t count);

/* Fails the work unless `format` is text or JSON. */
void require_text_or_json(Arena *arena, cvsconf_format format);

#endif
