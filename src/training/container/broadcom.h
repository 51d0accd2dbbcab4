/* CVS's set-up for Broadcom's network cards. When it runs is for each suite to say. */
#ifndef CVSCONF_TRAINING_CONTAINER_BROADCOM_H
#define CVSCONF_TRAINING_CONTAINER_BROADCOM_H

#include "document/findings/rule.h"

bool is_broadcom(const char *nic_type);

extern const Rule RULE_BROADCOM_SETUP;

#endif
