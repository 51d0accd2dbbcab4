/* Which files the operands of `validate` stand for, and the order in which they are loaded and compared. */
#ifndef CVSCONF_LOAD_OPERANDS_H
#define CVSCONF_LOAD_OPERANDS_H

#include "load/load.h"

typedef struct Visitor {
    /* `arena` owns the config, and is cleared after the call. */
    void (*visit)(struct Visitor *visitor, Arena *arena, const Load *load, const Config *config);
    /* A file that is not checked as a config; `kind` is a constant. One that has findings is visited as well. */
    void (*skip)(struct Visitor *visitor, const char *path, const char *kind);
    void (*fail)(struct Visitor *visitor, const char *path, const char *message);
    /* Optional: changes a config in memory as soon as it is loaded, and returns the one to compare and to visit. */
    const Config *(*amend)(struct Visitor *visitor, Arena *arena, const Load *load, const Config *config);
    /* Optional; with it, several configs are also checked against each other, and so all are loaded before the first
     * visit. It gives a small copy in `arena` of what `visit` needs, or NULL to have the config loaded again. The
     * visit of such a copy has no `load`. Several threads may call it at once, each with a `state` of its own, which is
     * NULL at first. A visitor that has it must postpone the search for secrets. */
    const Config *(*keep)(const struct Visitor *visitor, void **state, Arena *arena, const Config *config);
} Visitor;

/* Loads each config among `paths`, or below those that are folders. */
void visit_configs(Arena *arena, Options *options, const char *const *paths, size_t count, Visitor *visitor);

#endif
