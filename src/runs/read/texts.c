#include "runs/read/texts.h"

#include <stddef.h>

#include "base/str.h"

#define OUT_OF_MEMORY                                                                                                  \
    ROLE_CAUSE, FATAL, "out-of-memory", "a GPU ran out of memory",                                                     \
        "lower the micro batch, recompute activations, or split the model over more GPUs"
#define CHECKPOINT                                                                                                     \
    "checkpoint", "a checkpoint could not be saved or loaded",                                                         \
        "check that the checkpoint's folder has room, and that every node can write there"
#define KILLED                                                                                                         \
    "killed", "the run was killed from outside",                                                                       \
        "check the scheduler's time limit, and `dmesg -T` on that host for a lack of host memory"
#define TIMEOUT                                                                                                        \
    "timeout", "the ranks waited for each other in vain",                                                              \
        "check NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME, and that every node started and can reach the master's "     \
        "address"
#define RDMA_SETUP                                                                                                     \
    "rdma-setup", "an RDMA card could not be set up",                                                                  \
        "try another NCCL_IB_GID_INDEX (see `show_gids`), give the container the card's own library from the host, "   \
        "and check that `ulimit -l` is unlimited in it"
#define NETWORK                                                                                                        \
    "network", "the communication between GPUs failed",                                                                \
        "run CVS's ibperf and RCCL suites on these nodes; NCCL_DEBUG=INFO makes the log say more"
#define START_UP "start-up", "the trainer stopped at a check before its first step"

