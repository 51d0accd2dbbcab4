#include "training/jobs/step_rules.h"

const Rule RULE_TOO_FEW_STEPS = {
    .name = "too-few-steps",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a run too short to measure",
    .why = "The learning rate's decay must be longer than its warm-up. That takes 3 steps in most of Primus's recipes, "
           "and on Megatron-LM 3 for Qwen3, 4 for Qwen2, and 5 for DeepSeek and Mixtral. Megatron-LM's averages leave "
           "out the first two steps and the last, so fewer than four is otherwise a warning. So is a TorchTitan run of "
           "one step, which only measures the start-up.",
    .wrong = "\"training_iterations\": \"2\"",
    .right = "\"training_iterations\": \"20\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/optimizer_param_scheduler.py", WAS_RUN},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ}},
};

const Rule RULE_LAST_STEP_MISSING = {
    .name = "last-step-missing",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a job that may never log its last step",
    .why = "CVS knows that a MaxText job is done by the line of its last step, and waits 10 minutes a step for it. "
           "hide_profiler_step_metric leaves out the lines of four steps, and target_eval_loss stops training early. "
           "TorchTitan prints only step 1 and every tenth, so any other count is an error: CVS waits 2 hours for the "
           "line, and fails the job.",
    .wrong = "\"profiler\": \"xplane\", \"skip_first_n_steps_for_profiler\": 3, \"hide_profiler_step_metric\": true",
    .right = "\"profiler\": \"xplane\", \"skip_first_n_steps_for_profiler\": 3",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/common/metric_logger.py", ONLY_READ}},
};
