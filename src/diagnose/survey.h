/* A first pass over a run's logs: which trainer wrote them, and what they state of the run's settings. */
#ifndef CVSCONF_DIAGNOSE_SURVEY_H
#define CVSCONF_DIAGNOSE_SURVEY_H

#include "diagnose/find.h"

typedef struct {
    const Trainer *trainer; /* NULL if nothing tells */
    const LogFormat *format;
    bool known_by_content;    /* else by the path alone */
    const FoundLog *step_log; /* NULL if no log has a step */
    int64_t facts[FACTS];     /* 0 where no log states it */
    bool has_end_text, has_exit_text;
} Survey;

typedef struct Surveyor Surveyor;

const Surveyor *surveyor_new(Arena *arena, const LogFormat *const *formats);

/* The result holds nothing of `scratch`. */
Survey survey_logs(Arena *scratch, const Surveyor *surveyor, const Candidate *candidate, const cvsconf_sink *notices);

#endif
