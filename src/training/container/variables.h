/* Checks of container.env, for a suite's own table of variables. */
#ifndef CVSCONF_TRAINING_CONTAINER_VARIABLES_H
#define CVSCONF_TRAINING_CONTAINER_VARIABLES_H

#include "training/training.h"

typedef struct {
    char name[32];
    void (*check)(const Config *config, const Value *variable, const char *text);
} VariableCheck;

/* Runs each row on its variable. One that is absent or empty has the library's default, and is not checked. */
void check_variables(const Config *config, const VariableCheck *rows, size_t count);

/* These check one variable, whose key is its name. They need no container, so any suite may call them. */
void run_variable_checks(const Config *config, const Value *variable, const VariableCheck *rows, size_t count);
void check_common_variable(const Config *config, const Value *variable);
void check_variable_spelling(const Config *config, const Value *variable);

/* The variable of container.env that has this name; NULL if it is not set. */
const Value *variable_named(const Config *config, const char *name);

/* Whether only the cluster file sets the variable. The container gets such a variable, but CVS's own code does not. */
bool is_from_cluster(const Value *variable);

/* Returns `variable`, which is one that chooses the network, or NULL if the job exports its own value instead. */
const Value *network_variable(const Config *config, const Value *variable);

/* The variable's text as a program gets it; NULL if it is unset, empty or cannot be known. */
const char *variable_text(const Config *config, const Value *variable);

/* Whether some variable seems to be a typo for `name`. The typo has its own finding. */
bool has_misspelt_variable(const Config *config, const char *name);

enum { MAX_PORT = 65535 };

/* Checks the port on which a job's processes meet. */
void check_port(const Config *config, const Value *variable, const char *text);

extern const Rule RULE_PORT_NUMBER, RULE_NCCL_TUNING, RULE_RDMA_OFF, RULE_SCRATCH_RECLAIM, RULE_ALLOCATOR_OPTION;

extern const Check CHECK_VARIABLES, CHECK_GPU_RUNTIME, CHECK_SERIAL_LAUNCH;

/* A suite whose trainer uses PyTorch lists one of these: the second if it uses coalesced reduce-scatters. */
extern const Check CHECK_TORCH_DEBUG, CHECK_TORCH_DEBUG_COALESCED;

#endif
