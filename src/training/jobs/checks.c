#include "training/jobs/checks.h"
#include "training/container/container.h"
#include "training/container/runtime_checks.h"
#include "training/limits/origins.h"

const Check *const TRAINING_CHECKS[] = {&CHECK_RUNTIME_ARGS,
                                        &CHECK_CONTAINER,
                                        &CHECK_IMAGE,
                                        &CHECK_VOLUMES,
                                        &CHECK_NETWORK,
                                        &CHECK_ACCESS,
                                        &CHECK_SINGLE_ON_CLUSTER,
                                        &CHECK_HOST,
                                        &CHECK_GATES,
                                        &CHECK_LIMIT_ORIGINS,
                                        &CHECK_GPU_RUNTIME,
                                        &CHECK_SERIAL_LAUNCH,
                                        &CHECK_TRANSPORT,
                                        &CHECK_VARIABLES,
                                        &CHECK_LIMITS_AND_GROUPS,
                                        &CHECK_IMAGE_PURPOSE,
                                        NULL};
