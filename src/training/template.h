/* A template on its way to the user's folder, and what a suite may do to it there. */
#ifndef CVSCONF_TRAINING_TEMPLATE_H
#define CVSCONF_TRAINING_TEMPLATE_H

#include "config/config.h"
#include "edit/splice.h"
#include "model/gpu.h"

typedef struct {
    const Gpu *gpu;
    Draft draft;
} ThresholdDraft;

typedef struct {
    Arena *arena;
    const char *name;
    Draft config;
    ThresholdDraft *thresholds; /* one for each GPU that it is copied for */
    size_t threshold_count;
    Text *changes; /* a line for each that the user did not spell out */
} Template;

/* A suite may leave out either, or have none. A hook queues its changes, and the caller makes them. */
typedef struct TemplateHooks {
    void (*adapt_to_gpu)(Template *template, const Gpu *gpu);
    /* Changes a template, loaded as `config`, to run on so many nodes, or fails the work. */
    void (*adapt_to_nodes)(Template *template, Config *config, int64_t nodes);
} TemplateHooks;

#endif
