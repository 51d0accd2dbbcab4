/* The texts of rules that several suites report, each from a check of its own. */
#include "training/jobs/shared_rules.h"

const Rule RULE_NO_EFFECT = {
    .name = "no-effect",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_NOTE,
    .summary = "a setting that has no effect here",
    .why = "The run passes, but it is not the run that the config describes: the backend, the suite or another setting "
           "overrides this one, or skips what it asks for. For example, Primus ignores an override with dashes in its "
           "name. For MaxText, CVS overwrites run_name and base_output_directory, and in a cell also "
           "enable_checkpointing and tokenizer_path; a known model overrules base_emb_dim and the like; and the eval "
           "start-up flags need eval. TorchTitan has no evaluation, and no EP without experts.",
    .wrong = "\"image\": \"rocm/megatron-lm:v25.9\", ... \"checkpoint\": {\"enforce\": true}",
    .right = "\"image\": \"rocm/primus:v25.10\", ... \"checkpoint\": {\"enforce\": true}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN}},
};

const Rule RULE_NOT_CHECKED = {
    .name = "not-checked",
    .severity = CVSCONF_NOTE,
    .summary = "something that cvsconf cannot work out",
    .why = "Some checks need a model's shape, or the sharding rules. Where these are not in cvsconf's tables, the "
           "checks are skipped, and this note says so. It also marks a file of one of CVS's other suites, of which "
           "only the syntax and the placeholders are checked. MaxText's mesh goes unchecked with mesh_axes or "
           "num_slices, and its weights also with logical_axis_rules, global_parameter_scale, a context_autoregressive "
           "axis, or a switch that shards the experts in another way.",
    .wrong = "\"tokenizer_model\": \"Qwen/Qwen3-8B\"",
    .right = "\"tokenizer_model\": \"meta-llama/Llama-3.1-8B\"",
};

const Rule RULE_UNKNOWN_MODEL = {
    .name = "unknown-model",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a model that the backend cannot start",
    .why = "Megatron-LM picks its script from a family name in tokenizer_model, and has Llama 3 in the sizes 8 and 70. "
           "Primus opens a recipe named after model_name, to the letter. CVS waits 40 minutes or more for a job that "
           "never starts. A name that Primus does not ship is a warning, since an image may add it. For a TorchTitan "
           "model that it does not know, CVS trains llama3_3_70b. Its job file suits only a TorchTitan from 30 "
           "September 2025 to release 0.2.2, which a config cannot show. Megatron-LM takes the first of llama-3, "
           "llama-2, deepseek, mixtral, qwen3 and qwen2 that it finds, and compares model_size as text, so 08 is not "
           "8. `cvsconf list --models` has the names and sizes.",
    .wrong = "\"model_name\": \"llama3.1_8b\"",
    .right = "\"model_name\": \"llama3.1_8B\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

const Rule RULE_PRECISION = {
    .name = "precision",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a precision that CVS does not know",
    .why = "The precisions are BF16, FP8, MXFP8, MXFP4 and FP16, in upper case. CVS trains bf16 in FP8 without a word. "
           "On Primus another word is a warning, since an image may add a recipe for it.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=bf16\": {}",
    .right = "\"MBS=4,GBS=128,PRECISION=BF16\": {}",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/training/megatron/utils/model_registry.py", ONLY_READ}},
};

const Rule RULE_UNSUPPORTED_PRECISION = {
    .name = "unsupported-precision",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a precision that this model, backend or GPU lacks",
    .why =
        "A Megatron-LM script runs its default for a precision that it does not have, and the result keeps the label. "
        "It is a warning where the job would fail instead: Primus has no recipe for it, or the GPU is older than the "
        "MX formats. MXFP8 and MXFP4 need an MI355X. MXFP4 on Llama 2 is a warning, since a newer script may have it.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=FP16\", for Llama",
    .right = "\"MBS=4,GBS=128,PRECISION=BF16\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

const Rule RULE_CHECKPOINT_STEPS = {
    .name = "checkpoint-steps",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "checkpoint steps that leave nothing to compare",
    .why = "The last checkpoint is at the greatest multiple of save_interval up to save_iters. There must be one, the "
           "saving run must go past it, and so must the resumed run. It is a warning while the test is not enforced. "
           "In a MaxText config it is a warning, for a checkpoint_period above steps_before_ckpt.",
    .wrong = "\"save_interval\": 20, \"save_iters\": 20, \"resume_iters\": 25",
    .right = "\"save_interval\": 20, \"save_iters\": 21, \"resume_iters\": 25",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ}},
};

const Rule RULE_SHARED_LOG = {
    .name = "shared-log",
    .severity = CVSCONF_WARNING,
    .summary = "two jobs that write to one log",
    .why =
        "The later run replaces the earlier one's log. Megatron's and TorchTitan's paths hold the cell's key but not "
        "the model, which is looked for when one call checks several configs of a folder. MaxText's keep only the "
        "key's letters and digits, and its two tests take the names SMOKE and CKPT.",
    .wrong = "\"log_dir\": \"/home/{user-id}/LOGS\", for both Llama and DeepSeek",
    .right = "\"log_dir\": \"/home/{user-id}/LOGS/llama-3.1-8b\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ}},
};

