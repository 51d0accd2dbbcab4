/* How a trainer's log is known without a config. A suite lists its trainers in its LogFormat. */
#ifndef CVSCONF_RESULTS_TRAINER_H
#define CVSCONF_RESULTS_TRAINER_H

#include "results/log.h"

typedef enum { FACT_STEPS, FACT_GPUS, FACT_GLOBAL_BATCH, FACT_SEQUENCE, FACTS } Fact;

/* Each list of texts ends with NULL, and may be NULL itself. */
typedef struct Trainer {
    const char *name;  /* for programs: "megatron-lm" */
    const char *title; /* for people: "Megatron-LM" */
    const LogGrammar *grammar;
    const char *folder; /* in the path of every log that CVS writes for it */

    const char *const *step_texts; /* in its step lines */
    const char *const *own_texts;  /* elsewhere, and in no unrelated trainer's log */
    const char *const *end_texts;  /* once it has run every step */
    const char *const *exit_texts; /* like an error, but printed by a good run too as it exits */

    /* The labels before a setting's number. Spaces and dots may come between; of "7/8" the second counts. */
    const char *const *labels[FACTS];
    /* Optional, where more than a number follows the label: works the setting out from that text, or returns 0. */
    int64_t (*readers[FACTS])(const char *text);

    bool wraps_another;     /* its log holds that trainer's texts too */
    bool steps_state_total; /* else only FACT_STEPS does */
    bool counts_from_zero;
} Trainer;

#endif
