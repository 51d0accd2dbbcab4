/* Ranks on a mesh of named axes, and the groups that they form along one of them. */
#ifndef CVSCONF_TRAINING_MODEL_MESH_H
#define CVSCONF_TRAINING_MODEL_MESH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

typedef struct {
    const char *name;
    int64_t size;
} Axis;

/* Positions run row-major over the axes: the last moves fastest. */
typedef struct {
    const Axis *axes;
    size_t axis_count;
    int64_t gpus_per_node;
    const uint32_t *rank_at;     /* by position; NULL where each rank is at its own */
    const uint32_t *position_of; /* by rank: the inverse of rank_at */
} Mesh;

/* A domain is the ranks that share every coordinate but that of `axis`. */
typedef struct {
    Mesh mesh;
    const Axis *axis;
    int64_t world;
    int64_t stride; /* the positions between neighbours in a domain */
    int64_t count;
} Domains;

/* The product of the sizes must be within LIMIT_RANKS. */
Domains domains_along(Mesh mesh, size_t axis);

int64_t domain_member(const Domains *domains, int64_t domain, int64_t place);
int64_t domain_of(const Domains *domains, int64_t rank);
int64_t place_in_domain(const Domains *domains, int64_t rank);
int64_t root_of(const Domains *domains, int64_t rank);

/* How many domains have ranks on more than one node. */
int64_t domains_crossing_nodes(const Domains *domains);

/* Adds a domain's ranks, cut short if they are many. */
void domain_describe(const Domains *domains, int64_t domain, Text *out);

#endif
