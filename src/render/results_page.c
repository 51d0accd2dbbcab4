#include "render/results_page.h"

#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "runs/judge/secrets.h"

/* What ran, on what, and from which logs it was judged. */

/* A fact that is not known is left out. */
static void add_fact(Arena *arena, Facts *facts, const char *label, const char *value, FactKind kind) {
    if (value && value[0])
        ARENA_PUSH(arena, facts->items, facts->count, ((Fact){label, value, kind}));
}

static void add_count(Arena *arena, Facts *facts, const char *label, int64_t count) {
    add_fact(arena, facts, label, count > 0 ? arena_format(arena, "%lld", (long long)count) : NULL, FACT_PHRASE);
}

/* The trainer's own model may be another than the config's name for it suggests. */
static const char *architecture(const CellResult *cell) {
    return cell->job->model ? cell->job->model->title : NULL;
}

/* Suites keep the name at different depths. The nearest counts, so that a cell's own does not stand for all. */
static const char *stated_model(const JsonNode *root) {
    const char *deeper = NULL;
    JSON_EACH (block, root) {
        if (json_is_comment(block))
            continue;
        const char *name = json_string(json_get(block, "model_name"));
        if (name && name[0])
            return name;
        JSON_EACH (inner, block) {
            if (!deeper && !json_is_comment(inner))
                deeper = json_string(json_get(inner, "model_name"));
        }
    }
    return deeper && deeper[0] ? deeper : NULL;
}

static const char *model_title(const Results *results) {
    const char *first = results->count > 0 ? architecture(results->cells) : NULL;
    for (size_t i = 1; first && i < results->count; i++) {
        const char *other = architecture(&results->cells[i]);
        if (other && !str_equal(first, other))
            return "Several models";
    }
    const char *name = stated_model(results->config->root);
    return name ? name : first;
}

static const char *gpu_title(const Config *config) {
    const char *name = value_string(config->common->gpu_name);
    return name && name[0] ? name : config->gpu ? config->gpu->name : NULL;
}

/* "2", or "2 to 4" where the cells differ; NULL if it is not known. */
static const char *node_range(Arena *arena, const Results *results) {
    int64_t fewest = 0, most = 0;
    for (size_t i = 0; i < results->count; i++) {
        const int64_t nodes = results->cells[i].measured.nodes;
        fewest = nodes > 0 && (fewest == 0 || nodes < fewest) ? nodes : fewest;
        most = nodes > most ? nodes : most;
    }
    if (fewest < most)
        return arena_format(arena, "%lld to %lld", (long long)fewest, (long long)most);
    most = most ? most : results->config->nodes;
    return most ? arena_format(arena, "%lld", (long long)most) : NULL;
}

const char *config_headline(Arena *arena, const Results *results) {
    const char *model = model_title(results), *gpu = gpu_title(results->config), *nodes = node_range(arena, results);
    Text text = text_new(arena);
    text_add(&text, model ? model : "Training");
    if (nodes)
        text_printf(&text, " on %s %s%snode%s", nodes, gpu ? gpu : "", gpu ? " " : "",
                    str_equal(nodes, "1") ? "" : "s");
    else if (gpu)
        text_printf(&text, " on %s", gpu);
    return text_string(&text);
}

Facts config_facts(Arena *arena, const Results *results) {
    const Config *config = results->config;
    const char *image = value_string(config->common->container.image);
    const char *gpu = gpu_title(config), *nodes = node_range(arena, results);
    const Source *limits = config->sources[SOURCE_THRESHOLDS];
    Facts facts = {0};
    add_fact(arena, &facts, "Model", model_title(results), FACT_PHRASE);
    add_fact(arena, &facts, "GPU", gpu ? gpu : "not stated", FACT_PHRASE);
    add_fact(arena, &facts, "Nodes", nodes ? nodes : "not known", FACT_PHRASE);
    add_count(arena, &facts, "GPUs per node", config->hardware.gpus_per_node);
    add_fact(arena, &facts, "Trainer", config_backend(config), FACT_PHRASE);
    add_fact(arena, &facts, "Checkpoint test", results->checkpoint.status == STATUS_SKIPPED ? "not judged" : NULL,
             FACT_PHRASE);
    add_fact(arena, &facts, "Image", image ? without_secrets(arena, NULL, image) : NULL, FACT_LITERAL);
    add_fact(arena, &facts, "Config", config->sources[SOURCE_CONFIG]->path, FACT_LITERAL);
    add_fact(arena, &facts, "Limits", limits ? limits->path : NULL, FACT_LITERAL);
    return facts;
}

