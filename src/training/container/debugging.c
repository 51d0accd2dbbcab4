/* Variables that help to find a bug, and spoil a measurement. */
#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"
#include "training/container/runtime_checks.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

static const Rule RULE_SERIAL_LAUNCH = {
    .name = "serial-launch",
    .severity = CVSCONF_WARNING,
    .summary = "a debugging variable that makes the host wait for the GPU",
    .why = "With HIP_LAUNCH_BLOCKING, AMD_SERIALIZE_KERNEL or AMD_SERIALIZE_COPY, HIP waits at each kernel or copy. "
           "Work no longer overlaps, so the speed that is measured is not the cluster's.",
    .wrong = "\"HIP_LAUNCH_BLOCKING\": \"1\"",
    .right = "\"HIP_LAUNCH_BLOCKING\": \"0\"",
    .evidence = {{"ROCm/clr", "008133cf", "rocclr/utils/flags.hpp", ONLY_READ}},
};

static const Rule RULE_TORCH_DEBUG = {
    .name = "torch-debug",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a TORCH_DISTRIBUTED_DEBUG that stops or slows the run",
    .why = "PyTorch refuses any value but OFF, INFO and DETAIL, even an empty one. DETAIL is a warning: the ranks then "
           "compare each collective over Gloo before they run it. That wrapper has no coalesced reduce-scatter in "
           "PyTorch 2.9.1, so Megatron's distributed optimizer stops in the first step; a newer PyTorch may have one.",
    .wrong = "\"TORCH_DISTRIBUTED_DEBUG\": \"1\"",
    .right = "\"TORCH_DISTRIBUTED_DEBUG\": \"INFO\"",
    .evidence = {{"pytorch/pytorch", "123527f6", "torch/csrc/distributed/c10d/debug.cpp", ONLY_READ},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/distributed/param_and_grad_buffer.py", ONLY_READ}},
};

static void check_serial(const Config *config, const Value *value, const char *text) {
    if (strtoll(text, NULL, 10) > 0)
        finding_help(config_report_exclusive(config, &RULE_SERIAL_LAUNCH, CVSCONF_WARNING, value,
                                             "%s makes the host wait for the GPU at each call; the run would "
                                             "measure too low a speed",
                                             value->key),
                     "delete it once you have finished debugging");
}

static void check_serial_launch(const Config *config) {
    static const char names[][24] = {"HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL", "AMD_SERIALIZE_COPY"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_grammar(config, variable_named(config, names[i]), check_serial);
}

static void check_level(const Config *config, const Value *value, const char *text, const char *effect_of_detail) {
    static const char *const levels[] = {"OFF", "INFO", "DETAIL", NULL};
    if (!str_find_any_case(text, levels))
        finding_suggest(config_report_exclusive(config, &RULE_TORCH_DEBUG, CVSCONF_ERROR, value,
                                                "PyTorch has no such level for %s, and would stop at start-up",
                                                value->key),
                        suggest(str_upper(config->arena, text), levels), "write \"OFF\" or \"INFO\", or delete it");
    else if (str_equal_any_case(text, "DETAIL"))
        finding_help(config_report_exclusive(config, &RULE_TORCH_DEBUG, CVSCONF_WARNING, value,
                                             "at this level PyTorch checks each collective over Gloo first; %s",
                                             effect_of_detail),
                     "write \"INFO\", or delete it");
}

static void check_plain_level(const Config *config, const Value *value, const char *text) {
    check_level(config, value, text, "the run would be slower, and may hang");
}

static void check_coalesced_level(const Config *config, const Value *value, const char *text) {
    check_level(config, value, text,
                "with the distributed optimizer the run stops in its first step unless PyTorch has the fix, and "
                "otherwise it is slower");
}

static void check_torch_debug(const Config *config) {
    check_grammar(config, variable_named(config, "TORCH_DISTRIBUTED_DEBUG"), check_plain_level);
}

static void check_torch_debug_coalesced(const Config *config) {
    check_grammar(config, variable_named(config, "TORCH_DISTRIBUTED_DEBUG"), check_coalesced_level);
}

const Check CHECK_SERIAL_LAUNCH = {.of_config = check_serial_launch, .rules = {&RULE_SERIAL_LAUNCH}};
const Check CHECK_TORCH_DEBUG = {.of_config = check_torch_debug, .rules = {&RULE_TORCH_DEBUG}};
const Check CHECK_TORCH_DEBUG_COALESCED = {.of_config = check_torch_debug_coalesced, .rules = {&RULE_TORCH_DEBUG}};
