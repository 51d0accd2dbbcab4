/* What the public functions share. */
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

struct cvsconf_config {
    Arena *arena;
    const Config *loaded;     /* to read a field from; work that may allocate takes config_of_handle() */
    const JsonNode *plans[2]; /* masked and revealed; each is made when first asked for */
};

/* Frees what cvsconf_set_option() has kept. */
void api_free_options(cvsconf_context *context);

/* Runs `work` in `arena` under the C locale, and keeps its failure in the context. */
cvsconf_status call_run_in(cvsconf_context *context, Arena *arena, ArenaWork *work, void *data);

/* The same in a new arena, which is freed afterwards; but if `keep`, the work's result owns it after a success. */
cvsconf_status call_run(cvsconf_context *context, ArenaWork *work, void *data, bool keep);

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

/* The status of a call that lacks an argument which it needs before any work can start. */
cvsconf_status call_refuse_null(cvsconf_context *context);

/* The config behind a handle, which is required. It is a shallow copy whose arena is `arena`: the load's own has no
 * arena_try() to fail to any more, and other threads may be reading it. */
const Config *config_of_handle(Arena *arena, const cvsconf_config *config);

/* The same, but it fails the work unless the config's runs can be judged. */
const Config *api_judgeable_config(Arena *arena, cvsconf_context *context, const cvsconf_config *handle,
                                   bool calibrating);

/* Fails the work unless `format` is text or JSON. */
void require_text_or_json(Arena *arena, cvsconf_format format);

/* The arguments of a call that only writes to a sink. */
typedef struct WriteCall {
    void (*run)(const struct WriteCall *command, Text *out);
    cvsconf_context *context;
    const cvsconf_sink *sink;
    cvsconf_format format;
    const char *name;
    const char *path;
    const void *subject;
} WriteCall;

cvsconf_status call_write(WriteCall command);

#endif
