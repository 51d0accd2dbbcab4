/* Loads a config's threshold file: finds it, reads its specs, and matches its cells with the sweep's. */
#include "training/limits/thresholds.h"

#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/document.h"
#include "document/splice/splice.h"
#include "training/jobs/sweep.h"
#include "training/training.h"

/* An error while thresholds are enforced, else a warning. */
static cvsconf_severity threshold_severity(const Config *config) {
    return error_if(is_on(config->training->common->enforce_thresholds));
}

const Metric *metric_named(const MetricSet *set, const char *name) {
    for (size_t i = 0; i < set->count; i++) {
        if (str_equal(set->metrics[i].name, name))
            return &set->metrics[i];
    }
    return NULL;
}

const Spec *spec_for(const ThresholdCell *limits, const Metric *metric) {
    for (size_t i = 0; limits && i < limits->count; i++) {
        if (limits->specs[i].metric == metric)
            return &limits->specs[i];
    }
    return NULL;
}

const char *spec_text(Arena *arena, const Spec *spec) {
    const char *value = number_text(arena, spec->value);
    switch (spec->kind) {
    case KIND_MIN:
        return arena_format(arena, ">= %s", value);
    case KIND_MAX:
        return arena_format(arena, "<= %s", value);
    case KIND_WITHIN:
        return arena_format(arena, "%s +- %s%%", value, number_text(arena, spec->tolerance_pct));
    case KIND_MIN_RATIO:
        return arena_format(arena, ">= %s x %s", value,
                            spec->reference ? spec->reference->name + strlen(METRIC_PREFIX)
                                            : number_text(arena, spec->reference_number));
    default:
        return "info";
    }
}

/* ---- Finding the file ---- */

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

static void threshold_file_open(Config *config) {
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

/* ---- The specs of one cell ---- */

const Rule RULE_RATIO_REFERENCE = {
    .name = "ratio-reference",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a ratio with an unusable reference",
    .why = "The reference of min_ratio is the full name of another metric. CVS would look for a number among the "
           "metrics' names too. A metric that is its own reference is an error while thresholds are enforced.",
    .wrong = "{\"kind\": \"min_ratio\", \"value\": 0.9, \"reference\": 500}",
    .right = "{\"kind\": \"min\", \"value\": 450}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/utils/verdict.py", ONLY_READ}},
};

const Rule RULE_UNKNOWN_METRIC = {
    .name = "unknown-metric",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a metric that CVS does not measure",
    .why = "CVS first looks at a spec after all training has ended. Every metric's name starts with \"training.\". "
           "Megatron has throughput_per_gpu, tokens_per_gpu, elapsed_time_per_iteration, mem_usage, lm_loss, "
           "grad_norm, hip_mem_usage_ratio and rocm_mem_usage_ratio. MaxText, where this is a warning, has "
           "tflops_per_sec_per_gpu, tokens_per_sec_per_gpu, tokens_per_sec_total, step_time_seconds, "
           "step_time_mean_ms, final_loss, loss_decreased and eval_loss. TorchTitan has tokens_per_sec, tflops, loss, "
           "grad_norm and mem_usage_gb. All have step_time_p50_ms, step_time_p95_ms, "
           "scaling_efficiency_pct, steps_to_target and time_to_target_seconds.",
    .wrong = "\"training.token_per_gpu\": {\"kind\": \"min\", \"value\": 5000}",
    .right = "\"training.tokens_per_gpu\": {\"kind\": \"min\", \"value\": 5000}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ},
                 {"ROCm/cvs", "35220403", "cvs/lib/training/jaxmaxtext/utils/maxtext_parsing.py", WAS_RUN}},
};

const Rule RULE_ABSENT_METRIC = {
    .name = "absent-metric",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a spec on a metric that this config cannot measure",
    .why =
        "Some metrics exist only on one backend, or only with a scaling baseline or a convergence target. CVS fails a "
        "spec whose metric is missing unless it is optional, even one of the kind info, for which this is a warning.",
    .wrong = "\"training.mem_usage\": {\"kind\": \"max\", \"value\": 0.9}, on Primus",
    .right = "\"training.mem_usage\": {\"kind\": \"max\", \"value\": 0.9, \"optional\": true}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ}},
};

typedef struct {
    Value *self, *kind, *value, *tolerance_pct, *reference, *optional;
} SpecFields;

