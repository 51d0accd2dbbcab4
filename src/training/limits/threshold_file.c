/* Which file holds a config's thresholds. */
#include "base/path.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

const Rule RULE_THRESHOLD_FILE = {
    .name = "threshold-file",
    .severity = CVSCONF_ERROR,
    .summary = "a threshold file that cannot be found",
    .why = "threshold_json is a path from the config's folder. If it is empty, exactly one file beside the config must "
           "end in threshold.json. CVS needs the file even when thresholds are not enforced. For a missing file that "
           "has the name of one of AMD's, a recent CVS takes AMD's own; only then can the error be silenced.",
    .wrong = "\"threshold_json\": \"mi300x_threshold\"",
    .right = "\"threshold_json\": \"mi300x_threshold.json\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "5c8a1de4", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_THRESHOLD_GPU = {
    .name = "threshold-gpu",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "thresholds of another GPU",
    .why = "CVS does not compare the file's name with gpu_name, so a slow cluster can pass on an older GPU's limits. "
           "It is a warning for MaxText and TorchTitan, and on MI400X and MI455X.",
    .wrong = "\"gpu_name\": \"MI325X\", \"threshold_json\": \"mi300x_threshold.json\"",
    .right = "\"gpu_name\": \"MI325X\", \"threshold_json\": \"mi325x_threshold.json\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

/* The training suites' threshold files in CVS's package, each named GPU_RUN_threshold.json. */
static const struct {
    char run[44], gpus[36];
} AMD_FILES[] = {
    {"megatron_deepseek-v2-lite_distributed", "mi300x mi325x"},
    {"megatron_deepseek-v2-lite_single", "mi300x mi325x"},
    {"megatron_llama-3.1-405b_distributed", "mi300x mi325x"},
    {"megatron_llama-3.1-8b_distributed", "mi300x mi325x"},
    {"megatron_llama-3.1-8b_single", "mi300x mi325x mi355x mi400x mi455x"},
    {"megatron_llama-3.3-70b_distributed", "mi300x mi325x"},
    {"megatron_llama-3.3-70b_single", "mi300x mi325x mi355x"},
    {"jaxmaxtext_deepseek-v2-lite_distributed", "mi300x mi325x mi355x"},
    {"jaxmaxtext_deepseek-v4-284b_distributed", "mi325x"},
    {"jaxmaxtext_llama-3.1-405b_distributed", "mi325x mi355x"},
    {"jaxmaxtext_llama-3.1-70b_distributed", "mi300x"},
    {"jaxmaxtext_llama-3.1-70b_single", "mi300x mi35x"},
    {"jaxmaxtext_llama-3.1-8b_distributed", "mi300x mi325x mi355x"},
    {"jaxmaxtext_llama-3.3-70b_distributed", "mi300x mi325x mi355x"},
    {"jaxmaxtext_llama-3.3-70b_single", "mi300x"},
    {"torchtitan_deepseek-v2-lite_distributed", "mi355x"},
    {"torchtitan_deepseek-v2-lite_single", "mi355x"},
    {"torchtitan_llama-3.1-405b_distributed", "mi355x"},
    {"torchtitan_llama-3.1-70b_distributed", "mi355x"},
    {"torchtitan_llama-3.1-8b_distributed", "mi355x"},
    {"torchtitan_llama-3.1-8b_single", "mi355x"},
    {"torchtitan_llama-3.3-70b_distributed", "mi355x"},
    {"torchtitan_llama-3.3-70b_single", "mi355x"},
    {"torchtitan_mixtral-8x22b_single", "mi355x"},
    {"torchtitan_qwen3-32b_distributed", "mi355x"},
    {"torchtitan_qwen3-32b_single", "mi355x"},
};

/* Searching more names for a typo, for each config beside them, would take quadratic time. */
enum { MAX_NAMES_TO_SUGGEST_FROM = 256 };

typedef struct {
    const char **names;
    size_t count;
} NameList;

typedef struct ThresholdFolders {
    Arena *arena;
    Map by_path; /* of NameList */
} ThresholdFolders;

static void forget_folders(void *options) {
    ((Options *)options)->threshold_folders = NULL;
}

void remember_threshold_folders(Arena *arena, Options *options) {
    if (options->threshold_folders)
        return;
    *arena_defer(arena, forget_folders) = options;
    options->threshold_folders = arena_alloc(arena, sizeof(ThresholdFolders));
    options->threshold_folders->arena = arena;
}

static NameList *read_names(Arena *arena, Arena *scratch, const char *path) {
    const Folder folder = folder_read(scratch, path);
    NameList *found = arena_alloc(arena, sizeof *found);
    for (size_t i = 0; i < folder.count; i++) {
        if (str_ends(folder.entries[i].name, THRESHOLDS_SUFFIX))
            ARENA_PUSH(arena, found->names, found->count, arena_string(arena, folder.entries[i].name));
    }
    return found;
}

static const NameList *names_beside(Config *config, const char *path) {
    ThresholdFolders *folders = config->options->threshold_folders;
    const char *folder = path_folder(config->arena, path);
    if (!folders)
        return read_names(config->arena, config->arena, folder);
    NameList *found = map_get(&folders->by_path, folder);
    if (!found) {
        found = read_names(folders->arena, config->arena, folder);
        *map_slot(folders->arena, &folders->by_path, arena_string(folders->arena, folder)) = found;
    }
    return found;
}

ThresholdNames threshold_names_in(Folder folder) {
    ThresholdNames names = {0};
    for (size_t i = 0; i < folder.count; i++) {
        if (str_ends(folder.entries[i].name, THRESHOLDS_SUFFIX) && names.count++ < 2)
            *(names.first ? &names.second : &names.first) = folder.entries[i].name;
    }
    return names;
}

static const char *sole_sibling(Config *config) {
    const NameList *found = names_beside(config, config->sources[SOURCE_CONFIG]->path);
    if (found->count == 1)
        return found->names[0];
    Finding *finding =
        config_error(config, &RULE_THRESHOLD_FILE, config->training->common->threshold_json,
                     "threshold_json names no file, and %zu files beside the config end in " THRESHOLDS_SUFFIX
                     "; CVS needs exactly one",
                     found->count);
    if (found->count > 1)
        finding_help(finding, "name the one to use, such as %s or %s", quoted(config->arena, found->names[0]),
                     quoted(config->arena, found->names[1]));
    else
        finding_help(finding, "put the threshold file beside the config, or write its path in threshold_json");
    finding_refused(finding, true);
    return NULL;
}

static bool is_shipped_by_amd(Arena *arena, const char *name) {
    const size_t prefix = strcspn(name, "_");
    for (size_t i = 0; name[prefix] && i < COUNT_OF(AMD_FILES); i++) {
        if (str_equal(name + prefix, str_concat(arena, "_", AMD_FILES[i].run, "_" THRESHOLDS_SUFFIX)))
            return strstr(str_concat(arena, " ", AMD_FILES[i].gpus, " "),
                          str_concat(arena, " ", arena_copy(arena, name, prefix), " "));
    }
    return false;
}

static void report_unreadable(Config *config, const char *path, const char *fault) {
    const bool falls_back =
        (!file_exists(path) || file_is_folder(path)) && is_shipped_by_amd(config->arena, path_name(path));
    Finding *finding =
        config_error(config, &RULE_THRESHOLD_FILE, config->training->common->threshold_json,
                     "cannot read the threshold file %s: %s; %s", quoted(config->arena, path), fault,
                     falls_back ? "CVS 5c8a1de4 would fall back on AMD's file of that name, and gate on AMD's limits"
                                : "CVS would refuse the config");
    finding_refused(finding_makes_unusable(finding), !falls_back);
    const NameList *found = names_beside(config, path);
    Suggestion suggestion = {.word = path_name(path)};
    for (size_t i = 0; i < found->count && found->count <= MAX_NAMES_TO_SUGGEST_FROM; i++) {
        if (!str_equal(found->names[i], suggestion.word))
            suggestion_offer(&suggestion, found->names[i]);
    }
    if (strchr(path, '{'))
        finding_note(finding, "CVS does not resolve placeholders in threshold_json");
    finding_suggest(finding, suggestion.best,
                    "write its path from the config's folder; it must exist even if thresholds are not enforced");
}

static void check_gpu_prefix(Config *config, const char *name) {
    const Gpu *other = gpu_of_file(name);
    if (!other || !config->training->gpu || other == config->training->gpu)
        return;
    /* AMD itself starts a new GPU on an older one's limits. */
    const bool certain = !config->suite->training->takes_any_threshold_name && !config->training->gpu->cvs_commit;
    Finding *finding =
        config_report(config, &RULE_THRESHOLD_GPU, error_if(certain), config->training->common->threshold_json,
                      "the threshold file is for %s, but gpu_name is %s; the wrong limits would apply", other->name,
                      config->training->gpu->name);
    const char *own =
        str_concat(config->arena, str_lower(config->arena, config->training->gpu->name), strchr(name, '_'), "");
    finding_help(finding, "use %s, or correct gpu_name", quoted(config->arena, own));
}

void threshold_file_open(Config *config) {
    Arena *arena = config->arena;
    const InputFile *given = &config->given[SOURCE_THRESHOLDS];
    if (config->options->takes_given_thresholds && given->file.content.bytes) {
        config_set_source(config, SOURCE_THRESHOLDS, given->path ? given->path : THRESHOLDS_SUFFIX, given->file);
        return;
    }
    if (!usable(config->training->common->threshold_json))
        return;
    const char *name = str_trimmed(arena, config->training->common->threshold_json->text);
    if (!name[0])
        name = !given->file.content.bytes ? sole_sibling(config)
               : given->path              ? path_name(given->path)
                                          : THRESHOLDS_SUFFIX;
    if (!name)
        return;
    const char *path = path_join(arena, path_folder(arena, config->sources[SOURCE_CONFIG]->path), name);
    const bool same = given->file.content.bytes && (!given->path || str_equal(given->path, path));
    const FileRead file = same ? given->file : file_set_read(arena, config->options->unsaved, path);
    if (file.fault) {
        report_unreadable(config, path, file.fault);
        return;
    }
    check_gpu_prefix(config, path_name(name));
    config_set_source(config, SOURCE_THRESHOLDS, path, file);
}
