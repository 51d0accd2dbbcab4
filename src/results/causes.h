/* The causes of a failed run, and the texts that show each. docs/diagnose.md lists them for users. */
#ifndef CVSCONF_RESULTS_CAUSES_H
#define CVSCONF_RESULTS_CAUSES_H

/* The first that any node shows wins: the later ones are what the other nodes say when one dies. */
typedef enum {
    CAUSE_OUT_OF_MEMORY,
    CAUSE_GPU_FAULT,
    CAUSE_NOT_FINITE,
    CAUSE_MODEL_ACCESS,
    CAUSE_WRONG_IMAGE,
    CAUSE_PORT_IN_USE,
    CAUSE_SHARED_MEMORY,
    CAUSE_DISK_FULL,
    CAUSE_RDMA_SETUP,
    CAUSE_START_UP,
    CAUSE_KILLED,
    CAUSE_TIMEOUT,
    CAUSE_NETWORK,
    CAUSE_EXCEPTION,
    CAUSE_RANK_FAILED,
    CAUSE_FATAL_SIGNAL,
    CAUSE_PEER_LOST,
    CAUSE_LAUNCHER_FAILED,
    CAUSE_UNKNOWN,
    CAUSE_COUNT
} CauseKind;

typedef struct {
    const char *name; /* several rows may share one */
    const char *summary;
    const char *help;
    const char *const *texts; /* they end with NULL. One below 7 bytes would slow every search down */
} CauseRow;

extern const CauseRow CAUSES[CAUSE_COUNT];

#endif
