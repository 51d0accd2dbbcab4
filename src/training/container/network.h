/* The settings that choose and tune the network for RCCL and Gloo. */
#ifndef CVSCONF_TRAINING_CONTAINER_NETWORK_H
#define CVSCONF_TRAINING_CONTAINER_NETWORK_H

#include "training/training.h"

enum { MAX_GID_INDEX = 255 };

/* The parsed value of NCCL_SOCKET_IFNAME or NCCL_IB_HCA. */
typedef struct {
    bool excludes, exact;
    char **names; /* an HCA's may end in :port */
    size_t count;
} DeviceList;

DeviceList device_list(Arena *arena, const char *text);

/* Whether a name is one that a driver gives to an RDMA device, and never to a network interface. */
bool is_rdma_device_name(const char *name);

/* Whether CVS takes this nic_type for a Broadcom card. Each suite checks for itself when CVS sets such a card up. */
bool is_broadcom(const char *nic_type);

/* Checks that RCCL can read one variable, whose key is its name. It needs no container, so any suite may call it. */
void check_network_variable(const Config *config, const Value *variable);

extern const Check CHECK_NETWORK, CHECK_TRANSPORT;

/* A suite that reads MASTER_ADDR lists one of these. The second takes an empty value for localhost. */
extern const Check CHECK_MASTER, CHECK_MASTER_OR_LOCALHOST;

/* A suite lists the first if its nodes must meet at the cluster file's first host, the second if any host will do. */
extern const Check CHECK_MASTER_IS_FIRST_HOST, CHECK_MASTER_IS_ANY_HOST;

extern const Rule RULE_DEVICE_NAME, RULE_LOOPBACK, RULE_NCCL_DEBUG, RULE_RCCL_TUNING, RULE_GID_INDEX,
    RULE_BROADCOM_SETUP;

#endif
