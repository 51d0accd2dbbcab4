#include "results/error_texts.h"

#include <stddef.h>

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
