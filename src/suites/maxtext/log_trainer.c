#include "suites/maxtext/log_trainer.h"

#include "config/recognition.h"
#include "suites/maxtext/log_grammar.h"
#include "suites/maxtext/log_line.h"

const Trainer MAXTEXT_TRAINER = {
    .name = "maxtext",
    .title = "MaxText",
    .grammar = &MAXTEXT_GRAMMAR,
    .folder = "jaxmaxtext/",
    .step_texts = STRINGS(STEP_OPENING, HIDDEN_STEP_OPENING),
    .own_texts = STRINGS("Config param ", "pyconfig.py", "MaxText/train.py", "maxtext/trainers/",
                         "Num_devices:", "jaxlib.", "JAX distributed service"),
    .exit_texts = STRINGS("WatchJobStateAsync failed: CANCELLED"),
    .labels = {[FACT_STEPS] = STRINGS(PLANNED_STEPS_OPENING),
               [FACT_GPUS] = STRINGS("Num_devices:"),
               [FACT_GLOBAL_BATCH] = STRINGS("Config param global_batch_size_to_train_on:")},
    .counts_from_zero = true,
};
