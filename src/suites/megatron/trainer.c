/* Settings that the backend refuses, ignores or takes for something else. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/checks.h"
#include "training/container/shell.h"

const Rule RULE_NEEDS_PRIMUS = {
    .name = "needs-primus",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a model or GPU that needs Primus",
    .why = "Megatron-LM's scripts have no Llama 3.1 405B, and one node cannot hold it. Their DeepSeek trains on "
           "each node alone, so several nodes are a warning. So is Megatron-LM on MI400X or MI455X. CVS picks Primus "
           "when the "
           "image's name contains \"primus\".",
    .wrong = "\"image\": \"rocm/megatron-lm:v25.9\", ... \"model_name\": \"llama3.1_405B\"",
    .right = "\"image\": \"rocm/primus:v25.10\", ... \"model_name\": \"llama3.1_405B\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

const Rule RULE_MODEL_MISMATCH = {
    .name = "model-mismatch",
    .severity = CVSCONF_WARNING,
    .summary = "model fields that name different models",
    .why = "On Megatron-LM, model_name is only a label: tokenizer_model and model_size decide what is trained. If they "
           "disagree, the report carries the name of a model that was not measured.",
    .wrong = "\"model_name\": \"llama3.3_70B\", \"model_size\": \"8\"",
    .right = "\"model_name\": \"llama3.1_8B\", \"model_size\": \"8\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

const Rule RULE_FSDP_PIPELINE = {
    .name = "fsdp-pipeline",
    .severity = CVSCONF_ERROR,
    .summary = "FSDP together with pipeline stages",
    .why = "Megatron's FSDP refuses pipelining. Some of Primus's recipes turn FSDP on by themselves, as for the 70B "
           "models, and so does Megatron-LM's script for Qwen3 32B.",
    .wrong = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"2\"",
    .right = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"1\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI300X/llama3.1_70B-BF16-pretrain.yaml",
                  WAS_RUN}},
};

static void check_trainer(const Config *config, const Job *job) {
    const TrainParams *params = &megatron_job(job)->params;
    const Value *value = job->from.precision;
    check_shell_text(config, params->model_name);
    check_shell_text(config, params->tokenizer_model);
    check_shell_text(config, value->in_key ? NULL : value);
    if (job->precision && (job->precision->bit & MX_FORMATS) && config->training->gpu && !config->training->gpu->has_mx)
        finding_help(
            finding_explained_by(config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, CVSCONF_WARNING, value,
                                                         "%s needs a gfx950 GPU, which %s is not; the job would fail",
                                                         job->precision->name, config->training->gpu->name),
                                 value->in_key ? job->cell->body : NULL),
            job->cell ? "take this cell out of runs and out of the threshold file" : "use BF16 or FP8");
}

static void check_later_gpu(const Config *config) {
    const Gpu *gpu = config->training->gpu;
    if (!gpu || !gpu->cvs_commit)
        return;
    finding_help(
        config_warning(config, &RULE_BAD_VALUE, config->training->common->gpu_name,
                       "%s needs a CVS that has its template, such as %s; one without it would refuse the file",
                       gpu->name, gpu->cvs_commit),
        "make sure that your CVS has that template, or write %s", word_list(config->arena, GPU_NAMES, "or"));
    if (megatron_backend(config) == BACKEND_MEGATRON_LM)
        finding_help(config_warning(config, &RULE_NEEDS_PRIMUS, config->training->common->container.image,
                                    "CVS supports %s only on Primus; this image is Megatron-LM's", gpu->name),
                     "use a container.image with \"primus\" in its name");
}

const Check CHECK_MEGATRON_TRAINER = {
    .of_config = check_later_gpu, .of_job = check_trainer, .rules = {&RULE_UNSUPPORTED_PRECISION}};

static void check_primus_only(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Value *named = job->cannot_start ? names_primus_only_model(&own->params) : NULL;
    const bool wrong_backend = own->backend == BACKEND_MEGATRON_LM;
    if (named)
        finding_help(finding_assumed(config_error(
                         config, &RULE_NEEDS_PRIMUS, named, "%s runs only on Primus, and only distributed; %s",
                         MODEL_SHAPES[MODEL_LLAMA3_405B].title,
                         wrong_backend ? "this image is Megatron-LM's" : "this config is for one node")),
                     "use %s",
                     wrong_backend ? "a container.image with \"primus\" in its name" : "the distributed template");
}

const Check CHECK_PRIMUS_ONLY = {.of_job = check_primus_only, .of_format = true, .rules = {&RULE_NEEDS_PRIMUS}};