/* ---- A model's tensors, which each trainer divides in its own way ---- */

const Rule RULE_LAYER_SPLIT = {
    .name = "layer-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_NOTE | AS_WARNING,
    .summary = "layers that do not divide into the pipeline stages",
    .why = "Megatron gives each stage the same number of layers, but for a first or last stage that Primus gives a "
           "number of its own. For 405B it is a note: CVS 0.3.0 splits its 126 layers unevenly. TorchTitan splits any "
           "layers, into at most two more stages than there are layers. The recipes kimi_k2 and deepseek_v4_flash need "
           "a layout even for their own PP of 8. Qwen3 with PP_LAYOUT goes unchecked.",
    .wrong = "\"pipeline_parallelism\": \"3\", for 80 layers",
    .right = "\"pipeline_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN}},
};

const Rule RULE_HEAD_SPLIT = {
    .name = "head-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "attention heads that do not divide over TP",
    .why = "Each tensor-parallel GPU takes whole attention heads and whole KV heads. A TP that is a multiple of the KV "
           "heads works from Megatron core 0.16, so there it is a warning.",
    .wrong = "\"tensor_parallelism\": \"3\", for 32 heads",
    .right = "\"tensor_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

const Rule RULE_SEQUENCE_LENGTH = {
    .name = "sequence-length",
    .severity = CVSCONF_ERROR,
    .summary = "a sequence that is too long, or does not divide over TP or CP",
    .why = "Sequence parallelism gives each tensor-parallel GPU an equal part of the tokens, and context parallelism "
           "gives each of its GPUs two. The script or the recipe also limits the positions: Llama 3 has 131,072. "
           "TorchTitan has no such limit, but always needs a multiple of 2 x TP x CP. On Megatron-LM, Llama 2 has "
           "32,000 positions, Mixtral 32,768 or 65,536, Qwen2 131,072, and Qwen3 from 4,096 to 131,072 by its size.",
    .wrong = "\"sequence_length\": \"8190\", \"tensor_parallelism\": \"8\"",
    .right = "\"sequence_length\": \"8192\", \"tensor_parallelism\": \"8\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/tensor_parallel/mappings.py", ONLY_READ}},
};

/* ---- The number of steps ---- */

const Rule RULE_TOO_FEW_STEPS = {
    .name = "too-few-steps",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a run too short to measure",
    .why = "The learning rate's decay must be longer than its warm-up. That takes 3 steps in most of Primus's recipes, "
           "and on Megatron-LM 3 for Qwen3, 4 for Qwen2, and 5 for DeepSeek and Mixtral. Megatron-LM's averages leave "
           "out the first two steps and the last, so fewer than four is otherwise a warning. So is a TorchTitan run of "
           "one step, which only measures the start-up. The limits hold for the smoke test too, and go unchecked for "
           "Qwen3 with LR_WARMUP_ITERS or LR_DECAY_ITERS.",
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
    .wrong = "\"profiler\": \"xplane\", \"skip_first_n_steps_for_profiler\": 3,\n\"hide_profiler_step_metric\": true",
    .right = "\"profiler\": \"xplane\", \"skip_first_n_steps_for_profiler\": 3",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/common/metric_logger.py", ONLY_READ}},
};

const Rule RULE_GPUS_PER_NODE = {
    .name = "gpus-per-node",
    .severity = CVSCONF_WARNING,
    .summary = "a number of GPUs in a node that is in doubt",
    .why = "CVS works out the totals of tokens/s from gpus_per_node, and Primus starts GPUS_PER_NODE processes. CVS "
           "2e02c773 passes the first on as the second, and older versions keep them apart. An MI400X or MI455X node "
           "has 4 GPUs, and not the default 8. In preflight, each tier has a count of its own beside node_check's.",
    .wrong = "\"gpus_per_node\": 8, ... \"GPUS_PER_NODE\": \"4\"",
    .right = "\"gpus_per_node\": 4, ... \"GPUS_PER_NODE\": \"4\"",
    .evidence = {{"ROCm/cvs", "2e02c773",
                  "cvs/input/config_file/training/megatron/mi400x_megatron_llama-3.1-8b_single.json", ONLY_READ}},
};

const Rule RULE_ERROR_PATTERN = {
    .name = "error-pattern",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING | AS_NOTE,
    .summary = "an error pattern that fails every run, or is misread",
    .why =
        "CVS searches each log for the error_patterns with Python's re. One that does not compile fails the run, and "
        "so does one with an alternative that matches empty text. A \\b with one backslash is a warning: to JSON it is "
        "a backspace. So is a pattern that gate, which uses PCRE2 on one line at a time, cannot compile or would read "
        "in another way. RVS's patterns in a health config are searched for in the same way; there an unescaped "
        "[ERROR] matches any one of those letters. An anchor without (?m) is a note: CVS applies it to all that it "
        "reads at once. cvsconf reads patterns as Python 3.11 does, but stops at verbose mode or a conditional group.",
    .wrong = "\"oom\": \"Out of memory|\"",
    .right = "\"oom\": \"Out of memory\"",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/utils/log_poller.py", ONLY_READ},
                 {"ROCm/cvs", "e846de8d", "cvs/lib/training/jaxmaxtext/jaxmaxtext_training_lib.py", ONLY_READ}},
};
