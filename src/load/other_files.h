/* The findings for a file that is no training config which cvsconf checks. */
#ifndef CVSCONF_LOAD_OTHER_FILES_H
#define CVSCONF_LOAD_OTHER_FILES_H

#include "load/recognise.h"

/* The one finding for a parsed file that is no config. */
void report_not_a_config(Config *config, FileKind kind);

/* Reports each <changeme> in another suite's config or in a cluster file, and nothing in a file of any other kind. */
void check_other_placeholders(Config *config, const Identity *identity);

/* For FILE_UNCHECKED_CONFIG and FILE_YAML: reports each <changeme>, and notes that no more is checked. */
void check_other_file(Config *config, const Identity *identity);

/* For a config whose suite reads only its own root keys: the block of a suite that is not checked gets a note and the
 * search for <changeme>, and is taken out of the tree. */
void set_aside_unchecked_blocks(Config *config);

extern const Rule RULE_NOT_A_CONFIG;

#endif