/* The comments name public reports that show a row's texts. */
const TextRow KNOWN_TEXTS[TEXT_KIND_COUNT] = {
    /* torchrun stops its other ranks when one has failed. */
    [TEXT_SENDS_SIGKILL] = {ROLE_HARMLESS, .texts = STRINGS("closing signal SIGKILL", "Unable to shutdown process")},
    [TEXT_SENDS_SIGTERM] = {ROLE_HARMLESS, .texts = STRINGS("closing signal SIGTERM", "via signal SIGTERM")},
    /* The trainers list their settings, and one of Megatron's has the value SIGTERM. */
    [TEXT_SETTING] = {ROLE_HARMLESS, .texts = STRINGS("exit_signal", "Config param ")},
    [TEXT_HARMLESS] = {ROLE_HARMLESS,
                       .texts =
                           STRINGS("Sent SIGKILL to 0/0 processes", "PythonFinalizationError",
                                   "corrupted comm object detected", "destroy_process_group() was not called",
                                   "Failed to check the \"should dump\" flag", "WatchJobStateAsync failed: CANCELLED"),
                       .pairs = {{"Call to bind failed", "ras/client_support.cc"}}},

    /* rocm-systems 3743 */
    [TEXT_LIBRARY_OUT_OF_MEMORY] = {OUT_OF_MEMORY,
                                    .texts = STRINGS("Cuda failure 'out of memory'", "HIP failure: 'out of memory'")},
    [TEXT_OUT_OF_MEMORY] = {OUT_OF_MEMORY,
                            .texts = STRINGS("OutOfMemoryError", "HIP out of memory", "CUDA out of memory",
                                             "RESOURCE_EXHAUSTED", "CUDA driver error: out of memory",
                                             "CUDA error: out of memory", "HIP error: out of memory")},
    /* ROCm 4021 and 6023, vLLM 20007, whisper.cpp 3576 */
    [TEXT_GPU_FAULT] = {ROLE_CAUSE, FATAL, "gpu-fault", "a GPU faulted or hung",
                        "read `dmesg -T` on that host, and run CVS's health suite on it",
                        .texts = STRINGS("Memory access fault by GPU", "GPU Hang", "HW Exception by GPU", "GPU Reset",
                                         "Uncorrectable error", "HSA_STATUS_ERROR_EXCEPTION",
                                         "HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION")},
    [TEXT_NOT_FINITE] = {ROLE_CAUSE, 0, "not-finite", "the training gave a NaN or an infinite number",
                         "`cvsconf validate --strict` names the settings that are known to give NaN on this GPU; "
                         "if there is none, try BF16 and a lower learning rate",
                         .texts = STRINGS("found NaN in", "Unexpected result nan")},
    /* Transformers 31367, TRL 4282 */
    [TEXT_MODEL_ACCESS] = {ROLE_CAUSE, 0, "model-access", "the model or its tokenizer could not be downloaded",
                           "check the Hugging Face token file, and that its account has access to that repository",
                           .texts = STRINGS("GatedRepoError", "401 Client Error", "403 Client Error",
                                            "You are trying to access a gated repo", "Cannot access gated repo")},
    [TEXT_WRONG_IMAGE] = {ROLE_CAUSE, 0, "wrong-image", "the image has no code for this GPU",
                          "set container.image to one that was built for this GPU",
                          .texts = STRINGS("invalid device function", "hipErrorNoBinaryForGpu",
                                           "no kernel image is available")},
    [TEXT_PORT_IN_USE] = {ROLE_CAUSE, 0, "port-in-use", "a port that the job needs is taken",
                          "look for a left-over job on that host with `docker ps` and `ss -ltnp`, or choose another "
                          "port, such as MASTER_PORT",
                          .texts = STRINGS("EADDRINUSE", "Address already in use")},
    [TEXT_SHARED_MEMORY] = {ROLE_CAUSE, 0, "shared-memory", "the container ran out of shared memory",
                            "set the container's `ipc` to \"host\"",
                            .texts =
                                STRINGS("insufficient shared memory", "Error while creating shared memory segment")},
    [TEXT_DISK_FULL] = {ROLE_CAUSE, FATAL, "disk-full", "a disk is full",
                        "see `df -h` and your quota on that host, for the folders of logs, caches and checkpoints",
                        .texts = STRINGS("No space left on device", "Disk quota exceeded")},
    /* NCCL 562, 1129 and 1191, nccl-tests 206 */
    [TEXT_RDMA_SETUP] = {ROLE_CAUSE, 0, RDMA_SETUP,
                         .texts = STRINGS("ibv_modify_qp failed", "ibv_create_qp failed", "ibv_create_cq failed",
                                          "ibv_reg_mr failed", "ibv_reg_mr_iova2 failed")},
    /* A warning: RCCL may go on without that card. */
    [TEXT_RDMA_LIBRARY] = {ROLE_CAUSE, ONLY_WITHOUT_STEPS, RDMA_SETUP,
                           .texts = STRINGS("does not support the kernel ABI")},
    /* Megatron-LM 1657 */
    [TEXT_HOST_MEMORY] = {ROLE_CAUSE, 0, "host-memory", "the host ran out of memory",
                          "it was the host's memory, not the GPU's: use fewer data loader workers, or ask the "
                          "scheduler for more memory",
                          .texts = STRINGS("is killed by signal: Killed", "oom_kill event", "oom-kill event")},
    [TEXT_NO_GPU] =
        {ROLE_CAUSE, 0, "no-gpu", "the trainer found no GPU",
         "give the container /dev/kfd and /dev/dri, and check with `amd-smi list` that the host has its GPUs",
         .texts =
             STRINGS("hipErrorNoDevice", "HIP_ERROR_NoDevice", "No visible GPU devices", "No HIP GPUs are available")},
    /* rccl-tests 120 */
    [TEXT_GPU_DRIVER] = {ROLE_CAUSE, 0, "gpu-driver", "the GPUs of a node could not share their memory",
                         "compare the host's GPU driver with the image's ROCm version; this is not the fabric",
                         .texts = STRINGS("hipIpcGetMemHandle failed", "HIP failure: 'invalid device pointer'")},
    [TEXT_NCCL_SETTING] = {ROLE_CAUSE, 0, "nccl-setting", "RCCL refused a setting",
                           "check the NCCL_* variables against the quoted line", .texts = STRINGS("ncclInvalidUsage")},
    /* MaxText saves after its loop, and may print its last step afterwards: train.py at e591f30c. */
    [TEXT_LAST_SAVE] = {ROLE_CAUSE, FATAL | FATAL_ANYWHERE, CHECKPOINT,
                        .texts = STRINGS("Training stopped: Checkpointing failed")},
    /* Megatron-LM 314, torchforge 568. A good save names its barrier too, so that needs a word of failure. */
    [TEXT_CHECKPOINT] = {ROLE_CAUSE, FATAL | RAISED_AFTER_TIME_OUT, CHECKPOINT,
                         .texts = STRINGS("CheckpointException", "Checkpointing failed",
                                          "Save Finalize thread (save_finalize) failed"),
                         .pairs = {{"unexpected pos", "inline_container.cc"},
                                   {"async_write_complete", "imed out"},
                                   {"async_write_complete", "DEADLINE_EXCEEDED"},
                                   {"async_write_complete", "failed"}}},
    /* TorchTitan 2239 */
    [TEXT_DOWNLOAD] = {ROLE_CAUSE, 0, "download", "a download from Hugging Face failed",
                       "download the model and the data once, to storage that all nodes share",
                       .texts = STRINGS("429 Client Error", "We couldn't connect to 'https://huggingface.co'")},
    /* Megatron-LM 1355 */
    [TEXT_DATASET_CACHE] = {ROLE_CAUSE, 0, "dataset-cache", "a node does not find the data set's index",
                            "put data_cache_dir on storage that all nodes share",
                            .pairs = {{"_index.npy", "FileNotFoundError"}, {"_idx.npy", "FileNotFoundError"}}},
    [TEXT_UNKNOWN_OPTION] = {ROLE_CAUSE, 0, START_UP, "remove the option that the quoted line names",
                             .texts = STRINGS("error: unrecognized arguments", "Unrecognized options")},
    [TEXT_START_UP] = {ROLE_CAUSE, FOLLOWS_TIME_OUT | ONLY_WITHOUT_STEPS, START_UP,
                       "change the setting that the quoted line names",
                       .texts = STRINGS("AssertionError", "ValueError:")},
    /* ColossalAI 3514, PyTorch 150916. The pair is a shell's "line 31: 4805 Killed". */
    [TEXT_KILLED] = {ROLE_CAUSE, 0, KILLED, .texts = STRINGS("exitcode: -9", "SIGKILL"),
                     .pairs = {{" Killed", ": line "}}},
    [TEXT_TIME_LIMIT] = {ROLE_CAUSE, FATAL_WITH_TORCH | FOLLOWS_TIME_OUT, KILLED,
                         .texts = STRINGS("DUE TO TIME LIMIT")},
    [TEXT_TERMINATED] = {ROLE_CAUSE, FOLLOWS_TIME_OUT | FOLLOWS_EXCEPTION, KILLED,
                         .texts = STRINGS("Received 15 death signal", "exitcode: -15", "SIGTERM")},
    /* NCCL 1814, JAX 17399 */
    [TEXT_FAILED_TRANSFER] = {ROLE_CAUSE, 0, NETWORK, .pairs = {{"Got completion from peer", "NET/IB"}}},
    [TEXT_NETWORK] = {ROLE_CAUSE, RAISED_AFTER_TIME_OUT, NETWORK,
                      .texts = STRINGS("ncclRemoteError", "ncclSystemError", "ncclInternalError", "NCCL error in:",
                                       "NCCL error:", "NCCL ERROR", "local work queue catastrophic error"),
                      .pairs = {{"NCCL operation", "failed:"}}},

    /* Once steps have run, the judge reports this one as TEXT_STUCK. */
    [TEXT_WATCHDOG] = {ROLE_EFFECT, FATAL_WITH_TORCH | IS_TIME_OUT, TIMEOUT,
                       .texts = STRINGS("Watchdog caught collective operation timeout")},
    [TEXT_LOST_NODE] = {ROLE_EFFECT, IS_TIME_OUT, "lost-node", "a process stopped answering",
                        "read the end of that node's log, and `dmesg -T` on its host",
                        .texts =
                            STRINGS("stopped sending heartbeats", "UNAVAILABLE: failed to connect to all addresses")},
    /* PyTorch 79388 and 107021, SGLang 3226, metaseq 52, Levanter 432 */
    [TEXT_TIMEOUT] = {ROLE_EFFECT, IS_TIME_OUT, TIMEOUT,
                      .texts = STRINGS("NCCL timeout", "DistStoreError", "The client socket has timed out",
                                       "RendezvousConnectionError", "Timed out initializing process group",
                                       "Gloo connectFullMesh failed", "Socket Timeout", "wait timeout after",
                                       "DEADLINE_EXCEEDED: Barrier timed out", "DEADLINE_EXCEEDED: Deadline Exceeded",
                                       "RendezvousTimeoutError"),
                      .pairs = {{"Timed out waiting", "gloo"}}},
    [TEXT_STUCK] = {ROLE_EFFECT, 0, "hang", "a collective operation never ended",
                    "to learn which rank did not join, run again with PyTorch's flight recorder: "
                    "TORCH_NCCL_DUMP_ON_TIMEOUT=1 and TORCH_NCCL_TRACE_BUFFER_SIZE=2000",
                    .texts = STRINGS("and may be stuck", "due to a collective timeout", "watchdog got stuck")},
    [TEXT_LOST_RENDEZVOUS] = {ROLE_EFFECT, IS_TIME_OUT, TIMEOUT,
                              .texts = STRINGS("has failed to shutdown the rendezvous",
                                               "has failed to send a keep-alive heartbeat")},
    [TEXT_LOST_PEER] = {ROLE_EFFECT, 0, "crashed", "a rank lost contact with another, which did not say why it ended",
                        "look for a node whose log is missing or ends first, and read `dmesg -T` there",
                        .texts = STRINGS("Connection closed by peer", "Connection reset by peer", "DistNetworkError",
                                         "JAX distributed service detected fatal errors")},
    [TEXT_LAUNCHER_FAILED] = {ROLE_EFFECT, 0, "crashed", "torchrun ended with an error",
                              "read its report around the quoted line",
                              .texts = STRINGS("ChildFailedError", "SignalException")},

    /* The line that ends a traceback counts for this row, unless it has a text of one above. */
    [TEXT_EXCEPTION] = {ROLE_CAUSE, FOLLOWS_TIME_OUT, "crashed", "the trainer raised an exception",
                        .help = "read the traceback that ends at the quoted line"},
    [TEXT_HIP_FAILURE] = {ROLE_CAUSE, FOLLOWS_TIME_OUT, "crashed", "a call to the GPU failed",
                          "read the log around the quoted line, and `dmesg -T` on that host",
                          .texts = STRINGS("HIP error:", "HIP failure", "CUDA error:", "Cuda failure")},
    /* Megatron-LM 1880 */
    [TEXT_RANK_FAILED] = {ROLE_CAUSE, FOLLOWS_TIME_OUT, "crashed", "a rank ended without a traceback",
                          "read what that rank printed last; PYTHONFAULTHANDLER=1 makes a crash print a traceback",
                          .texts = STRINGS("failed (exitcode:")},
    [TEXT_FATAL_SIGNAL] = {ROLE_CAUSE, FOLLOWS_TIME_OUT, "crashed", "a process crashed",
                           "read what it printed last, and `dmesg -T` on that host",
                           .texts = STRINGS("Fatal Python error:", "Segmentation fault", "SIGSEGV", "core dumped")},
    [TEXT_TASK_FAILED] = {ROLE_CAUSE, FATAL_WITH_TORCH | FOLLOWS_TIME_OUT, "crashed", "a task ended with an error",
                          "read what that task printed last", .pairs = {{"Exited with exit code", "srun: error:"}}},
};

const char *const TORCH_ERROR_TEXTS[] = {"NCCL ERROR",
                                         "NCCL error:",
                                         "NCCL timeout",
                                         "ncclRemoteError: A call failed possibly due to a network error",
                                         "HW Exception by GPU",
                                         "GPU Hang",
                                         "GPU Reset",
                                         "Uncorrectable error",
                                         "torch.distributed.elastic.multiprocessing.errors",
                                         "torch/distributed/elastic/multiprocessing/errors",
                                         NULL};
