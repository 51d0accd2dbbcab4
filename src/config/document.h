/* What holds for each of the three files: an object at the root, no key twice, and no <changeme>. */
#ifndef CVSCONF_CONFIG_DOCUMENT_H
#define CVSCONF_CONFIG_DOCUMENT_H

#include "document/schema/field.h"

#define CHANGEME "<changeme>"
#define ANGLE_USER "<user-id>"

/* Whether the text holds <changeme>, in any letter case. */
bool holds_changeme(const char *text);

/* Reports a string that holds <changeme>, and marks it faulty. `field` says what belongs there, and may be NULL. */
Finding *report_unfilled(Diag *diag, JsonNode *node, const Field *field, bool refused);

/* report_unfilled() for a string of a cluster file or a threshold file. */
Finding *report_changeme(Diag *diag, JsonNode *node, const Field *field);

/* Of a key that is written twice only the last stays in the tree, as in Python. */
void settle_repeated_keys(Diag *diag, JsonNode *node);

/* Parses a threshold or cluster file; NULL, with a finding, unless it is an object. */
JsonNode *document_parse(Diag *diag, Source *source);

extern const Rule RULE_REPEATED_KEY, RULE_UNFILLED_PLACEHOLDER;

#endif
