/* What the suites share that are run before any training: RCCL, ibperf, health, platform and preflight. */
#ifndef CVSCONF_SUITES_BRING_UP_BRING_UP_H
#define CVSCONF_SUITES_BRING_UP_BRING_UP_H

#include "config/deleted_folder.h"
#include "config/placeholders.h"

/* Starts such a Suite. `title` says what its file is, and `root_block` has its root keys. */
#define BRING_UP_SUITE(suite_name, title, root_block)                                                                  \
    .name = (suite_name), .placeholder_text = bring_up_placeholder, .root = &(const Field) {                           \
        .type = FIELD_OBJECT, .flags = FIELD_ROOT | FIELD_UNCHECKED | FIELD_BRING_UP, .about = (title),                \
        .block = &(root_block)                                                                                         \
    }

const char *bring_up_placeholder(const Config *config, const char *token);

/* Whether the config is checked for this one of its suite's runs, as --suite asks. */
bool is_run_asked(const Config *config, const char *run_name);

/* Whether the text is three runs of digits with `separator` between them, as a duration or a version is. */
bool is_three_numbers(const char *text, char separator);

/* Reports a value that is no GID index. `effect` says what would happen. */
void report_gid_index(const Config *config, const Value *index, const char *effect);

/* For a finding about a key that is left out: it is not listed while that key is reported in the wrong block. */
Finding *unless_misplaced(Finding *finding, const Value *value);

/* check_deleted_folder() against every other path that the file's suites read. `own` belongs in the folder, and
 * may be NULL. */
void check_deleted_in_file(const Config *config, const Deletion *deletion, const Value *folder, const Value *own);

extern const Rule RULE_DELETED_FOLDER;
extern const Rule RULE_OLDER_CVS;

#endif
