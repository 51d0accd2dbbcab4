/* The cluster file: its user, its hosts, and the container that a config is laid over. */
#ifndef CVSCONF_CONFIG_CLUSTER_H
#define CVSCONF_CONFIG_CLUSTER_H

#include "json/json.h"

struct Config;

typedef struct {
    const char *username;  /* NULL if it names none */
    const JsonNode *hosts; /* NULL unless they are valid */
    int64_t nodes;         /* 0 unless the hosts are valid */
    JsonNode *container;
} Cluster;

/* Reads the cluster file. One that cannot be read fails the work. */
FileRead cluster_read(Arena *arena, const char *path);

/* Loads the cluster file that the options name, if any. */
void cluster_load(struct Config *config);

/* Checks a file that was given as the config, and has turned out to be a cluster file. */
void cluster_check_alone(struct Config *config);

/* Adds to the config's container what only the cluster's has. */
void cluster_merge_container(struct Config *config);

extern const Rule RULE_CLUSTER_HOSTS;

#endif