#define KIND_ROWS(ROW)                                                                                                 \
    ROW("min", KIND_MIN)                                                                                               \
    ROW("max", KIND_MAX)                                                                                               \
    ROW("min_tok_s", KIND_MIN)                                                                                         \
    ROW("max_ms", KIND_MAX) ROW("within", KIND_WITHIN) ROW("min_ratio", KIND_MIN_RATIO) ROW("info", KIND_INFO)
#define KIND_NAME(name, kind) name,
#define KIND_MEANING(name, kind) kind,

static const char *const KIND_NAMES[] = {KIND_ROWS(KIND_NAME) NULL};
static const Kind KINDS[] = {KIND_ROWS(KIND_MEANING)};

static const Field SPEC_FIELDS[] = {
    {FIELD(SpecFields, kind), FIELD_STRING, FIELD_REQUIRED, .about = "how the metric is judged", .choices = KIND_NAMES},
    {FIELD(SpecFields, value), FIELD_NUMBER, .about = "the limit, as a number in the metric's unit"},
    {FIELD(SpecFields, tolerance_pct), FIELD_NUMBER, FIELD_NOT_NEGATIVE,
     .about = "how far from the value `within` passes, in percent", .example = "5"},
    {FIELD(SpecFields, reference), FIELD_SCALAR, .about = "the full name of the metric that `min_ratio` divides by"},
    {FIELD(SpecFields, optional), FIELD_JSON_BOOL, .about = "whether a missing metric is skipped instead of failed"},
};
static const Block SPEC_BLOCK = BLOCK(SpecFields, SPEC_FIELDS);

const Field SPEC_FIELD = {.type = FIELD_OBJECT,
                          .flags = FIELD_DROPS_UNKNOWN,
                          .about = "a spec",
                          .example = "{\"kind\": \"min\", \"value\": 100}",
                          .block = &SPEC_BLOCK};

static const char *nearest_metric(Arena *arena, const MetricSet *set, const char *name) {
    const char *dot = strchr(name, '.');
    Suggestion suggestion = {.word = dot ? dot + 1 : name};
    for (size_t i = 0; i < set->count; i++) {
        if (set->metrics[i].known_as && str_equal(set->metrics[i].known_as, suggestion.word))
            return set->metrics[i].name;
        suggestion_offer(&suggestion, set->metrics[i].name + strlen(METRIC_PREFIX));
    }
    return suggestion.best ? str_concat(arena, METRIC_PREFIX, suggestion.best, "") : NULL;
}

static void offer_rename(Finding *finding, const MetricSet *set, const JsonNode *spec) {
    const char *meant = NULL;
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (is_near_miss(spec->key, set->metrics[i].name) && count++ == 0)
            meant = set->metrics[i].name;
    }
    if (count == 1 && spec->type == CVSCONF_OBJECT && is_sole_misspelling(spec, &STRING_ITEM, meant))
        finding_edit(finding, finding->place, json_quoted(finding->arena, meant));
}

/* Another suite's name for TFLOP/s also holds tokens/s, as in AMD's TorchTitan files, so the unit decides. */
static void offer_either_speed(Finding *finding, const MetricSet *set, const char *name) {
    const Metric *tflops = NULL, *tokens = NULL;
    for (const Metric *metric = set->metrics; metric < set->metrics + set->count; metric++) {
        if (metric->quantity == QUANTITY_TFLOPS && metric->known_as && str_ends(name, metric->known_as))
            tflops = metric;
        if (metric->quantity == QUANTITY_TOKENS_PER_GPU)
            tokens = metric;
    }
    if (tflops && tokens)
        finding_help(finding, "write \"%s\" if the limit is in %s, or \"%s\" if it is in %s", tokens->name,
                     tokens->unit, tflops->name, tflops->unit);
}

static const Metric *find_metric(Config *config, const JsonNode *node, const char *name) {
    const MetricSet *set = config->suite->training->metrics;
    const Metric *metric = metric_named(set, name);
    if (metric)
        return metric;
    Arena *arena = config->arena;
    const Place place = name == node->key ? json_key_place(arena, node) : json_place(arena, node);
    const cvsconf_severity severity = set->skips_missing ? CVSCONF_WARNING : threshold_severity(config);
    Finding *finding =
        finding_suggest(diag_report(config->diag, &RULE_UNKNOWN_METRIC, severity, place,
                                    "unknown metric %s; CVS never measures it, so it gates nothing or fails every run",
                                    quoted(arena, name)),
                        nearest_metric(arena, set, name), "`cvsconf explain unknown-metric` lists the metrics");
    finding->makes_unusable = true;
    offer_either_speed(finding, set, name);
    if (name == node->key)
        offer_rename(finding, set, node);
    return NULL;
}

