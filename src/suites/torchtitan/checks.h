/* The TorchTitan suite's own checks. */
#ifndef CVSCONF_SUITES_TORCHTITAN_CHECKS_H
#define CVSCONF_SUITES_TORCHTITAN_CHECKS_H

#include "suites/torchtitan/torchtitan.h"
#include "training/jobs/shared_rules.h"

extern const Check CHECK_TITAN_CELLS, CHECK_TITAN_MODEL, CHECK_TITAN_SETTINGS;

extern const Check CHECK_TITAN_PATHS, CHECK_TITAN_VARIABLES, CHECK_TITAN_CLUSTER_VARIABLES;

/* variables.c: torchtitan_root, nic_type or training_iterations; a variable of its name, if train_params lacks it. */
const Value *titan_setting_in_effect(const Config *config, const Value *setting);
extern const Check CHECK_TITAN_STEPS, CHECK_TITAN_DEGREES, CHECK_TITAN_JUDGING;

#endif
