/* Settings that spoil FP8 training under XLA. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/xla.h"

const Rule RULE_FP8_AUTOTUNE = {
    .name = "fp8-autotune",
    .severity = CVSCONF_WARNING,
    .summary = "an expert model in FP8 with XLA's autotuning off",
    .why = "At level 0 XLA does not compare kernels. Primus reports that its default FP8 kernel then gives expert "
           "models a NaN loss on nearly every run, and that level 4 finds a stable one.",
    .wrong = "\"xla_gpu_autotune_level\": \"0\"",
    .right = "\"xla_gpu_autotune_level\": \"4\"",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "primus/backends/maxtext/env_spec.py", ONLY_READ}},
};

const Rule RULE_FP8_FORMAT = {
    .name = "fp8-format",
    .severity = CVSCONF_WARNING,
    .summary = "a quantization in another GPU's FP8 format",
    .why = "MI300X and MI325X compute in an FP8 format of their own, which MaxText calls nanoo_fp8. MI350X and MI355X "
           "use the standard one, fp8. PRECISION=FP8 in a cell's key picks by gpu_name.",
    .wrong = "\"gpu_name\": \"MI325X\", \"quantization\": \"fp8\"",
    .right = "\"gpu_name\": \"MI325X\", \"quantization\": \"nanoo_fp8\"",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/base.yml", ONLY_READ}},
};

/* By name, since most of MaxText's expert models have no shape here. Qwen's end in their active size, as in -a3b. */
static bool names_expert_model(const char *name) {
    static const char families[][12] = {"deepseek", "envy", "gemma4-26b", "gpt-oss", "kimi", "llama4", "mixtral"};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (str_starts(name, families[i]))
            return true;
    }
    const char *active = strstr(name, "b-a");
    return str_starts(name, "qwen") && active && is_digit(active[3]);
}

static bool has_experts(const Job *job) {
    const char *name = value_string(training_of(job)->model_name);
    return (name && names_expert_model(name)) || job_setting_number(job, "num_experts", 1) > 1;
}

void check_fp8_autotuning(const Config *config, const XlaFlag *level) {
    if (!str_consists_of(level->text, "0"))
        return;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        if (job->kind == JOB_CELL && job->precision && job->precision->width == BITS_8 && has_experts(job)) {
            finding_help(config_warning(config, &RULE_FP8_AUTOTUNE, level->written,
                                        "xla_gpu_autotune_level is 0, and %s trains an expert model in FP8; Primus "
                                        "reports a NaN loss on nearly every such run",
                                        quoted(config->arena, job_title(job))),
                         "set xla_gpu_autotune_level to 4");
            return;
        }
    }
}

/* NULL for a GPU whose format is not known. */
static const char *fp8_format_of(const char *gpu) {
    if (str_starts_any_case(gpu, "mi35"))
        return "fp8";
    return str_equal_any_case(gpu, "MI300X") || str_equal_any_case(gpu, "MI325X") ? "nanoo_fp8" : NULL;
}

void check_fp8_format(const Config *config, const Job *job) {
    const Value *quantization = job->from.precision;
    if (!value_is(quantization, "fp8") && !value_is(quantization, "nanoo_fp8"))
        return;
    const char *gpu = value_string(config->training->common->gpu_name);
    const char *format = gpu ? fp8_format_of(gpu) : NULL;
    if (format && !value_is(quantization, format))
        finding_help(config_warning(config, &RULE_FP8_FORMAT, quantization,
                                    "%s is not the FP8 format that %s computes in; the run may fail or be slow",
                                    quantization->text, quoted(config->arena, gpu)),
                     "write \"%s\"", format);
}