static bool require(Config *config, const SpecFields *fields, const Value *value, const char *key) {
    if (!value)
        finding_makes_unusable(report_missing(config->diag, threshold_severity(config), fields->self,
                                              field_named(&SPEC_FIELD, key),
                                              "CVS would fail on this spec after all training has ended"));
    return usable(value);
}

static bool read_reference(Config *config, const Value *reference, Spec *spec) {
    if (parse_number(reference->text, &spec->reference_number)) {
        finding_help(config_warning(config, &RULE_RATIO_REFERENCE, reference,
                                    "the reference is a number; CVS would look for a metric of that name"),
                     "name a metric, or use the kind min with the product as its value");
        return true;
    }
    spec->reference = find_metric(config, reference->node, reference->text);
    if (!spec->reference || spec->reference != spec->metric)
        return spec->reference;
    finding_help(
        finding_makes_unusable(config_report(config, &RULE_RATIO_REFERENCE, threshold_severity(config), reference,
                                             "the metric is its own reference, so the ratio is always 1")),
        "name another metric");
    return false;
}

static bool read_limit(Config *config, const SpecFields *fields, Spec *spec) {
    if (!require(config, fields, fields->kind, "kind"))
        return false;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (str_equal(KIND_NAMES[i], fields->kind->text))
            spec->kind = KINDS[i];
    }
    bool valid = spec->kind == KIND_INFO || require(config, fields, fields->value, "value");
    if (spec->kind == KIND_WITHIN)
        valid &= require(config, fields, fields->tolerance_pct, "tolerance_pct");
    if (spec->kind == KIND_MIN_RATIO)
        valid &=
            require(config, fields, fields->reference, "reference") && read_reference(config, fields->reference, spec);
    spec->value = fields->value ? fields->value->number : 0;
    spec->tolerance_pct = fields->tolerance_pct ? fields->tolerance_pct->number : 0;
    spec->optional = is_on(fields->optional);
    return valid && (!fields->optional || usable(fields->optional));
}

static void check_presence(Config *config, const Spec *spec) {
    const MetricSet *set = config->suite->training->metrics;
    if (!set->why_absent || (set->info_may_be_absent && spec->kind == KIND_INFO))
        return;
    const Metric *metric = spec->metric;
    const char *why = set->why_absent(config, metric);
    if (why && spec->optional)
        return;
    if (!why && spec->reference)
        why = set->why_absent(config, metric = spec->reference);
    if (!why)
        return;
    const cvsconf_severity severity = spec->kind == KIND_INFO ? CVSCONF_WARNING : threshold_severity(config);
    finding_help(diag_report(config->diag, &RULE_ABSENT_METRIC, severity, json_key_place(config->arena, spec->node),
                             "%s %s, so CVS would fail this spec on every run", metric->name, why),
                 metric == spec->metric ? "add \"optional\": true, or delete the spec" : "use another reference");
}

static bool read_spec(Config *config, const JsonNode *node, Spec *spec) {
    const Reader reader = {config->diag, &SPEC_FIELD, threshold_severity(config), false, false};
    *spec = (Spec){.node = node, .metric = node->faulty_key ? NULL : find_metric(config, node, node->key)};
    const Value *value = schema_read_item(&reader, &SPEC_FIELD, node);
    if (!usable(value) || !read_limit(config, value->members, spec) || !spec->metric)
        return false;
    check_presence(config, spec);
    return true;
}

static void threshold_cell_read(Config *config, ThresholdCell *cell) {
    const JsonNode *node = cell->node;
    cell->faulty = !json_is(node, CVSCONF_OBJECT);
    if (cell->faulty && !node->faulty)
        finding_help(diag_refusal(config->diag, &RULE_WRONG_TYPE, json_place(config->arena, node),
                                  "a cell must be an object of specs, not %s; CVS would refuse the file",
                                  json_type_name(node)),
                     "write {\"%s\": %s}, or start the key with an underscore if it is a comment",
                     config->suite->training->metrics->metrics[0].name, SPEC_FIELD.example);
    if (cell->faulty)
        return;
    cell->specs = arena_array(config->arena, node->count, sizeof(Spec));
    JSON_EACH (member, node) {
        if (json_is_comment(member) && !config->suite->drops_nested_comments)
            report_comment(config->diag, member, "crash on it after training");
        else if (!json_is_comment(member) && read_spec(config, member, &cell->specs[cell->count]))
            cell->count++;
        else if (!json_is_comment(member))
            cell->faulty = true;
    }
}

