/* Variables that make ROCm misread its GPUs, or lose sight of them. */
#include <stdlib.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "training/container/runtime_checks.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

static const Rule RULE_GFX_OVERRIDE = {
    .name = "gfx-override",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an HSA_OVERRIDE_GFX_VERSION that is not the GPU's",
    .why = "It makes ROCm load kernels for another architecture, and is often left over from a desktop card. Instinct "
           "GPUs do not need it. Another generation, or text that is no version, is an error.",
    .wrong = "\"gpu_name\": \"MI300X\", \"HSA_OVERRIDE_GFX_VERSION\": \"10.3.0\"",
    .right = "\"gpu_name\": \"MI300X\"",
    .evidence = {{"ROCm/ROCR-Runtime", "c7785a6d", "libhsakmt/src/topology.c", ONLY_READ}},
};

static const Rule RULE_HIDDEN_GPUS = {
    .name = "hidden-gpus",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a list of visible GPUs that hides some that it names",
    .why = "ROCm reads ROCR_VISIBLE_DEVICES up to the first entry that is repeated or names no GPU, and an empty list "
           "hides them all. HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES then number what is left from 0. A list that "
           "leaves no GPU is an error.",
    .wrong = "\"ROCR_VISIBLE_DEVICES\": \"4,5,6,7\", \"HIP_VISIBLE_DEVICES\": \"4,5,6,7\"",
    .right = "\"ROCR_VISIBLE_DEVICES\": \"4,5,6,7\"",
    .evidence = {{"ROCm/ROCR-Runtime", "c7785a6d", "runtime/hsa-runtime/core/runtime/amd_filter_device.cpp",
                  ONLY_READ}},
};

enum { VERSION_PARTS = 3, INSTINCT_GENERATION = 9, TRACKED_GPUS = 64 };

static bool parse_version(Arena *arena, const char *text, int64_t parts[VERSION_PARTS]) {
    char *rest = arena_string(arena, text);
    for (size_t i = 0; i < VERSION_PARTS; i++) {
        const char *part = str_split(&rest, '.');
        if (!part || !parse_digits(part, &parts[i]))
            return false;
    }
    return !str_split(&rest, '.');
}

static void report_override(const Config *config, const Value *value, cvsconf_severity severity, const char *fault) {
    finding_help(config_report_exclusive(config, &RULE_GFX_OVERRIDE, severity, value, "%s %s", value->key, fault),
                 "delete it: ROCm knows Instinct GPUs by itself");
}

static void check_gfx_override(const Config *config, const Value *value, const char *text) {
    int64_t parts[VERSION_PARTS];
    if (!text[0])
        report_override(config, value, CVSCONF_WARNING, "is empty, which older ROCm versions do not take for unset");
    else if (!parse_version(config->arena, text, parts))
        report_override(config, value, CVSCONF_ERROR, "is not three numbers with dots; ROCm would not start");
    else if (parts[0] !=
             (config->training->gpu ? strtol(config->training->gpu->gfx_version, NULL, 10) : INSTINCT_GENERATION))
        report_override(config, value, config->training->gpu ? CVSCONF_ERROR : CVSCONF_WARNING,
                        "names another generation of GPU, whose kernels this one cannot run");
    else if (config->training->gpu && !str_equal(text, config->training->gpu->gfx_version))
        report_override(config, value, CVSCONF_WARNING,
                        "names another architecture than the GPU's; its kernels may crash or run slowly");
}

/* Whether ROCm takes the entry. One that starts with G is a UUID, which only the node could judge. */
static bool names_new_gpu(const char *entry, uint64_t *seen) {
    if (to_lower(entry[0]) == 'g')
        return true;
    char *end;
    const long long index = strtoll(entry, &end, 0);
    const uint64_t bit = index >= 0 && index < TRACKED_GPUS ? UINT64_C(1) << index : 0;
    if (end == entry || end[strspn(end, " ")] || index < 0 || (*seen & bit))
        return false;
    *seen |= bit;
    return true;
}

/* HIP reads CUDA's variable only where its own is empty. */
static void check_second_list(const Config *config, int64_t visible) {
    const Value *value = variable_named(config, "HIP_VISIBLE_DEVICES");
    if (!usable(value) || !value->text[0])
        value = variable_named(config, "CUDA_VISIBLE_DEVICES");
    const char *text = shell_value(config->arena, value);
    for (char *rest = arena_string(config->arena, text ? text : ""), *entry; (entry = str_split(&rest, ','));) {
        int64_t index;
        if (parse_digits(entry, &index) && index >= visible) {
            finding_help(config_report_exclusive(config, &RULE_HIDDEN_GPUS, CVSCONF_WARNING, value,
                                                 "ROCR_VISIBLE_DEVICES leaves %lld GPU%s, numbered again from 0, so "
                                                 "%s in %s names none",
                                                 (long long)visible, plural((size_t)visible),
                                                 quoted(config->arena, entry), value->key),
                         "keep only one of the two variables");
            return;
        }
    }
}

static void check_visible_gpus(const Config *config, const Value *value, const char *text) {
    uint64_t seen = 0;
    int64_t visible = 0;
    char *rest = arena_string(config->arena, text), *entry;
    while ((entry = str_split(&rest, ',')) && names_new_gpu(entry + strspn(entry, " "), &seen))
        visible++;
    if (visible == 0)
        finding_help(config_report_exclusive(config, &RULE_HIDDEN_GPUS, CVSCONF_ERROR, value,
                                             "%s does not start with a GPU's number, so ROCm would see no GPU",
                                             value->key),
                     "delete it, or list each GPU, as in \"0,1,2,3\"");
    else if (entry && entry[0])
        finding_help(config_report_exclusive(config, &RULE_HIDDEN_GPUS, CVSCONF_WARNING, value,
                                             "ROCm would stop reading %s at %s, and see only %lld GPU%s", value->key,
                                             quoted(config->arena, entry), (long long)visible, plural((size_t)visible)),
                     "list each GPU once, as in \"0,1,2,3\"");
    else
        check_second_list(config, visible);
}

static void check_gpu_runtime(const Config *config) {
    check_grammar(config, variable_named(config, "HSA_OVERRIDE_GFX_VERSION"), check_gfx_override);
    check_grammar(config, variable_named(config, "ROCR_VISIBLE_DEVICES"), check_visible_gpus);
}

const Check CHECK_GPU_RUNTIME = {.of_config = check_gpu_runtime, .rules = {&RULE_GFX_OVERRIDE, &RULE_HIDDEN_GPUS}};
