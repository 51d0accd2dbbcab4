/* The one check of a folder on which CVS runs rm -rf. */
#ifndef CVSCONF_CONFIG_DELETED_FOLDER_H
#define CVSCONF_CONFIG_DELETED_FOLDER_H

#include "config/config.h"

enum {
    DELETION_QUOTED = 1 << 0,        /* CVS quotes the path, so any text is one path; a relative one is in the home */
    DELETION_AS_ROOT = 1 << 1,       /* so the system's folders are at risk too */
    DELETION_WANTS_WORD = 1 << 2,    /* a last name without `word` is a warning */
    WORD_ALLOWS_TOP_LEVEL = 1 << 3,  /* a top-level folder is fine if its name holds `word` */
    WORD_ALLOWS_OTHER_PATHS = 1 << 4 /* the folder may hold other paths if its name holds `word` */
};

typedef struct {
    const Rule *rule;
    const char *action;  /* starts a message, as "every job runs rm -rf on scripts_dir" does */
    const char *where;   /* such as "on every host" */
    const char *example; /* a right value, as JSON */
    const char *word;    /* in a folder's name, it shows that the folder serves this alone */
    unsigned flags;
    const char *below;        /* the one name in the folder that is deleted; NULL if the folder itself is */
    const JsonNode *switches; /* the block whose keys turn the deletion on, if the folder may stand in another */
    /* A path as its program gets it, where quotes around it are allowed and another rule reports shell operators. */
    const char *(*unquoted)(Arena *arena, const char *text);
} Deletion;

/* Checks that deleting `folder` takes nothing else with it, such as one of `others`. Where it would, --fix changes
 * nothing around these values, since a typo may be all that keeps it from happening. Any value may be unusable. */
void check_deleted_folder(const Config *config, const Deletion *deletion, const Value *folder,
                          const Value *const *others, size_t count);

#endif