Facts cell_facts(Arena *arena, const CellResult *cell) {
    const Job *job = cell->job;
    Facts facts = {0};
    add_fact(arena, &facts, "Architecture", architecture(cell), FACT_PHRASE);
    add_fact(arena, &facts, "Precision", job->precision ? job->precision->name : NULL, FACT_PHRASE);
    add_count(arena, &facts, "Micro batch", job->micro_batch);
    add_count(arena, &facts, "Global batch", job->global_batch);
    add_count(arena, &facts, "Sequence", job->sequence);
    add_count(arena, &facts, "Steps planned", job->steps);
    return facts;
}

static const char *searched_text(Arena *arena, const Measurement *measured) {
    const size_t logs = measured->logs_searched;
    if (logs == 0)
        return NULL;
    const char *text = arena_format(arena, "%zu log%s", logs, plural(logs));
    return measured->nodes > 0 ? arena_format(arena, "%s, of %lld node%s", text, (long long)measured->nodes,
                                              plural((size_t)measured->nodes))
                               : text;
}

Facts log_facts(Arena *arena, const CellResult *cell) {
    const Measurement *measured = &cell->measured, *baseline = cell->baseline;
    const bool failed = has_failed(&measured->failure);
    Facts facts = {0};
    add_fact(arena, &facts, "Folder", failed || !measured->failure.file ? measured->folder : NULL, FACT_LITERAL);
    add_fact(arena, &facts, "Figures from", failed ? NULL : measured->failure.file, FACT_LITERAL);
    add_fact(arena, &facts, "Searched for errors", searched_text(arena, measured), FACT_PHRASE);
    add_fact(arena, &facts, "No log from",
             measured->nodes_without_log_count
                 ? node_list(arena, measured->nodes_without_log, measured->nodes_without_log_count)
                 : NULL,
             FACT_PHRASE);
    for (size_t i = 0; i < measured->note_count; i++)
        add_fact(arena, &facts, "Note", measured->notes[i], FACT_PHRASE);
    if (baseline && has_failed(&baseline->failure))
        add_fact(arena, &facts, "Baseline",
                 baseline->failure.kind == FAILURE_NO_LOG ? "it has no log of this cell"
                                                          : "that run failed, so it has no figures",
                 FACT_PHRASE);
    else if (baseline)
        add_fact(arena, &facts, "Baseline", baseline->failure.file, FACT_LITERAL);
    if (baseline && baseline->nodes > 0 && measured->nodes > 0 && baseline->nodes != measured->nodes)
        add_count(arena, &facts, "Baseline's nodes", baseline->nodes);
    return facts;
}

Facts checkpoint_facts(Arena *arena, const CheckpointResult *checkpoint) {
    Facts facts = {0};
    add_fact(arena, &facts, "Loss when saved", figure_text(arena, checkpoint->save_loss, ""), FACT_PHRASE);
    add_fact(arena, &facts, "Loss when resumed", figure_text(arena, checkpoint->resume_loss, ""), FACT_PHRASE);
    return facts;
}

static const char *place_text(Arena *arena, const char *file, uint64_t line) {
    return file && line ? arena_format(arena, "%s:%llu", file, (unsigned long long)line) : file;
}

Facts failure_facts(Arena *arena, const Config *config, const Failure *failure) {
    const Cause *cause = &failure->cause;
    const LogLine *evidence = &cause->evidence;
    Facts facts = {0};
    add_fact(arena, &facts, "What to do", cause->help, FACT_ADVICE);
    add_fact(arena, &facts, "Cause", cause->name ? cause->name : failure_reason(failure), FACT_LITERAL);
    add_fact(arena, &facts, "Detail", without_secrets(arena, config, failure->message), FACT_PHRASE);
    add_fact(arena, &facts, "Log",
             evidence->text ? place_text(arena, evidence->file, evidence->line)
                            : place_text(arena, failure->file, failure->line),
             FACT_LITERAL);
    return facts;
}

const QuotedLine *quoted_lines(Arena *arena, const Config *config, const Cause *cause, size_t *count) {
    const LogLine *lines = cause->context_count > 0 ? cause->context : &cause->evidence;
    *count = cause->context_count > 0 ? cause->context_count : cause->evidence.text != NULL;
    if (*count == 0)
        return NULL;
    const int width = (int)strlen(arena_format(arena, "%llu", (unsigned long long)lines[*count - 1].line));
    QuotedLine *quoted = arena_array(arena, *count, sizeof *quoted);
    for (size_t i = 0; i < *count; i++) {
        quoted[i].is_evidence = lines[i].line == cause->evidence.line;
        quoted[i].text = arena_format(arena, "%c %*llu  %s", quoted[i].is_evidence ? '>' : ' ', width,
                                      (unsigned long long)lines[i].line, without_secrets(arena, config, lines[i].text));
    }
    return quoted;
}

