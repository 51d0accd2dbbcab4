/* The keys of a cluster file, and the addresses in it. */
#ifndef CVSCONF_CONFIG_CLUSTER_FIELDS_H
#define CVSCONF_CONFIG_CLUSTER_FIELDS_H

#include "document/schema/field.h"

extern const Field CLUSTER_ROOT;

typedef struct {
    size_t known, other; /* comments are neither */
} ClusterKeys;

/* Counts the keys at the root of what may be a cluster file. */
ClusterKeys count_cluster_keys(const JsonNode *root);

/* For a root without node_dict: whether no misspelt or illegible key may stand for it either. */
bool lacks_node_dict(const Diag *diag, const JsonNode *root);

/* Reports typos and removed keys. Unless the run is `managed`, it also reports the keys for SSH that neither the file
 * nor `config` has. That is a config's root, or NULL. */
void check_cluster_keys(Diag *diag, const JsonNode *root, const JsonNode *config, bool managed);

/* `hosts` must be valid. */
void check_cluster_addresses(Diag *diag, const JsonNode *hosts, const JsonNode *head);

extern const Rule RULE_CLUSTER_ADDRESS, RULE_CLUSTER_REMOVED_KEY;

#endif
