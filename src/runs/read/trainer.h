/* How one trainer writes its log. It says which lines there are, and passes no verdict on them. */
#ifndef CVSCONF_RUNS_READ_TRAINER_H
#define CVSCONF_RUNS_READ_TRAINER_H

#include <stddef.h>
#include <stdint.h>

#include "runs/read/log_file.h"

/* What a log may state of its job. MaxText sets TP and PP within a node and across nodes apart. */
typedef enum {
    SETTING_GLOBAL_BATCH,
    SETTING_STEPS,
    SETTING_GPUS,
    SETTING_MICRO_BATCH,
    SETTING_SEQUENCE,
    SETTING_TP,
    SETTING_PP,
    SETTING_DCN_TP,
    SETTING_DCN_PP,
    SETTING_COUNT
} JobSetting;

/* TARGET_AUTO takes the evaluations if there are any. */
typedef enum { TARGET_AUTO, TARGET_TRAIN_LOSS, TARGET_EVAL_LOSS } TargetMetric;

/* What is known of a run apart from its log; 0 means unknown. Reading and measuring take this and no config, so
 * `diagnose` can do without one. */
typedef struct {
    double job[SETTING_COUNT]; /* a micro batch may be a fraction */
    int64_t nodes;

    /* The steps of the loss curve, besides its first and last. */
    int64_t sample_every;
    int64_t *milestones;
    size_t milestone_count;

    TargetMetric target_metric;
    double target_loss;

    double baseline_tokens_per_second; /* of all its GPUs */
    int64_t baseline_nodes;
} RunSettings;

struct Log;
struct Measurement;
struct CvsReading;

/* A text that a launch prints once, before its first step. When it comes again, another run has begun. */
typedef struct {
    const char *text;
    bool states_setting;
    JobSetting setting;
    const char *label; /* that the setting's number follows, further on in the line; NULL if it follows `text` */
    double (*read)(const char *after_text); /* optional, where it takes more to work the setting out */
    bool by_each_rank;
    bool ends_set_up; /* the launch got this far, so no earlier error text stopped it */
    bool may_recur;   /* within one launch, so it only states its setting */
} StartText;

#define STATES(name) .states_setting = true, .setting = (name)

enum { MAX_START_TEXTS = 32 };

/* Each list ends with NULL or a row of zeros, and may be NULL itself. */
typedef struct Trainer {
    const char *name;  /* for programs: "megatron-lm" */
    const char *title; /* for people: "Megatron-LM" */

    /* How `diagnose` knows its logs. */
    const char *folder;            /* in the path of every log that CVS writes for it */
    const char *const *step_texts; /* in its step lines */
    const char *const *own_texts;  /* elsewhere, and in no unrelated trainer's log */
    bool wraps_another;            /* its log holds that trainer's texts too */

    bool steps_on_every_node; /* else on the last node alone */
    bool counts_from_zero;
    int64_t steps_between_lines; /* where CVS has it print only so many; else 0 */
    const char *pool_advice;     /* where it takes a pool of GPU memory, and RCCL runs out beside that */
    const char *hang_advice;     /* where it does not run on PyTorch */

    const StartText *start_texts;
    const char *const *end_texts;      /* printed when it has left its loop, even early */
    const char *const *stop_texts;     /* it leaves its loop on purpose, perhaps between two printed steps */
    const char *const *finished_texts; /* its launcher vouches that all steps ran */
    const char *const *abort_texts;    /* it gives up before its last step, without a traceback */

    const char *const *error_texts; /* CVS fails a run on these */
    const char *const
        *default_error_texts; /* CVS also fails a run on these, unless the config has patterns of its own */
    bool errors_in_any_case;
    bool errors_end_at_last_step; /* CVS seeks no error text after it */
    bool has_fatal_lines;         /* CVS fails a run on a line of glog's severity F */
    bool runs_without_torch;

    /* Every line that read_line() needs holds one of these. One below 7 bytes slows the search. */
    const char *const *keywords;
    size_t columns;
    void *(*start)(Arena *arena);           /* returns a Log's `detail`, as it is before a run's first line */
    void *(*start_whole_log)(Arena *arena); /* optional: returns its `whole_log` */
    void (*read_line)(struct Log *log, const Line *line);
    void (*finish)(struct Log *log, LogFile *file); /* optional: what can be told only after the last line */

    /* Optional: fills in each step's time, where that takes the run's settings. */
    void (*time_steps)(struct Log *log);
    /* Fills in the metrics and the slope of a good run. */
    void (*measure)(Arena *arena, struct Measurement *measurement, const struct Log *log);
    /* Fills in what CVS would read, of a failed run too. */
    void (*read_as_cvs)(struct CvsReading *reading, const struct Measurement *ours, const struct Log *log);
} Trainer;

#endif