/* Each metric of a cell against its limit and its baseline. */

#define AT_LEAST "\u2265 "
#define AT_MOST "\u2264 "

/* How the words of a metric's name are written. Its unit stands beside the figure instead. */
static const char *title_word(const char *word) {
    static const struct {
        char word[8], written[8];
    } words[] = {{"gpu", "GPU"},    {"hip", "HIP"},     {"rocm", "ROCm"}, {"lm", "LM"}, {"tflops", "TFLOP"},
                 {"mem", "memory"}, {"sec", "second"},  {"ms", ""},       {"pct", ""},  {"seconds", ""},
                 {"p50", "(p50)"},  {"mean", "(mean)"}, {"p95", "(p95)"}, {"gb", ""}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_equal(word, words[i].word))
            return words[i].written;
    }
    return word;
}

static const char *metric_title(Arena *arena, const Metric *metric) {
    Text text = text_new(arena);
    char *rest = arena_string(arena, metric->name + strlen(METRIC_PREFIX));
    for (const char *word; (word = str_split(&rest, '_'));) {
        word = title_word(word);
        text_printf(&text, "%s%s", text.size && word[0] ? " " : "", word);
    }
    char *title = text_string(&text);
    if (str_equal(title, "TFLOP"))
        return "Throughput";
    title[0] = str_upper(arena, title)[0];
    return title;
}

static const char *limit_text(Arena *arena, const Spec *spec) {
    if (!spec || spec->kind == KIND_INFO)
        return "";
    const char *value = number_text(arena, spec->value);
    if (spec->kind == KIND_WITHIN)
        return arena_format(arena, "%s \u00b1 %s%%", value, number_text(arena, spec->tolerance_pct));
    if (spec->kind == KIND_MIN_RATIO)
        return arena_format(arena, AT_LEAST "%s \u00d7 %s", value,
                            spec->reference ? metric_title(arena, spec->reference)
                                            : number_text(arena, spec->reference_number));
    return str_concat(arena, spec->kind == KIND_MIN ? AT_LEAST : AT_MOST, value, "");
}

/* A share too small for one decimal keeps its first digit, so that a narrow miss does not read as none. */
static const char *percent_text(Arena *arena, double share) {
    const double percent = 100 * share;
    if (!isfinite(percent))
        return "";
    if (magnitude(percent) < 1e-9)
        return "0.0%";
    return arena_format(arena, magnitude(percent) < 0.05 || magnitude(percent) > 1e9 ? "%+.1g%%" : "%+.1f%%", percent);
}

static MetricRow metric_row(Arena *arena, const CellResult *cell, size_t index, double earlier) {
    const Metric *metric = &cell->metric_set->metrics[index];
    const MetricCheck *check = &cell->checks[index];
    const double value = cell->measured.metrics[index];
    return (MetricRow){.key = metric->name + strlen(METRIC_PREFIX),
                       .title = metric_title(arena, metric),
                       .value = metric_text(arena, cell, index),
                       .limit = limit_text(arena, check->spec),
                       .margin = percent_text(arena, check->margin),
                       .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, metric->unit),
                       .change = earlier == 0 ? "" : percent_text(arena, (value - earlier) / magnitude(earlier)),
                       .status = check->status};
}

static MetricRow slope_row(Arena *arena, const Config *config, const CellResult *cell) {
    const double earlier = cell->baseline ? cell->baseline->slope : NAN;
    return (MetricRow){.key = "loss slope",
                       .title = "Loss slope per step",
                       .value = figure_text(arena, cell->measured.slope, ""),
                       .limit = str_concat(arena, slope_must_be_below(config) ? "< " : AT_MOST,
                                           number_text(arena, config->common->loss_curve.max_slope->number), ""),
                       .margin = "",
                       .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, ""),
                       .change = "",
                       .status = cell->loss_curve};
}

MetricRows metric_rows(Arena *arena, const Config *config, const CellResult *cell) {
    MetricRows rows = {0};
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const double earlier = cell->baseline ? cell->baseline->metrics[i] : NAN;
        if (!check_is_listed(cell, i) && (isnan(earlier) || has_failed(&cell->measured.failure)))
            continue;
        rows.items[rows.count++] = metric_row(arena, cell, i, earlier);
        rows.has_baseline |= !isnan(earlier);
    }
    if (!has_failed(&cell->measured.failure))
        rows.items[rows.count++] = slope_row(arena, config, cell);
    return rows;
}

