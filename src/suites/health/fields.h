/* The keys of a health config. Each of its three blocks may be left out. */
#ifndef CVSCONF_SUITES_HEALTH_FIELDS_H
#define CVSCONF_SUITES_HEALTH_FIELDS_H

#include "document/schema/value.h"

typedef struct {
    const Value *self, *path, *package_tar_ball, *install_dir, *log_dir, *hbm_test_duration;
} Agfhc;

typedef struct {
    const Value *self, *gpu_to_gpu_a2a_per_link_min, *gpu_to_gpu_a2a_avg, *gpu_to_gpu_a2a_rtotal;
} Floors;

typedef struct {
    const Value *self, *path, *git_install_path, *git_url, *git_tag, *rocm_path, *env, *env_vars, *num_cpu_devices;
    Floors results;
} TransferBench;

/* An item of rvs.tests. A key that is not written is NULL. */
typedef struct {
    const Value *self, *name, *config_file, *fail_regex_pattern, *fail_regex_patterns;
} RvsRow;

typedef struct {
    const Value *self, *path, *git_install_path, *config_path_mi300x, *config_path_default, *rocm_path;
    const Value *rvs_test_level, *tests;
} Rvs;

typedef struct {
    const Value *self, *rocblas;
    Agfhc agfhc;
    TransferBench transferbench;
    Rvs rvs;
} HealthFields;

extern const Block HEALTH_BLOCK;

#endif
