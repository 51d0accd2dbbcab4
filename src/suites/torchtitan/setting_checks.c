/* Settings that can be read, and yet do not do what they say. */
#include "base/path.h"
#include "base/quote.h"
#include "suites/torchtitan/checks.h"
#include "training/limits/thresholds.h"

static void check_gpu(const Config *config) {
    const Value *name = config->training->common->gpu_name;
    if (usable(name) && (!config->training->gpu || config->training->gpu->peak_tflops[BITS_16] == 0))
        finding_help(config_note(config, &RULE_NOT_CHECKED, name, "cvsconf has no %s for the GPU %s, so %s not checked",
                                 config->training->gpu ? "peak rate" : "figures", quoted(config->arena, name->text),
                                 config->training->gpu ? "speed is" : "memory and speed are"),
                     "it has them for %s", word_list(config->arena, GPU_NAMES, "and"));
}

/* The shared check compares only GPUs that cvsconf knows. */
static void check_threshold_gpu(const Config *config) {
    const Value *name = config->training->common->gpu_name, *file = config->training->common->threshold_json;
    const Gpu *other =
        usable(name) && !config->training->gpu && usable(file) ? gpu_of_file(path_name(file->text)) : NULL;
    if (other && !strstr(name->text, other->name))
        finding_help(config_warning(config, &RULE_THRESHOLD_GPU, file,
                                    "the threshold file is for %s, but gpu_name is %s; the wrong limits would apply",
                                    other->name, quoted(config->arena, name->text)),
                     "give this GPU a threshold file of its own, or correct gpu_name");
}

static void check_network_switch(const Config *config) {
    const Value *value = titan_fields(config)->verify_network_errors;
    if (!is_on(value) || str_equal(value->text, "True"))
        return;
    Finding *finding =
        config_warning(config, &RULE_MISREAD_SWITCH, value, "CVS reads %s as off: this suite minds the letter case",
                       quoted(config->arena, value->text));
    finding_edit(finding_help(finding, "write \"True\""), finding->place, "\"True\"");
}

static void check_settings(const Config *config) {
    check_gpu(config);
    check_threshold_gpu(config);
    check_network_switch(config);
}

static void check_precision(const Config *config, const Job *job) {
    const Value *precision = job->from.precision;
    if (!usable(precision) || str_equal_any_case(precision->text, "BF16"))
        return;
    const bool float8 = str_equal_any_case(precision->text, "FP8");
    Finding *finding = config_warning(config, &RULE_UNSUPPORTED_PRECISION, precision,
                                      "this would train in BF16, and report BF16's figures as %s",
                                      quoted(config->arena, precision->text));
    finding_note(finding, float8 ? "CVS sets a float8 option, but never turns the conversion on"
                                 : "CVS always asks TorchTitan for bfloat16");
    finding_help(finding, job->cell ? "use BF16, or take the cell out" : "use BF16");
}

static void check_job_settings(const Config *config, const Job *job) {
    const TitanParams *params = &titan_job(job)->params;
    check_precision(config, job);
    if (usable(params->lr) && params->lr->number == 0)
        finding_help(
            config_warning(config, &RULE_BAD_VALUE, params->lr, "with a learning rate of 0 the loss cannot fall"),
            "write a rate above 0, such as \"3e-4\"");
    if (value_is(params->activation_checkpointing, "memory_budget") && is_off(params->compile))
        finding_help(
            config_error(config, &RULE_BAD_VALUE, JOB_BLAME(job, params->activation_checkpointing, params->compile),
                         "activation_checkpointing memory_budget needs compile; TorchTitan would stop at its start"),
            "set compile to \"true\", or use selective, full or none");
}

const Check CHECK_TITAN_SETTINGS = {.of_config = check_settings,
                                    .of_job = check_job_settings,
                                    .rules = {&RULE_NOT_CHECKED, &RULE_UNSUPPORTED_PRECISION}};
