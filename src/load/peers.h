/* The configs that one call checks, and the findings that come from comparing them.
 *
 * Reports are streamed, so a finding must be known when its config is loaded. Of each config only a summary is kept,
 * and a later one is loaded ahead of its turn only while an answer depends on it: once at most. */
#ifndef CVSCONF_LOAD_PEERS_H
#define CVSCONF_LOAD_PEERS_H

#include "training/training.h"

typedef struct Peers Peers;

/* `cluster` is the cluster file, if it has been read. */
Peers *peers_new(Arena *arena, Options *options, FileRead cluster);

/* Names a file or folder that the call will come to. `path` is borrowed. */
void peers_add(Peers *peers, const char *path);

/* Whether any config of the call is distributed. */
bool peers_include_distributed(Peers *peers);

/* Compares a config that is being loaded with the others of its folder. */
void check_against_peers(Peers *peers, const Config *config);

extern const Rule RULE_NETWORK_OUTLIER;

#endif
