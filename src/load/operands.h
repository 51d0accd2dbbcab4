/* Which files the operands of `validate` stand for. */
#ifndef CVSCONF_LOAD_OPERANDS_H
#define CVSCONF_LOAD_OPERANDS_H

#include "load/load.h"

typedef struct Visitor {
    /* `arena` owns the config, and is cleared after the call. */
    void (*visit)(struct Visitor *visitor, Arena *arena, const Load *load, const Config *config);
    void (*fail)(struct Visitor *visitor, const char *message);
} Visitor;

/* Loads each config among `paths`, or below those that are folders. */
void visit_configs(Arena *arena, Options *options, const char *const *paths, size_t count, Visitor *visitor);

#endif