/* ---- The file's cells against the sweep's ---- */

const Rule RULE_THRESHOLD_CELLS = {
    .name = "threshold-cells",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "threshold cells that are not the sweep's",
    .why = "The threshold file needs exactly the cells that run, or for MaxText those that are declared, each with a "
           "spec for TFLOP/s, tokens/s, final_loss and loss_decreased. So an edit to the sweep needs the same edit "
           "there. It is a warning while thresholds are not enforced.",
    .wrong = "\"runs\": [\"MBS=4,GBS=256,PRECISION=FP8\"],\nwith thresholds for \"MBS=4,GBS=128,PRECISION=FP8\"",
    .right = "\"runs\": [\"MBS=4,GBS=256,PRECISION=FP8\"],\nwith thresholds for \"MBS=4,GBS=256,PRECISION=FP8\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

const Rule RULE_NO_GATE = {
    .name = "no-gate",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_NOTE,
    .summary = "a cell or a test that gates nothing",
    .why = "With thresholds enforced, a cell that has only info specs, or none, passes at any speed. So does RCCL with "
           "no verify_ switch on, which is a note, and ibperf with no limit to verify, or with an empty list.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=FP8\": {}",
    .right =
        "\"MBS=4,GBS=128,PRECISION=FP8\": {\n  \"training.throughput_per_gpu\": {\"kind\": \"min\", \"value\": 100}\n}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/verdict.py", ONLY_READ}},
};

/* A spare cell is taken for a missing one under its old key only where few are left to compare. */
enum { MAX_TO_PAIR = 32, MAX_EDITS = 8 };

static bool is_expected(const Config *config, const Cell *cell) {
    return cell->runs || config->suite->training->metrics->every_declared;
}

static bool is_missing(const Config *config, const Cell *cell) {
    return is_expected(config, cell) && !cell->limits;
}

static Finding *mismatch(Config *config, Place place, const char *fault) {
    const bool enforced = threshold_severity(config) == CVSCONF_ERROR;
    return finding_refused(diag_report(config->diag, &RULE_THRESHOLD_CELLS, error_if(enforced), place,
                                       "%s; CVS would %s", fault,
                                       enforced ? "refuse the config" : "refuse it with thresholds enforced"),
                           enforced);
}

static Finding *report_misnamed(Config *config, const ThresholdCell *limits, const Cell *cell) {
    Arena *arena = config->arena;
    const char *key = quoted(arena, cell->key);
    Finding *finding = mismatch(config, json_key_place(arena, limits->node),
                                arena_format(arena, "there are thresholds for %s, but the sweep's cell is %s",
                                             quoted(arena, limits->node->key), key));
    return finding_help(finding_explained_by(finding, cell->body),
                        "rename this key to %s, and check that its limits still apply", key);
}

static void pair(Cell *cell, ThresholdCell *limits) {
    cell->limits = limits;
    limits->matched = true;
}

static void pair_by_key(Config *config, ThresholdCell *limits) {
    Cell *cell = map_get(&config->training->sweep->by_key, limits->node->key);
    if (cell && is_expected(config, cell))
        pair(cell, limits);
}

static void pair_loosely(Config *config, ThresholdCell *limits) {
    Cell *cell = limits->matched ? NULL : sweep_find_loosely(config, limits->node->key);
    if (cell && cell->limits) { /* two sets of limits match it, and only the user knows which is meant */
        diag_forbid_rename(config->diag, json_key_place(config->arena, cell->limits->node));
        if (cell->body)
            diag_forbid_rename(config->diag, json_key_place(config->arena, cell->body->node));
    }
    if (!cell || !is_missing(config, cell))
        return;
    pair(cell, limits);
    Finding *finding = report_misnamed(config, limits, cell);
    finding_edit(finding, finding->place, json_quoted(config->arena, cell->key));
    if (limits->record)
        finding_edit(finding, json_key_place(config->arena, limits->record), json_quoted(config->arena, cell->key));
}

