/* The specs of one cell of a threshold file. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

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

void threshold_cell_read(Config *config, ThresholdCell *cell) {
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
