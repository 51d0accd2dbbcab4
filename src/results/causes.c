#include "results/causes.h"

#include "config/recognition.h"

#include <stddef.h>

/* The comments name public reports that show a text. */
const CauseRow CAUSES[CAUSE_COUNT] = {
    [CAUSE_OUT_OF_MEMORY] = {"out-of-memory", "a GPU ran out of memory",
                             "lower the micro batch, recompute activations, or split the model over more GPUs",
                             STRINGS("OutOfMemoryError", "HIP out of memory", "CUDA out of memory",
                                     "RESOURCE_EXHAUSTED")},
    /* ROCm 4021 and 6023, vLLM 20007, whisper.cpp 3576 */
    [CAUSE_GPU_FAULT] = {"gpu-fault", "a GPU faulted or hung",
                         "read `dmesg -T` on that host, and run CVS's health suite on it",
                         STRINGS("Memory access fault by GPU", "GPU Hang", "HW Exception by GPU", "GPU Reset",
                                 "Uncorrectable error", "HSA_STATUS_ERROR_EXCEPTION",
                                 "HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION")},
    [CAUSE_NOT_FINITE] = {"not-finite", "the training gave a NaN or an infinite number",
                          "`cvsconf validate --strict` names the settings that are known to give NaN on this GPU; "
                          "if there is none, try BF16 and a lower learning rate",
                          STRINGS("found NaN in", "Unexpected result nan")},
    /* Transformers 31367, TRL 4282 */
    [CAUSE_MODEL_ACCESS] = {"model-access", "the model or its tokenizer could not be downloaded",
                            "check the Hugging Face token file, and that its account has access to that repository",
                            STRINGS("GatedRepoError", "401 Client Error", "403 Client Error",
                                    "You are trying to access a gated repo", "Cannot access gated repo")},
    [CAUSE_WRONG_IMAGE] = {"wrong-image", "the image has no code for this GPU",
                           "set container.image to one that was built for this GPU",
                           STRINGS("invalid device function", "hipErrorNoBinaryForGpu")},
    [CAUSE_PORT_IN_USE] = {"port-in-use", "a port that the job needs is taken",
                           "look for a left-over job on that host with `docker ps` and `ss -ltnp`, or choose another "
                           "port, such as MASTER_PORT",
                           STRINGS("EADDRINUSE", "Address already in use")},
    [CAUSE_SHARED_MEMORY] = {"shared-memory", "the container ran out of shared memory",
                             "set the container's `ipc` to \"host\"",
                             STRINGS("insufficient shared memory", "Error while creating shared memory segment")},
    [CAUSE_DISK_FULL] = {"disk-full", "a disk is full",
                         "see `df -h` and your quota on that host, for the folders of logs, caches and checkpoints",
                         STRINGS("No space left on device", "Disk quota exceeded")},
    /* NCCL 562 and 1129, nccl-tests 206 */
    [CAUSE_RDMA_SETUP] = {"rdma-setup", "an RDMA card could not be set up",
                          "try another NCCL_IB_GID_INDEX (see `show_gids`), give the container the card's own library "
                          "from the host, and check that `ulimit -l` is unlimited in it",
                          STRINGS("ibv_modify_qp failed", "does not support the kernel ABI", "ibv_create_qp failed",
                                  "ibv_reg_mr failed", "ibv_reg_mr_iova2 failed")},
    [CAUSE_START_UP] = {"start-up", "the trainer stopped at a check before its first step",
                        "change the setting that the quoted line names", STRINGS("AssertionError", "ValueError:")},
    /* ColossalAI 3514, PyTorch 150916 */
    [CAUSE_KILLED] = {"killed", "the run was killed from outside",
                      "check the scheduler's time limit, and `dmesg -T` on that host for a lack of host memory",
                      STRINGS("Received 15 death signal", "exitcode: -9", "exitcode: -15", "DUE TO TIME LIMIT",
                              "SIGTERM", "SIGKILL")},
    /* PyTorch 79388 and 107021, SGLang 3226, metaseq 52, Levanter 432 */
    [CAUSE_TIMEOUT] = {"timeout", "the ranks waited for each other in vain",
                       "check NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME, and that every node started and can reach "
                       "the master's address",
                       STRINGS("Watchdog caught collective operation timeout", "NCCL timeout", "DistStoreError",
                               "The client socket has timed out", "RendezvousConnectionError",
                               "Timed out initializing process group", "Gloo connectFullMesh failed",
                               "DEADLINE_EXCEEDED: Barrier timed out")},
    [CAUSE_NETWORK] = {"network", "the communication between GPUs failed",
                       "run CVS's ibperf and RCCL suites on these nodes; NCCL_DEBUG=INFO makes the log say more",
                       STRINGS("ncclRemoteError", "ncclSystemError", "ncclInternalError",
                               "NCCL error in:", "NCCL error:", "NCCL ERROR", "local work queue catastrophic error")},
    [CAUSE_EXCEPTION] = {"crashed", "the trainer raised an exception",
                         "read the traceback that ends at the quoted line",
                         STRINGS("Traceback (most recent call last)")},
    /* Megatron-LM 1880 */
    [CAUSE_RANK_FAILED] = {"crashed", "a rank ended without a traceback",
                           "read what that rank printed last; PYTHONFAULTHANDLER=1 makes a crash print a traceback",
                           STRINGS("failed (exitcode:")},
    [CAUSE_FATAL_SIGNAL] = {"crashed", "a process crashed", "read what it printed last, and `dmesg -T` on that host",
                            STRINGS("Fatal Python error:", "Segmentation fault", "SIGSEGV", "core dumped")},
    [CAUSE_PEER_LOST] = {"crashed", "a rank lost contact with another, which did not say why it ended",
                         "look for a node whose log is missing or ends first, and read `dmesg -T` there",
                         STRINGS("Connection closed by peer", "Connection reset by peer",
                                 "JAX distributed service detected fatal errors")},
    [CAUSE_LAUNCHER_FAILED] = {"crashed", "torchrun ended with an error", "read its report around the quoted line",
                               STRINGS("ChildFailedError", "SignalException")},
    [CAUSE_UNKNOWN] = {"unknown", "the logs name no cause that cvsconf knows",
                       "if the run is not still going, read the scheduler's record of it, and `dmesg -T` on its hosts",
                       NULL},
};
