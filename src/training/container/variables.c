/* The container's environment variables, apart from those of the network. */
#include "training/container/variables.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/reader.h"
#include "training/container/shell.h"
#include "training/variable_names.h"

/* ---- Helpers for any suite's checks ---- */

const Rule RULE_PORT_NUMBER = {
    .name = "port-number",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a port on which the job cannot listen",
    .why = "MASTER_PORT and JAX_COORDINATOR_PORT are numbers from 1 to 65535. Port 22 is a warning: CVS reaches the "
           "nodes by SSH, which usually has it. A variable that the job never reads is not checked. ibperf needs a "
           "port for each GPU from port_no on, and preflight a range such as 10000-50000.",
    .wrong = "\"MASTER_PORT\": \"295000\"",
    .right = "\"MASTER_PORT\": \"29500\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", ONLY_READ}},
};

enum { SSH_PORT = 22 };

const Value *variable_named(const Config *config, const char *name) {
    const Value *variable = value_member(config->training->common->container.env.self, name);
    return variable && variable->state != VALUE_ABSENT ? variable : NULL;
}

bool is_from_cluster(const Value *variable) {
    return variable->node && variable->node->source->role == SOURCE_CLUSTER;
}

const Value *network_variable(const Config *config, const Value *variable) {
    return config->suite->training->exports_own_network && config->training->distributed && is_from_cluster(variable)
               ? NULL
               : variable;
}

const char *variable_text(const Config *config, const Value *variable) {
    const char *text = shell_value(config->arena, variable);
    return text && text[0] ? text : NULL;
}

bool has_misspelt_variable(const Config *config, const char *name) {
    const Value *env = config->training->common->container.env.self;
    return usable(env) && !config->diag->assume_nothing && find_misspelling(env, name);
}

void run_variable_checks(const Config *config, const Value *variable, const VariableCheck *rows, size_t count) {
    for (const VariableCheck *row = rows; row < rows + count; row++) {
        const char *text = str_equal(variable->key, row->name) ? variable_text(config, variable) : NULL;
        if (text)
            row->check(config, variable, text);
    }
}

void check_variables(const Config *config, const VariableCheck *rows, size_t count) {
    VALUE_EACH (variable, config->training->common->container.env.self)
        run_variable_checks(config, variable, rows, count);
}

void check_port(const Config *config, const Value *variable, const char *text) {
    int64_t port;
    const bool valid = parse_digits(text, &port) && port >= 1 && port <= MAX_PORT;
    if (!valid || port == SSH_PORT)
        finding_help(
            config_report_exclusive(config, &RULE_PORT_NUMBER, error_if(!valid), variable, "%s %s", variable->key,
                                    valid ? "is SSH's port, which CVS itself needs; the job could not listen there"
                                          : "must be a number from 1 to 65535; the job's processes could not meet"),
            "write a free port, such as \"29500\"");
}

/* ---- NCCL_ALGO and NCCL_PROTO: [^]word,...[;collective:[^]word,...]... ---- */

const Rule RULE_NCCL_TUNING = {
    .name = "nccl-tuning",
    .severity = CVSCONF_WARNING,
    .summary = "an algorithm or protocol list that may leave a collective with none",
    .why = "NCCL_ALGO and NCCL_PROTO are comma lists in any letter case, and a leading ^ excludes. A later "
           ";COLLECTIVE:list sets one collective. Some collectives, such as a broadcast, have only the Ring algorithm, "
           "so the list for all of them must keep it.",
    .wrong = "\"NCCL_ALGO\": \"Tree\"",
    .right = "\"NCCL_ALGO\": \"Ring,Tree\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/graph/tuning.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/init.cc", ONLY_READ}},
};

static const char *const ALGORITHMS[] = {"Ring", "Tree",     "CollNetDirect", "CollNetChain",
                                         "NVLS", "NVLSTree", "PAT",           NULL};
static const char *const PROTOCOLS[] = {"Simple", "LL", "LL128", NULL};
static const char *const COLLECTIVES[] = {"AllGather", "AllReduce",     "AllToAllPivot", "Broadcast",
                                          "Reduce",    "ReduceScatter", "SendRecv",      NULL};

/* The known spelling of `word`; NULL, with a finding, if there is none. */
static const char *known_word(const Config *config, const Value *variable, const char *word, const char *const *words) {
    Arena *arena = config->arena;
    const char *known = str_find_any_case(word, words);
    if (!known)
        finding_suggest(config_report_exclusive(config, &RULE_NCCL_TUNING, CVSCONF_WARNING, variable,
                                                "RCCL does not know %s in %s; it would ignore the word or stop",
                                                quoted(arena, word), variable->key),
                        suggest(word, words), str_concat(arena, "use ", word_list(arena, words, "or"), ""));
    return known;
}