/* The verdicts, each in a sentence. */

const char *verdict_word(Status status) {
    static const char words[][9] = {[STATUS_SKIPPED] = "Skipped",
                                    [STATUS_RECORDED] = "Recorded",
                                    [STATUS_PASS] = "Passed",
                                    [STATUS_FAIL] = "Failed"};
    return words[status];
}

static const char *failure_outcome(Arena *arena, const Failure *failure) {
    const Cause *cause = &failure->cause;
    Text text = text_new(arena);
    text_add(&text, cause->of_smoke_test ? "Not run, because the smoke test failed: "
                    : failure->kind <= FAILURE_OTHER_JOB && !cause->is_known ? "The run cannot be judged: "
                                                                             : "The run failed: ");
    text_add(&text, cause->summary ? cause->summary : failure_summary(failure));
    if (cause->name && cause->node != NO_NODE)
        text_printf(&text, " (node %lld%s%s)", (long long)cause->node, cause->host ? ", " : "",
                    cause->host ? cause->host : "");
    text_add_char(&text, '.');
    return text_string(&text);
}

const char *cell_outcome(Arena *arena, const Config *config, const CellResult *cell) {
    if (has_failed(&cell->measured.failure))
        return failure_outcome(arena, &cell->measured.failure);
    const MetricRows rows = metric_rows(arena, config, cell);
    const MetricRow *first = NULL;
    size_t met = 0, missed = 0;
    for (const MetricRow *row = rows.items; row < rows.items + rows.count; row++) {
        met += row->status == STATUS_PASS;
        if (row->status == STATUS_FAIL && missed++ == 0)
            first = row;
    }
    if (first)
        return arena_format(arena, "The run missed %zu of %zu limit%s%s %s is %s, and must be %s.", missed,
                            met + missed, plural(met + missed), missed > 1 ? ". The first:" : ":", first->title,
                            first->value, first->limit);
    if (met > 2)
        return arena_format(arena, "The run finished and met all %zu limits.", met);
    if (met == 2)
        return "The run finished and met both limits.";
    return met ? "The run finished and met its one limit." : "The run finished. It was held to no limit.";
}

const char *first_failure(Arena *arena, const Results *results) {
    for (size_t i = 0; results && i < results->count; i++) {
        if (!results->cells[i].passed)
            return cell_outcome(arena, results->config, &results->cells[i]);
    }
    return NULL;
}

const char *config_caveat(const Results *results) {
    if (!results)
        return NULL;
    if (is_off(results->config->common->enforce_thresholds))
        return "Thresholds are not enforced: the metrics are only recorded, and a missed limit fails nothing.";
    for (size_t i = 0; i < results->count; i++) {
        const Measurement *measured = &results->cells[i].measured;
        if (results->cells[i].passed && measured->nodes_without_log_count > 0)
            return "Some nodes left no log, so an error on one of them would not show here.";
    }
    return NULL;
}

const char *config_outcome(Arena *arena, const ConfigResults *entry) {
    const Results *results = entry->results;
    if (!results)
        return str_concat(arena, "It could not be judged: ",
                          without_secrets(arena, NULL, entry->why_not ? entry->why_not : "no reason is known"), "");
    const Status checkpoint = results->checkpoint.status;
    size_t passed = 0;
    for (size_t i = 0; i < results->count; i++)
        passed += results->cells[i].passed;
    return arena_format(arena, "%zu of %zu cell%s passed.%s", passed, results->count, plural(results->count),
                        checkpoint == STATUS_FAIL   ? " The checkpoint test failed."
                        : checkpoint == STATUS_PASS ? " The checkpoint test passed."
                                                    : "");
}

const char *site_outcome(Arena *arena, const SiteResults *site) {
    if (site->count == 1)
        return config_outcome(arena, site->configs);
    size_t passed = 0, unjudged = 0;
    for (size_t i = 0; i < site->count; i++) {
        passed += config_status(&site->configs[i]) == STATUS_PASS;
        unjudged += !site->configs[i].results;
    }
    return arena_format(arena, "%zu of %zu configs passed.%s", passed, site->count,
                        unjudged ? arena_format(arena, " %zu could not be judged.", unjudged) : "");
}

const char *checkpoint_outcome(Arena *arena, const Results *results) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    return str_concat(arena,
                      checkpoint->status == STATUS_FAIL ? "The test failed: " : "The run was saved and resumed: ",
                      without_secrets(arena, results->config, checkpoint->message), ".");
}
