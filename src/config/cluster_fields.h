/* The keys of a cluster file, and the addresses in it. */
#ifndef CVSCONF_CONFIG_CLUSTER_FIELDS_H
#define CVSCONF_CONFIG_CLUSTER_FIELDS_H

#include "schema/field.h"

extern const Field CLUSTER_ROOT;

/* Reports typos, and the required keys that neither the file nor `config` has. That is a config's root, or NULL. */
void check_cluster_keys(Diag *diag, const JsonNode *root, const JsonNode *config);

/* `hosts` must be valid. */
void check_cluster_addresses(Diag *diag, const JsonNode *hosts, const JsonNode *head);

extern const Rule RULE_CLUSTER_ADDRESS;

#endif
