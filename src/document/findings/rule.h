/* What is said about a rule. Each is a constant beside the code that reports it. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_RULE_H
#define CVSCONF_DOCUMENT_FINDINGS_RULE_H

#include "cvsconf/config.h"
#include <stdbool.h>

/* The root comment that lists the rules which a config silences. */
#define IGNORE_KEY "_cvsconf_ignore"

typedef enum { ONLY_READ, WAS_RUN } EvidenceKind;

/* The upstream code that shows the rule to be true. */
typedef struct {
    const char *repository, *commit, *file;
    EvidenceKind kind;
} Evidence;

enum { AS_NOTE = 1 << CVSCONF_NOTE, AS_WARNING = 1 << CVSCONF_WARNING, AS_ERROR = 1 << CVSCONF_ERROR };

typedef struct {
    const char *name; /* never changed once it is released */
    cvsconf_severity severity;
    unsigned sometimes; /* the other severities that its findings can have: AS_NOTE and so on */
    const char *summary;
    const char *why;
    const char *wrong, *right; /* examples */
    Evidence evidence[2];      /* none for a rule about cvsconf itself */
} Rule;

typedef struct {
    const Rule **items;
    size_t count;
} RuleList;

static inline bool rule_list_has(RuleList list, const Rule *rule) {
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i] == rule)
            return true;
    }
    return false;
}

static inline const char *severity_name(cvsconf_severity severity) {
    return severity == CVSCONF_ERROR ? "error" : severity == CVSCONF_WARNING ? "warning" : "note";
}

#endif
