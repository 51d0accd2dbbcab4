/* Which files the operands of `validate` stand for. */
#ifndef CVSCONF_LOAD_OPERANDS_H
#define CVSCONF_LOAD_OPERANDS_H

#include "load/load.h"

typedef struct Visitor {
    /* `arena` owns the config, and is cleared after the call. */
    void (*visit)(struct Visitor *visitor, Arena *arena, const Load *load, const Config *config);
    /* A file that is not checked as a config; `kind` is a constant. One that has findings is visited as well. */
    void (*skip)(struct Visitor *visitor, const char *path, const char *kind);
    void (*fail)(struct Visitor *visitor, const char *path, const char *message);
} Visitor;

/* Loads each config among `paths`, or below those that are folders. */
void visit_configs(Arena *arena, Options *options, const char *const *paths, size_t count, Visitor *visitor);

#endif
