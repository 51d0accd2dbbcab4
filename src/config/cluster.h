/* The cluster file: its keys, its user, its hosts, and the container that a config is laid over. */
#ifndef CVSCONF_CONFIG_CLUSTER_H
#define CVSCONF_CONFIG_CLUSTER_H

#include <stdbool.h>

#include "document/schema/field.h"

bool is_ip_address(const char *text);

/* Whether the text is a bare host name or IP address: no port, scheme or brackets. */
bool is_host_address(const char *text);

/* Whether connecting to the address leads to the machine itself, as it does for 0.0.0.0 too. */
bool is_loopback(const char *address);

extern const Field CLUSTER_ROOT;

typedef struct {
    size_t known, other; /* comments are neither */
} ClusterKeys;

/* Counts the keys at the root of what may be a cluster file. */
ClusterKeys count_cluster_keys(const JsonNode *root);

/* For a root without node_dict: whether no misspelt or illegible key may stand for it either. */
bool lacks_node_dict(const Diag *diag, const JsonNode *root);

extern const Rule RULE_CLUSTER_ADDRESS, RULE_CLUSTER_REMOVED_KEY;

struct Config;

typedef struct {
    const JsonNode *root;      /* NULL without a file that holds an object */
    const char *username;      /* NULL if it names none */
    const JsonNode *node_dict; /* as it is written, or NULL */
    const JsonNode *hosts;     /* in the order of their ranks; NULL unless they are valid, and the run is not managed */
    int64_t nodes;             /* the number of `hosts` */
    bool managed;          /* the run is a Slurm or SPUR job step, so the scheduler gives the nodes and their order */
    int64_t managed_nodes; /* as in Options */
    bool is_default;       /* it is the default_cluster_file of the options */
    JsonNode *container;
} Cluster;

/* The first member of node_dict whose key or vpc_ip is `name`, in any letter case; or NULL. */
const JsonNode *host_named(const JsonNode *hosts, const char *name);

/* Reads the cluster file. One that cannot be read fails the work. */
FileRead cluster_read(Arena *arena, const char *path);

/* Loads the cluster file that the options name, if any. */
void cluster_load(struct Config *config);

/* Checks and counts the hosts, once it is known that the config uses them. */
void cluster_read_hosts(struct Config *config);

/* Checks a file that was given as the config, and has turned out to be a cluster file. `container` describes the
 * block of that name. */
void cluster_check_alone(struct Config *config, const Field *container);

/* For a command that reports no findings: fails the work if `node_dict` has more hosts than a managed run has nodes. */
void cluster_require_hosts_within(Arena *arena, int64_t managed_nodes, const JsonNode *node_dict);

/* False for what seems to be a file of another kind. A managed run needs no key, so a wrong path would pass otherwise.
 */
bool looks_like_cluster_file(const JsonNode *root);

/* Reports each <changeme> in a cluster file. */
void cluster_find_changeme(Diag *diag, const JsonNode *root);

/* Adds to the config's container what only the cluster's has. */
void cluster_merge_container(struct Config *config);

extern const Rule RULE_CLUSTER_HOSTS, RULE_MANAGED_RUN;

#endif