/* Returns whether the list is valid. `needed` is a word that it must leave in use, or NULL. */
static bool check_list(const Config *config, const Value *variable, char *list, const char *const *words,
                       const char *needed) {
    const bool excludes = list[0] == '^';
    bool named = false;
    list += excludes;
    for (const char *word; (word = str_split(&list, ','));) {
        if (word[0] && !known_word(config, variable, word, words))
            return false;
        named |= needed && str_equal_any_case(word, needed);
    }
    if (!needed || named != excludes)
        return true;
    finding_help(config_report_exclusive(config, &RULE_NCCL_TUNING, CVSCONF_WARNING, variable,
                                         "%s leaves out %s, the only algorithm of some collectives; the job may stop",
                                         variable->key, needed),
                 "allow %s too, or delete the variable", needed);
    return false;
}

static void check_lists(const Config *config, const Value *variable, const char *text, const char *const *words,
                        const char *needed) {
    bool valid = true;
    for (char *rest = arena_string(config->arena, text), *list; valid && (list = str_split(&rest, ';'));) {
        if (strchr(list, ':'))
            valid = known_word(config, variable, str_split(&list, ':'), COLLECTIVES) &&
                    check_list(config, variable, list, words, NULL);
        else if (list[0])
            valid = check_list(config, variable, list, words, needed);
    }
}

/* A trainer needs every collective. A test of RCCL runs one at a time, and may well try Tree alone. */
static void check_nccl_algorithms(const Config *config, const Value *variable, const char *text) {
    check_lists(config, variable, text, ALGORITHMS, is_training(config) ? "Ring" : NULL);
}

static void check_nccl_protocols(const Config *config, const Value *variable, const char *text) {
    check_lists(config, variable, text, PROTOCOLS, NULL);
}

/* ---- Variables that mean the same in every suite ---- */

const Rule RULE_RDMA_OFF = {
    .name = "rdma-off",
    .severity = CVSCONF_WARNING,
    .summary = "a distributed run over TCP",
    .why = "NCCL_IB_DISABLE=1 turns off RoCE as well as InfiniBand, and NCCL_NET=Socket does the same. The run then "
           "measures TCP and not the fabric. It is accepted when there is known to be one node.",
    .wrong = "\"NCCL_IB_DISABLE\": \"1\"",
    .right = "\"NCCL_IB_DISABLE\": \"0\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/init.cc", ONLY_READ}},
};

const Rule RULE_SCRATCH_RECLAIM = {
    .name = "scratch-reclaim",
    .severity = CVSCONF_WARNING,
    .summary = "an HSA_NO_SCRATCH_RECLAIM other than 1",
    .why = "When ROCm reclaims scratch memory, collectives slow down, and some RCCL versions refuse to start. AMD's "
           "Llama script sets the variable to 1 unless the config has another value.",
    .wrong = "\"HSA_NO_SCRATCH_RECLAIM\": \"0\"",
    .right = "\"HSA_NO_SCRATCH_RECLAIM\": \"1\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ}},
};

const Rule RULE_ALLOCATOR_OPTION = {
    .name = "allocator-option",
    .severity = CVSCONF_WARNING,
    .summary = "an option that PyTorch's allocator cannot read",
    .why = "PYTORCH_ALLOC_CONF, PYTORCH_CUDA_ALLOC_CONF and PYTORCH_HIP_ALLOC_CONF are lists of key:value with commas "
           "between them. PyTorch stops on a key that it does not know. A newer version may have more keys.",
    .wrong = "\"PYTORCH_ALLOC_CONF\": \"expandable_segments=True\"",
    .right = "\"PYTORCH_ALLOC_CONF\": \"expandable_segments:True\"",
    .evidence = {{"pytorch/pytorch", "009e6da9", "c10/core/AllocatorConfig.cpp", ONLY_READ}},
};

static void report_tcp(const Config *config, const Value *variable, const char *instead) {
    if (may_span_nodes(config))
        finding_help(config_report_exclusive(
                         config, &RULE_RDMA_OFF, CVSCONF_WARNING, variable,
                         "%s turns off InfiniBand and RoCE; the run would measure TCP, not the fabric", variable->key),
                     "delete it, or write \"%s\"", instead);
}

static void check_ib_disable(const Config *config, const Value *variable, const char *text) {
    int64_t value;
    if (parse_digits(text, &value) && value != 0)
        report_tcp(config, variable, "0");
}

static void check_net(const Config *config, const Value *variable, const char *text) {
    if (str_equal_any_case(text, "Socket"))
        report_tcp(config, variable, "IB");
}

