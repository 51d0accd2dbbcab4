/* Telling a mistyped name from another name that only looks like it. */
#ifndef CVSCONF_BASE_TYPO_H
#define CVSCONF_BASE_TYPO_H

#include <stdbool.h>

/* Whether `written` can only be a typo for `name`, so that renaming it keeps what the user meant. They are compared
 * word by word. A near miss is not enough: "min_slope" and "#max_slope" are no typos for "max_slope". */
bool is_plain_typo(const char *written, const char *name);

#endif
