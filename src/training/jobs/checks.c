#include "training/jobs/checks.h"
#include "training/container/container.h"
#include "training/container/runtime_checks.h"
#include "training/limits/origins.h"

const Check *const COMMON_CHECKS[] = {&CHECK_RUNTIME_ARGS,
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

void run_check(const Config *config, const Check *check) {
    config->diag->at_launch = !check->of_format;
    if (check->of_config)
        check->of_config(config);
    for (size_t i = 0; check->of_job && i < config->job_count; i++) {
        config->diag->job = &config->jobs[i];
        if (check->of_format || !config->jobs[i].cannot_start)
            check->of_job(config, &config->jobs[i]);
    }
    config->diag->job = NULL;
}

/* The format goes first, since of two findings that exclude each other the earlier is listed. */
void run_checks(const Config *config) {
    const Check *const *const tables[] = {COMMON_CHECKS, config->suite->checks};
    for (int of_format = 1; of_format >= 0; of_format--) {
        for (size_t i = 0; i < COUNT_OF(tables); i++) {
            for (const Check *const *check = tables[i]; check && *check; check++) {
                if ((*check)->of_format == of_format)
                    run_check(config, *check);
            }
        }
    }
    config->diag->at_launch = false;
}
