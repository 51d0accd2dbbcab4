/* Whether a config is for one node or for several. */
#ifndef CVSCONF_CONFIG_MODE_H
#define CVSCONF_CONFIG_MODE_H

#include "config/config.h"

typedef enum { MODE_UNSTATED, MODE_SINGLE, MODE_DISTRIBUTED } Mode;

Mode mode_of_file_name(const char *path);
Mode config_mode_asked(const Config *config);

/* Settles the mode, and with it the hosts and the node count. A single-node config ignores a default cluster's hosts.
 */
void config_set_mode(Config *config, bool distributed);

/* Settles the mode from the file's name, else from --suite, else from the content. CHECK_MODE_BY_NAME goes with it. */
void config_set_mode_by_name(Config *config);

/* Whether the options name another trainer's suite. `by` is the part of the file that says otherwise. */
bool other_suite_asked(const Config *config);
void report_suite_contradicted(const Config *config, const char *by);

extern const Check CHECK_MODE_BY_NAME;

extern const Rule RULE_SUITE_MISMATCH;

#endif
