/* Configs in a format that CVS has left behind. */
#ifndef CVSCONF_LOAD_OLDER_H
#define CVSCONF_LOAD_OLDER_H

#include "load/recognise.h"

/* Its `format` is NULL if the config is in none of them. */
Identity recognise_older(const JsonNode *root, const char *file_name);

bool older_is_distributed(const OlderFormat *format, const JsonNode *root);

/* Names the templates that are nearest to such a config. */
const char *older_template_advice(Arena *arena, const Identity *identity, const JsonNode *root);

/* Where its model has no template: that of the most similar model, in the same mode. Else NULL. */
const char *older_similar_template(Arena *arena, const Identity *identity, const JsonNode *root);

/* The one finding for such a config. */
void report_older_format(Config *config, const Identity *identity);

extern const Rule RULE_OLDER_FORMAT;

#endif