static void check_scratch_reclaim(const Config *config, const Value *variable, const char *text) {
    if (!str_equal(text, "1"))
        finding_help(config_report_exclusive(
                         config, &RULE_SCRATCH_RECLAIM, CVSCONF_WARNING, variable,
                         "unless HSA_NO_SCRATCH_RECLAIM is 1, collectives may slow down, or RCCL refuse to start"),
                     "write \"1\"");
}

static const char ALLOCATOR_KEYS[][40] = {"backend",
                                          "expandable_segments",
                                          "garbage_collection_threshold",
                                          "graph_capture_record_stream_reuse",
                                          "large_segment_size_mb",
                                          "max_non_split_rounding_mb",
                                          "max_split_size_mb",
                                          "per_process_memory_fraction",
                                          "pinned_max_cached_size_mb",
                                          "pinned_max_round_threshold_mb",
                                          "pinned_num_register_threads",
                                          "pinned_reserve_segment_size_mb",
                                          "pinned_use_background_threads",
                                          "pinned_use_cuda_host_register",
                                          "pinned_use_hip_host_register",
                                          "release_lock_on_cudamalloc",
                                          "release_lock_on_hipmalloc",
                                          "roundup_power2_divisions"};

/* Returns whether the option is valid. */
static bool check_allocator_option(const Config *config, const Value *variable, char *option) {
    Arena *arena = config->arena;
    Suggestion nearest = {.word = str_trimmed(arena, str_split(&option, ':'))};
    const char *value = option ? str_trimmed(arena, option) : "";
    for (size_t i = 0; i < COUNT_OF(ALLOCATOR_KEYS); i++)
        suggestion_offer(&nearest, ALLOCATOR_KEYS[i]);
    const bool known = nearest.best && str_equal(nearest.best, nearest.word);
    const bool is_switch = str_equal(nearest.word, "expandable_segments");
    if (known && (is_switch ? str_equal(value, "True") || str_equal(value, "False") : value[0]))
        return true;
    finding_suggest(config_report_exclusive(config, &RULE_ALLOCATOR_OPTION, CVSCONF_WARNING, variable,
                                            "%s %s; PyTorch would stop on it", quoted(arena, nearest.word),
                                            !value[0] ? "is not of the form key:value"
                                            : known   ? "must be True or False, with a capital"
                                                      : "is no option of the allocator"),
                    value[0] && !known ? nearest.best : NULL,
                    "write it like \"expandable_segments:True,max_split_size_mb:512\"");
    return false;
}

static void check_allocator(const Config *config, const Value *variable, const char *text) {
    bool in_list = false; /* a value may be a list of its own, as in [256:1,512:2] */
    for (char *rest = arena_string(config->arena, text), *option; (option = str_split(&rest, ','));) {
        const bool starts_option = !in_list && option[0];
        in_list = (in_list || strchr(option, '[')) && !strchr(option, ']');
        if (starts_option && !check_allocator_option(config, variable, option))
            return;
    }
}

void check_variable_spelling(const Config *config, const Value *variable) {
    const char *meant = given(variable) && !variable->field->key ? variable_meant(variable->key) : NULL;
    if (meant)
        finding_suggest(diag_warning(config->diag, &RULE_UNKNOWN_KEY, json_key_place(config->arena, variable->node),
                                     "unknown variable %s; if it is a typo, the setting would have no effect",
                                     quoted(config->arena, variable->key)),
                        meant, "");
}

static const VariableCheck VARIABLES[] = {
    {"HSA_NO_SCRATCH_RECLAIM", check_scratch_reclaim},
    {"NCCL_ALGO", check_nccl_algorithms},
    {"NCCL_IB_DISABLE", check_ib_disable},
    {"NCCL_NET", check_net},
    {"NCCL_PROTO", check_nccl_protocols},
    {"PYTORCH_ALLOC_CONF", check_allocator},
    {"PYTORCH_CUDA_ALLOC_CONF", check_allocator},
    {"PYTORCH_HIP_ALLOC_CONF", check_allocator},
};

void check_common_variable(const Config *config, const Value *variable) {
    run_variable_checks(config, variable, VARIABLES, COUNT_OF(VARIABLES));
}

static void check_common_variables(const Config *config) {
    check_variables(config, VARIABLES, COUNT_OF(VARIABLES));
    VALUE_EACH (variable, config->training->common->container.env.self)
        check_variable_spelling(config, variable);
}

const Check CHECK_VARIABLES = {
    .of_config = check_common_variables,
    .rules = {&RULE_RDMA_OFF, &RULE_NCCL_TUNING, &RULE_SCRATCH_RECLAIM, &RULE_ALLOCATOR_OPTION, &RULE_UNKNOWN_KEY}};

/* ---- Variables that make ROCm misread its GPUs, or hide them ---- */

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

/* ---- Debugging variables, which spoil a measurement ---- */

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