/* Changing a batch size in the sweep alone leaves one cell missing and one spare, which is one fault. */
static ThresholdCell *claim_nearest(Config *config, const Cell *cell, bool sole_pair) {
    ThresholdCell *nearest = NULL;
    size_t least = MAX_EDITS + 1 + sole_pair;
    for (size_t i = 0; i < config->training->thresholds->count; i++) {
        ThresholdCell *limits = &config->training->thresholds->cells[i];
        if (limits->matched || (!sole_pair && map_get(&config->training->sweep->by_key, limits->node->key)))
            continue;
        const size_t distance = edit_distance(cell->key, limits->node->key, MAX_EDITS);
        if (distance < least) {
            nearest = limits;
            least = distance;
        }
    }
    if (nearest)
        nearest->matched = true;
    return nearest;
}

static void report_missing_cell(Config *config, const Cell *cell) {
    Arena *arena = config->arena;
    const Place place = json_place_below(arena, json_place(arena, config->training->thresholds->root), cell->key);
    Finding *finding =
        mismatch(config, place, arena_format(arena, "the cell %s has no thresholds", quoted(arena, cell->key)));
    finding_help(finding_explained_by(finding, cell->body),
                 "add it to this file with its specs, or take it out of the sweep");
}

static void report_spare_cell(Config *config, const ThresholdCell *limits) {
    Arena *arena = config->arena;
    const bool declared = map_get(&config->training->sweep->by_key, limits->node->key);
    finding_help(mismatch(config, json_key_place(arena, limits->node),
                          arena_format(arena, "there are thresholds for %s, which %s", quoted(arena, limits->node->key),
                                       declared ? "is not in runs" : "is no cell of the sweep")),
                 declared ? "trimming runs means trimming this file too: delete the cell here, or add it to runs"
                          : "delete it, or start its key with an underscore to keep it as a comment");
}

static void report_unpaired(Config *config) {
    const Sweep *sweep = config->training->sweep;
    const Thresholds *thresholds = config->training->thresholds;
    size_t missing = 0, spare = 0;
    for (size_t i = 0; i < sweep->declared_count; i++)
        missing += is_missing(config, &sweep->declared[i]);
    for (size_t i = 0; i < thresholds->count; i++)
        spare += !thresholds->cells[i].matched;
    for (size_t i = 0; missing > 0 && i < sweep->declared_count; i++) {
        const Cell *cell = &sweep->declared[i];
        if (!is_missing(config, cell))
            continue;
        ThresholdCell *old = missing <= MAX_TO_PAIR && spare <= MAX_TO_PAIR
                                 ? claim_nearest(config, cell, missing == 1 && spare == 1)
                                 : NULL;
        if (old)
            report_misnamed(config, old, cell);
        else
            report_missing_cell(config, cell);
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        if (!thresholds->cells[i].matched && thresholds->cells[i].node->type == CVSCONF_OBJECT)
            report_spare_cell(config, &thresholds->cells[i]);
    }
}

/* CVS asks a spec of the kind info for a value too. */
#define RECORD_ONLY_SPEC "{\"kind\": \"info\", \"value\": 0}"

/* Offers to append a spec that only records the metric, and so changes no verdict. A speed gets no such offer, since
 * the cell would then pass however slow it is. Nor does a cell with a faulty spec, which may be this one misspelt. */
static void offer_record_only(Finding *finding, const ThresholdCell *limits, const Metric *metric) {
    if (metric->quantity != QUANTITY_OTHER || limits->faulty || limits->count == 0 || finding->unstored)
        return;
    const JsonNode *last = limits->specs[limits->count - 1].node;
    const Spacing spacing = spacing_of(finding->arena, limits->node);
    finding_edit(
        finding, (Place){last->source, last->end, last->end, ""},
        arena_format(finding->arena, ",%s\"%s\"%s" RECORD_ONLY_SPEC, spacing.after_comma, metric->name, spacing.colon));
    finding_note(finding, "--fix adds it with the kind info, which sets no limit");
}

/* Reports each required spec that the cell lacks. Returns whether it has them all. */
static bool check_required_specs(Config *config, const ThresholdCell *limits) {
    bool complete = true;
    const MetricSet *set = config->suite->training->metrics;
    for (size_t i = 0; i < set->required; i++) {
        const char *name = set->metrics[i].name;
        if (!json_is(limits->node, CVSCONF_OBJECT) || json_get(limits->node, name))
            continue;
        const Place place = json_place_below(config->arena, json_place(config->arena, limits->node), name);
        Finding *finding = mismatch(config, place, arena_format(config->arena, "this cell has no spec for %s", name));
        finding_help(finding, "add \"%s\": %s", name,
                     set->metrics[i].example ? set->metrics[i].example : SPEC_FIELD.example);
        offer_record_only(finding, limits, &set->metrics[i]);
        complete = false;
    }
    return complete;
}

