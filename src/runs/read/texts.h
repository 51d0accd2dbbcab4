/* The texts that show why a run failed, each marked as a cause, an effect or harmless. docs/diagnose.md lists the
 * causes. */
#ifndef CVSCONF_RUNS_READ_TEXTS_H
#define CVSCONF_RUNS_READ_TEXTS_H

/* A line counts for the first of these that it has a text of. Among causes, and among effects, the first outranks. */
typedef enum {
    TEXT_SENDS_SIGKILL,
    TEXT_SENDS_SIGTERM,
    TEXT_SETTING,
    TEXT_HARMLESS,

    TEXT_LIBRARY_OUT_OF_MEMORY,
    TEXT_OUT_OF_MEMORY,
    TEXT_GPU_FAULT,
    TEXT_NOT_FINITE,
    TEXT_MODEL_ACCESS,
    TEXT_WRONG_IMAGE,
    TEXT_PORT_IN_USE,
    TEXT_SHARED_MEMORY,
    TEXT_DISK_FULL,
    TEXT_RDMA_SETUP,
    TEXT_RDMA_LIBRARY,
    TEXT_HOST_MEMORY,
    TEXT_NO_GPU,
    TEXT_GPU_DRIVER,
    TEXT_NCCL_SETTING,
    TEXT_LAST_SAVE,
    TEXT_CHECKPOINT,
    TEXT_DOWNLOAD,
    TEXT_DATASET_CACHE,
    TEXT_UNKNOWN_OPTION,
    TEXT_START_UP,
    TEXT_KILLED,
    TEXT_TIME_LIMIT,
    TEXT_TERMINATED,
    TEXT_FAILED_TRANSFER,
    TEXT_NETWORK,

    TEXT_WATCHDOG,
    TEXT_LOST_NODE,
    TEXT_TIMEOUT,
    TEXT_STUCK,
    TEXT_LOST_RENDEZVOUS,
    TEXT_LOST_PEER,
    TEXT_LAUNCHER_FAILED,

    TEXT_EXCEPTION,
    TEXT_HIP_FAILURE,
    TEXT_RANK_FAILED,
    TEXT_FATAL_SIGNAL,
    TEXT_TASK_FAILED,
    TEXT_KIND_COUNT
} TextKind;

/* An effect is what the other nodes say when one dies. It is reported only if no node shows a cause. */
typedef enum { ROLE_CAUSE, ROLE_EFFECT, ROLE_HARMLESS } TextRole;

enum {
    FATAL = 1 << 0,            /* after the last step it fails the run */
    FATAL_WITH_TORCH = 1 << 1, /* FATAL for the trainers that run on PyTorch */
    FATAL_ANYWHERE = 1 << 2,
    IS_TIME_OUT = 1 << 3,
    FOLLOWS_TIME_OUT = 1 << 4,      /* after a time-out in the same log, it is that time-out's effect */
    FOLLOWS_EXCEPTION = 1 << 5,     /* after an exception, it is that exception's effect */
    RAISED_AFTER_TIME_OUT = 1 << 6, /* as an exception, it may be the effect of a time-out */
    ONLY_WITHOUT_STEPS = 1 << 7,    /* it did not stop a run that has steps */
};

/* A text that counts only beside another in its line. */
typedef struct {
    const char *text, *with;
} TextPair;

/* A text below 7 bytes would slow every search down. */
typedef struct {
    TextRole role;
    unsigned flags;
    const char *name; /* of the cause; several rows may share one */
    const char *summary;
    const char *help;
    const char *const *texts; /* ending with NULL */
    TextPair pairs[4];
} TextRow;

extern const TextRow KNOWN_TEXTS[TEXT_KIND_COUNT];

/* What RCCL, the GPU's driver and torchrun print when a run is broken. They end with NULL. */
extern const char *const TORCH_ERROR_TEXTS[];

#endif
