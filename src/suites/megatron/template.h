/* How `copy` changes a Megatron template. */
#ifndef CVSCONF_SUITES_MEGATRON_TEMPLATE_H
#define CVSCONF_SUITES_MEGATRON_TEMPLATE_H

#include "training/template.h"

extern const TemplateHooks MEGATRON_TEMPLATE_HOOKS;

/* Queues changes to the sweep and the threshold files. `new_keys` maps a cell's key to its new one; "" removes it. */
void megatron_rename_cells(Template *template, const Map *new_keys);

/* scale.c */
void megatron_adapt_to_nodes(Template *template, Config *config, int64_t nodes);

#endif