static void check_gating(Config *config, const ThresholdCell *limits) {
    const bool complete = check_required_specs(config, limits);
    bool gates = false;
    for (size_t i = 0; i < limits->count; i++)
        gates |= limits->specs[i].kind != KIND_INFO;
    if (!gates && !limits->idle && !limits->faulty && complete && is_on(config->training->common->enforce_thresholds))
        finding_help(diag_warning(config->diag, &RULE_NO_GATE, json_place(config->arena, limits->node),
                                  "this cell gates no metric, so any speed would pass"),
                     "add \"%s\": %s", config->suite->training->metrics->metrics[0].name, SPEC_FIELD.example);
}

static void thresholds_match(Config *config) {
    const Thresholds *thresholds = config->training->thresholds;
    for (size_t i = 0; i < thresholds->count; i++)
        pair_by_key(config, &thresholds->cells[i]);
    for (size_t i = 0; i < thresholds->count; i++)
        pair_loosely(config, &thresholds->cells[i]);
    for (size_t i = 0; i < config->training->sweep->declared_count; i++) {
        Cell *cell = &config->training->sweep->declared[i];
        if (cell->id && cell->runs) /* it may share its key, and so its limits, with a declared cell */
            cell->limits = ((const Cell *)map_get(&config->training->sweep->by_key, cell->key))->limits;
        if (cell->limits && !cell->runs)
            thresholds->cells[cell->limits - thresholds->cells].idle = true;
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        if (thresholds->cells[i].matched)
            check_gating(config, &thresholds->cells[i]);
    }
    if (!config->training->sweep->runs_unknown && !thresholds->has_illegible_key)
        report_unpaired(config);
}

/* ---- Loading ---- */

const JsonNode *old_sentence(const JsonNode *root) {
    const JsonNode *node = json_get(root, "_calibration");
    const char *text = json_string(node);
    return text && (str_starts(text, CALIBRATED) || str_starts(text, RESCALED)) ? node : NULL;
}

static void index_origins(Arena *arena, Thresholds *thresholds) {
    const char *comment = json_string(json_get(thresholds->root, "_comment"));
    thresholds->says_uncalibrated = comment && str_starts(comment, "Uncalibrated floors");
    thresholds->sentence = old_sentence(thresholds->root);
    Map lines = {0};
    JSON_EACH (line, json_get(thresholds->root, ORIGINS_KEY)) {
        if (line->key && json_is(line, CVSCONF_STRING))
            *map_slot(arena, &lines, line->key) = line;
    }
    thresholds->has_record = lines.count > 0;
    for (ThresholdCell *cell = thresholds->cells; lines.count && cell < thresholds->cells + thresholds->count; cell++)
        cell->record = map_get(&lines, cell->node->key);
}

static void find_changeme(Diag *diag, const JsonNode *container) {
    JSON_EACH (node, container) {
        if (json_is_comment(node))
            continue;
        if (node->child)
            find_changeme(diag, node);
        else if (holds_changeme(node->text))
            report_changeme(diag, node, node->key ? field_named(&SPEC_FIELD, node->key) : NULL);
    }
}

void thresholds_load(Config *config) {
    Thresholds *thresholds = config->training->thresholds;
    threshold_file_open(config);
    if (config->sources[SOURCE_THRESHOLDS])
        thresholds->root = document_parse(config->diag, config->sources[SOURCE_THRESHOLDS]);
    if (!thresholds->root)
        return;
    find_changeme(config->diag, thresholds->root);
    thresholds->cells = arena_array(config->arena, thresholds->root->count, sizeof(ThresholdCell));
    JSON_EACH (node, thresholds->root) {
        thresholds->has_illegible_key |= node->faulty_key;
        if (!json_is_comment(node))
            thresholds->cells[thresholds->count++].node = node;
    }
    index_origins(config->arena, thresholds);
    for (size_t i = 0; i < thresholds->count; i++)
        threshold_cell_read(config, &thresholds->cells[i]);
    thresholds_match(config);
}
