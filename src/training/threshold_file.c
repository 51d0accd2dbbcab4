/* Which file holds a config's thresholds. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/config.h"
#include "training/sweep.h"
#include "training/thresholds.h"

const Rule RULE_THRESHOLD_FILE = {
    .name = "threshold-file",
    .severity = CVSCONF_ERROR,
    .summary = "a threshold file that cannot be found",
    .why = "threshold_json is a path from the config's folder. If it is empty, exactly one file beside the config must "
           "end in threshold.json. CVS needs the file even when thresholds are not enforced.",
    .wrong = "\"threshold_json\": \"mi300x_threshold\"",
    .right = "\"threshold_json\": \"mi300x_threshold.json\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_THRESHOLD_GPU = {
    .name = "threshold-gpu",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "thresholds of another GPU",
    .why = "CVS does not compare the file's name with gpu_name, so a slow cluster can pass on an older GPU's limits. "
           "For MaxText it is a warning.",
    .wrong = "\"gpu_name\": \"MI325X\", \"threshold_json\": \"mi300x_threshold.json\"",
    .right = "\"gpu_name\": \"MI325X\", \"threshold_json\": \"mi325x_threshold.json\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

static Folder folder_of(Config *config, const char *path) {
    return folder_read(config->arena, path_folder(config->arena, path));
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
    const ThresholdNames names = threshold_names_in(folder_of(config, config->sources[SOURCE_CONFIG]->path));
    if (names.count == 1)
        return names.first;
    Finding *finding =
        config_error(config, &RULE_THRESHOLD_FILE, config->common->threshold_json,
                     "threshold_json names no file, and %zu files beside the config end in " THRESHOLDS_SUFFIX
                     "; CVS needs exactly one",
                     names.count);
    if (names.count > 1)
        finding_help(finding, "name the one to use, such as %s or %s", quoted(config->arena, names.first),
                     quoted(config->arena, names.second));
    else
        finding_help(finding, "put the threshold file beside the config, or write its path in threshold_json");
    finding_refused(finding, true);
    return NULL;
}

static void report_unreadable(Config *config, const char *path, const char *fault) {
    Finding *finding = config_error(config, &RULE_THRESHOLD_FILE, config->common->threshold_json,
                                    "cannot read the threshold file %s: %s; CVS would refuse the config",
                                    quoted(config->arena, path), fault);
    const Folder folder = folder_of(config, path);
    Suggestion suggestion = {.word = path_name(path)};
    for (size_t i = 0; i < folder.count; i++) {
        if (str_ends(folder.entries[i].name, THRESHOLDS_SUFFIX) && !str_equal(folder.entries[i].name, suggestion.word))
            suggestion_offer(&suggestion, folder.entries[i].name);
    }
    if (strchr(path, '{'))
        finding_note(finding, "CVS does not resolve placeholders in threshold_json");
    finding_suggest(finding_refused(finding, true), suggestion.best,
                    "write its path from the config's folder; it must exist even if thresholds are not enforced");
}

static void check_gpu_prefix(Config *config, const char *name) {
    const Gpu *other = gpu_of_file(name);
    if (!other || !config->gpu || other == config->gpu)
        return;
    Finding *finding = config_report(config, &RULE_THRESHOLD_GPU, error_if(!config->suite->takes_any_threshold_name),
                                     config->common->threshold_json,
                                     "the threshold file is for %s, but gpu_name is %s; the wrong limits would apply",
                                     other->name, config->gpu->name);
    const char *own = str_concat(config->arena, str_lower(config->arena, config->gpu->name), strchr(name, '_'), "");
    finding_help(finding, "use %s, or correct gpu_name", quoted(config->arena, own));
}

void threshold_file_open(Config *config) {
    Arena *arena = config->arena;
    if (!usable(config->common->threshold_json))
        return;
    const Given *given = &config->given[SOURCE_THRESHOLDS];
    const char *name = str_trimmed(arena, config->common->threshold_json->text);
    if (!name[0])
        name = !given->file.content.bytes ? sole_sibling(config)
               : given->path              ? path_name(given->path)
                                          : THRESHOLDS_SUFFIX;
    if (!name)
        return;
    const char *path = path_join(arena, path_folder(arena, config->sources[SOURCE_CONFIG]->path), name);
    const bool same = given->file.content.bytes && (!given->path || str_equal(given->path, path));
    const FileRead file = same ? given->file : file_read(arena, path);
    if (file.fault) {
        report_unreadable(config, path, file.fault);
        return;
    }
    check_gpu_prefix(config, path_name(name));
    config_set_source(config, SOURCE_THRESHOLDS, path, file);
}
