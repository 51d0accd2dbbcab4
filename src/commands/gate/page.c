/* Puts the results into the words that the text, JUnit, Markdown and HTML reports share. */
#include "commands/gate/page.h"

#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "commands/failure_report.h"
#include "runs/judge/format.h"

enum { MAX_HOSTS_LISTED = 256 };

void add_as_markup(Text *out, const char *words, const char *special) {
    Text visible = text_new(out->arena);
    text_add_visible(&visible, words, strlen(words));
    for (const char *rest = text_string(&visible); *rest;) {
        const size_t plain = strcspn(rest, special);
        text_add_bytes(out, rest, plain);
        rest += plain;
        if (*rest)
            text_printf(out, "&#%d;", *rest++);
    }
}

void write_entries(const SiteResults *site, EntryWriter *write, Text *out) {
    Arena *scratch = arena_child(out->arena);
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        Text part = text_part_of(out, scratch);
        write(site, entry, &part);
        text_add_text(out, &part);
        arena_clear(scratch);
    }
    arena_drop(scratch);
}

/* What ran, on what, and from which logs it was judged. */

/* A fact that is not known is left out. */
static void add_fact(Arena *arena, PageFacts *facts, const char *label, const char *value, FactKind kind) {
    if (value && value[0])
        ARENA_PUSH(arena, facts->items, facts->count, ((PageFact){label, value, kind}));
}

static void add_count(Arena *arena, PageFacts *facts, const char *label, int64_t count) {
    add_fact(arena, facts, label, count > 0 ? arena_format(arena, "%lld", (long long)count) : NULL, FACT_PHRASE);
}

/* The trainer's own model may be another than the config's name for it suggests. */
static const char *model_title(const Results *results) {
    const char *first = results->count > 0 ? results->cells->job.architecture : NULL;
    for (size_t i = 1; first && i < results->count; i++) {
        const char *other = results->cells[i].job.architecture;
        if (other && !str_equal(first, other))
            return "Several models";
    }
    return results->config->model ? results->config->model : first;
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
    const char *model = model_title(results), *gpu = results->config->gpu, *nodes = node_range(arena, results);
    Text text = text_new(arena);
    text_add(&text, model ? model : "Training");
    if (nodes)
        text_printf(&text, " on %s %s%snode%s", nodes, gpu ? gpu : "", gpu ? " " : "",
                    str_equal(nodes, "1") ? "" : "s");
    else if (gpu)
        text_printf(&text, " on %s", gpu);
    return text_string(&text);
}

StatedSetup stated_setup(const Results *results) {
    const ConfigFacts *config = results->config;
    return (StatedSetup){model_title(results), config->gpu, config->trainer, config->image};
}

PageFacts config_facts(Arena *arena, const Results *results) {
    const StatedSetup setup = stated_setup(results);
    PageFacts facts = {0};
    add_fact(arena, &facts, "Model", setup.model, FACT_PHRASE);
    add_fact(arena, &facts, "GPU", setup.gpu ? setup.gpu : "not stated", FACT_PHRASE);
    add_count(arena, &facts, "GPUs per node", results->config->gpus_per_node);
    add_fact(arena, &facts, "Trainer", setup.trainer, FACT_PHRASE);
    add_fact(arena, &facts, "Image", setup.image, FACT_LITERAL);
    return facts;
}

static const char *hosts_text(Arena *arena, const Results *results) {
    const ConfigFacts *config = results->config;
    if (config->host_count == 0)
        return NULL;
    Text text = text_new(arena);
    size_t listed = 0;
    for (const char *const *host = config->hosts; *host && listed < MAX_HOSTS_LISTED; host++)
        text_printf(&text, "%s%s", listed++ ? ", " : "", *host);
    if ((size_t)config->host_count > listed)
        text_printf(&text, " and %zu more", (size_t)config->host_count - listed);
    text_add(&text, " (from the cluster file");
    text_add(&text, results->cells->measured.nodes == config->host_count ? ")" : "; which of them ran is not known)");
    return text_string(&text);
}

PageFacts run_facts(Arena *arena, const ConfigResults *entry) {
    const Results *results = entry->results;
    const char *nodes = node_range(arena, results);
    PageFacts facts = {0};
    add_fact(arena, &facts, "Nodes", nodes ? nodes : "not known", FACT_PHRASE);
    add_fact(arena, &facts, "Hosts", hosts_text(arena, results), FACT_PHRASE);
    add_fact(arena, &facts, "Checkpoint test", results->checkpoint.status == STATUS_SKIPPED ? "not judged" : NULL,
             FACT_PHRASE);
    add_fact(arena, &facts, "Config", entry->path, FACT_LITERAL);
    add_fact(arena, &facts, "Limits", results->config->limits_path, FACT_LITERAL);
    return facts;
}

void write_config_lines(const Results *results, Text *out) {
    const StatedSetup setup = stated_setup(results);
    const char *const parts[] = {setup.model, setup.gpu, setup.trainer, setup.image};
    const char *hosts = hosts_text(out->arena, results);
    Text stated = text_new(out->arena);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i] && parts[i][0])
            text_printf(&stated, "%s%s", stated.size ? ", " : "", parts[i]);
    }
    text_labelled(out, 0, "from the config: ", text_string(&stated));
    if (hosts)
        text_labelled(out, 0, "hosts: ", hosts);
}

PageFacts cell_facts(Arena *arena, const CellResult *cell) {
    const CellJob *job = &cell->job;
    PageFacts facts = {0};
    add_fact(arena, &facts, "Architecture", job->architecture, FACT_PHRASE);
    add_fact(arena, &facts, "Precision", job->precision, FACT_PHRASE);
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

/* A time of RunPeriod's as "2026-05-11 12:00:04", or without a year as "May 11 12:00:04". */
static const char *moment_text(Arena *arena, const char *iso) {
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const char *time = strchr(iso, 'T') + 1;
    if (iso[0] != '-')
        return arena_format(arena, "%.10s %.8s", iso, time);
    return arena_format(arena, "%s %.2s %.8s", months[(iso[2] - '0') * 10 + iso[3] - '1'], iso + 5, time);
}

const char *period_text(Arena *arena, const Measurement *measured) {
    const RunPeriod period = run_period(arena, measured);
    if (!period.ended)
        return NULL;
    return arena_format(arena, "%s%s %s%s", period.began ? moment_text(arena, period.began) : "",
                        period.began ? " to" : "until", moment_text(arena, period.ended),
                        period.from_text ? ", by the logs' text" : " UTC, by the files' times");
}

const char *calibration_text(Arena *arena, const CellResult *cell) {
    const MeasuredLimits *record = &cell->record;
    bool applies = false;
    for (const MetricCheck *check = cell->checks; check < cell->checks + cell->metric_set->count; check++)
        applies |= check->origin.origin == ORIGIN_MEASURED || check->origin.origin == ORIGIN_RESCALED;
    if (!applies || record->runs == 0)
        return NULL;
    return arena_format(arena, "from %lld run%s%s%s, with a margin of %s%%", (long long)record->runs,
                        plural((size_t)record->runs), record->date ? " on " : "", record->date ? record->date : "",
                        number_text(arena, record->margin_pct));
}

const char *why_no_baseline(Arena *arena, const CellResult *cell) {
    const Failure *failure = cell->baseline ? &cell->baseline->failure : NULL;
    if (!failure || !has_failed(failure))
        return NULL;
    return str_concat(arena,
                      failure->kind == FAILURE_NO_LOG      ? "none, as "
                      : failure->kind <= FAILURE_OTHER_JOB ? "none, as that run cannot be judged: "
                                                           : "none, as that run failed: ",
                      failure_headline(arena, failure), "");
}

PageFacts log_facts(Arena *arena, const CellResult *cell) {
    const Measurement *measured = &cell->measured, *baseline = cell->baseline;
    const bool failed = has_failed(&measured->failure);
    PageFacts facts = {0};
    add_fact(arena, &facts, "Ran", period_text(arena, measured), FACT_PHRASE);
    add_fact(arena, &facts, "Folder", failed || !measured->failure.file ? measured->folder : NULL, FACT_LITERAL);
    add_fact(arena, &facts, "Figures from", failed ? NULL : measured->failure.file, FACT_LITERAL);
    add_fact(arena, &facts, "Searched for errors", searched_text(arena, measured), FACT_PHRASE);
    add_fact(arena, &facts, "No log from",
             measured->nodes_without_log_count
                 ? node_list(arena, measured->nodes_without_log, measured->nodes_without_log_count)
                 : NULL,
             FACT_PHRASE);
    add_fact(arena, &facts, "Calibrated", calibration_text(arena, cell), FACT_PHRASE);
    add_fact(arena, &facts, "Baseline", why_no_baseline(arena, cell), FACT_PHRASE);
    if (baseline && !has_failed(&baseline->failure)) {
        add_fact(arena, &facts, "Baseline", baseline->failure.file, FACT_LITERAL);
        add_fact(arena, &facts, "Baseline ran", period_text(arena, baseline), FACT_PHRASE);
    }
    for (size_t i = 0; i < measured->note_count; i++)
        add_fact(arena, &facts, "Note", measured->notes[i], FACT_PHRASE);
    return facts;
}

PageFacts checkpoint_facts(Arena *arena, const CheckpointResult *checkpoint) {
    PageFacts facts = {0};
    add_fact(arena, &facts, "Loss when saved", figure_text(arena, checkpoint->save_loss, ""), FACT_PHRASE);
    add_fact(arena, &facts, "Loss when resumed", figure_text(arena, checkpoint->resume_loss, ""), FACT_PHRASE);
    return facts;
}

static const char *place_text(Arena *arena, const char *file, uint64_t line) {
    return file && line ? arena_format(arena, "%s:%llu", file, (unsigned long long)line) : file;
}

PageFacts failure_facts(Arena *arena, const Failure *failure) {
    const Cause *cause = &failure->cause;
    const LogLine *evidence = &cause->evidence;
    PageFacts facts = {0};
    add_fact(arena, &facts, "What to do", cause->help, FACT_ADVICE);
    add_fact(arena, &facts, "Cause", cause->name ? cause->name : failure_reason(failure), FACT_LITERAL);
    add_fact(arena, &facts, "Detail", failure->message, FACT_PHRASE);
    add_fact(arena, &facts, "Log",
             evidence->text ? place_text(arena, evidence->file, evidence->line)
                            : place_text(arena, failure->file, failure->line),
             FACT_LITERAL);
    return facts;
}

const QuotedLine *quoted_lines(Arena *arena, const Cause *cause, size_t *count) {
    const LogLine *lines = cause->context_count > 0 ? cause->context : &cause->evidence;
    *count = cause->context_count > 0 ? cause->context_count : cause->evidence.text != NULL;
    if (*count == 0)
        return NULL;
    const int width = (int)strlen(arena_format(arena, "%llu", (unsigned long long)lines[*count - 1].line));
    QuotedLine *quoted = arena_array(arena, *count, sizeof *quoted);
    for (size_t i = 0; i < *count; i++) {
        quoted[i].is_evidence = lines[i].line == cause->evidence.line;
        quoted[i].text = arena_format(arena, "%c %*llu  %s", quoted[i].is_evidence ? '>' : ' ', width,
                                      (unsigned long long)lines[i].line, lines[i].text);
    }
    return quoted;
}

/* Each metric of a cell against its limit and its baseline. */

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

static const char *limit_text(Arena *arena, const Spec *spec, const CellResult *cell) {
    if (!spec || spec->kind == KIND_INFO)
        return "";
    const bool lacks_reference = spec->reference && !has_failed(&cell->measured.failure) &&
                                 isnan(cell->measured.metrics[metric_index(cell->metric_set, spec->reference)]);
    return str_concat(arena, spec_text(arena, spec), lacks_reference ? ", which is missing" : "", "");
}

typedef enum { SIGN_ASCII, SIGN_TYPESET, SIGN_IN_WORDS, SIGN_FORMS } SignForm;

static const char *limit_with_signs(Arena *arena, const char *limit, SignForm form) {
    static const char signs[][SIGN_FORMS][16] = {{">=", "\u2265", "at least"},
                                                 {"<=", "\u2264", "at most"},
                                                 {"<", "<", "below"},
                                                 {"+-", "\u00b1", "give or take"},
                                                 {"x", "\u00d7", "times"}};
    Text text = text_new(arena);
    char *rest = arena_string(arena, limit);
    for (const char *word; (word = str_split(&rest, ' '));) {
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            word = str_equal(word, signs[i][SIGN_ASCII]) ? signs[i][form] : word;
        text_printf(&text, "%s%s", word, rest ? " " : "");
    }
    return text_string(&text);
}

const char *typeset_limit(Arena *arena, const char *limit) {
    return limit_with_signs(arena, limit, SIGN_TYPESET);
}

const char *limit_clause(Arena *arena, const MetricRow *row) {
    return row->limit[0] ? arena_format(arena, "the limit is %s (%s)%s%s", row->limit, row->origin,
                                        row->margin[0] ? ", margin " : "", row->margin)
                         : "";
}

/* A share too small for one decimal keeps its first digit, so that a narrow miss does not read as none. */
static const char *percent_text(Arena *arena, double percent) {
    if (!isfinite(percent))
        return "";
    if (magnitude(percent) < 1e-9)
        return "0.0%";
    return arena_format(arena, magnitude(percent) < 0.05 || magnitude(percent) > 1e9 ? "%+.1g%%" : "%+.1f%%", percent);
}

static MetricRow metric_row(Arena *arena, const CellResult *cell, size_t index) {
    const Metric *metric = &cell->metric_set->metrics[index];
    const MetricCheck *check = &cell->checks[index];
    const double earlier = baseline_figure(cell, index);
    return (MetricRow){.name = metric->name,
                       .key = metric->name + strlen(METRIC_PREFIX),
                       .title = metric_title(arena, metric),
                       .value = metric_text(arena, cell, index),
                       .limit = limit_text(arena, check->spec, cell),
                       .origin = has_limit(check) ? origin_name(check->origin.origin) : "",
                       .margin = percent_text(arena, 100 * check->margin),
                       .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, metric->unit),
                       .change = percent_text(arena, baseline_change_pct(cell, index)),
                       .status = check->status};
}

static MetricRow slope_row(Arena *arena, const ConfigFacts *config, const CellResult *cell) {
    const double earlier = cell->baseline && !is_resized(cell) ? cell->baseline->slope : NAN;
    return (MetricRow){
        .name = "loss_curve",
        .key = "loss slope per step",
        .title = "Loss slope per step",
        .value = cell->measured.lacks_loss ? "not in the logs" : figure_text(arena, cell->measured.slope, ""),
        .limit = str_concat(
            arena, config->format->slope_must_be_below ? "< " : "<= ", number_text(arena, config->max_slope), ""),
        .origin = "config",
        .margin = "",
        .baseline = isnan(earlier) ? "" : figure_text(arena, earlier, ""),
        .change = "",
        .status = cell->loss_curve};
}

static MetricRow regression_row(Arena *arena, const Regression *regression) {
    return (MetricRow){.name = "regression",
                       .key = "regression",
                       .title = "Regression",
                       .value = regression->metric
                                    ? str_concat(arena, figure_text(arena, regression->worse_pct, ""), "%", "")
                                : regression->status == STATUS_FAIL ? "no baseline"
                                                                    : "missing",
                       .limit = str_concat(arena, "<= ", number_text(arena, regression->limit.value), "%"),
                       .origin = "option",
                       .margin = "",
                       .baseline = "",
                       .change = "",
                       .status = regression->status};
}

MetricRows metric_rows(Arena *arena, const ConfigFacts *config, const CellResult *cell) {
    const bool finished = !has_failed(&cell->measured.failure);
    MetricRows rows = {0};
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const bool has_baseline = !isnan(baseline_figure(cell, i));
        if (!check_is_listed(cell, i) && !(finished && (has_baseline || cell->measured.why_missing[i])))
            continue;
        rows.items[rows.count++] = metric_row(arena, cell, i);
        rows.has_baseline |= has_baseline;
    }
    rows.items[rows.count++] = slope_row(arena, config, cell);
    if (cell->regression.limit.given)
        rows.items[rows.count++] = regression_row(arena, &cell->regression);
    return rows;
}

/* The verdicts, each in a word and in a sentence. */

Grade cell_grade(const CellResult *cell) {
    return (Grade){cell->passed ? STATUS_PASS : STATUS_FAIL, cell->passed && cell->met_template_limit};
}

static bool has_uncalibrated_pass(const Results *results) {
    for (size_t i = 0; i < results->count; i++) {
        if (cell_grade(&results->cells[i]).uncalibrated)
            return true;
    }
    return false;
}

Grade config_grade(const ConfigResults *entry) {
    if (!entry->results || !entry->results->passed)
        return grade_of(STATUS_FAIL);
    return (Grade){STATUS_PASS, has_uncalibrated_pass(entry->results)};
}

Grade site_grade(const SiteResults *site) {
    Grade grade = grade_of(site->passed ? STATUS_PASS : STATUS_FAIL);
    for (size_t i = 0; site->passed && i < site->count; i++)
        grade.uncalibrated |= config_grade(&site->configs[i]).uncalibrated;
    return grade;
}

const char *grade_word(Grade grade) {
    static const char words[][9] = {[STATUS_SKIPPED] = "Skipped",
                                    [STATUS_RECORDED] = "Recorded",
                                    [STATUS_PASS] = "Passed",
                                    [STATUS_FAIL] = "Failed"};
    return grade.uncalibrated ? "Passed, uncalibrated" : words[grade.status];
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

const char *regression_outcome(Arena *arena, const CellResult *cell) {
    const Regression *regression = &cell->regression;
    if (!regression->metric)
        return has_failed(&cell->baseline->failure) ? "There is no baseline to compare the run with."
                                                    : "The run has no speed or step time in common with its baseline.";
    if (regression->worse_pct <= 0)
        return "No speed or step time is worse than the baseline's.";
    return arena_format(arena, "%s is %s%% worse than the baseline's, and may be at most %s%% worse.",
                        metric_title(arena, regression->metric), figure_text(arena, regression->worse_pct, ""),
                        number_text(arena, regression->limit.value));
}

const char *cell_outcome(Arena *arena, const ConfigFacts *config, const CellResult *cell) {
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
        return arena_format(arena, "The run missed %zu of %zu limit%s%s %s", missed, met + missed, plural(met + missed),
                            missed > 1 ? ". The first:" : ":",
                            str_equal(first->name, "regression")
                                ? regression_outcome(arena, cell)
                                : arena_format(arena, "%s is %s, and must be %s.", first->title, first->value,
                                               limit_with_signs(arena, first->limit, SIGN_IN_WORDS)));
    if (met > 2)
        return arena_format(arena, "The run finished and met all %zu limits.", met);
    if (met == 2)
        return "The run finished and met both limits.";
    return met ? "The run finished and met its one limit." : "The run finished. It was held to no limit.";
}

const char *config_caveat(Arena *arena, const Results *results) {
    bool lacks_logs = false;
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++)
        lacks_logs |= cell->passed && cell->measured.nodes_without_log_count > 0;
    const char *limits =
        !results->config->enforces_thresholds
            ? "Thresholds are not enforced: the metrics are only recorded, and a missed limit fails nothing."
        : has_uncalibrated_pass(results)
            ? "A template's limits are floors that nobody measured, so a much slower run would pass too."
            : "";
    return str_concat(arena, limits, limits[0] && lacks_logs ? " " : "",
                      lacks_logs ? "Some nodes left no log, so an error on one of them would not show here." : "");
}

size_t passed_cells(const Results *results) {
    size_t passed = 0;
    for (size_t i = 0; i < results->count; i++)
        passed += results->cells[i].passed;
    return passed;
}

const char *config_outcome(Arena *arena, const ConfigResults *entry) {
    const Results *results = entry->results;
    if (!results)
        return str_concat(arena, "It could not be judged: ", entry->why_not ? entry->why_not : "no reason is known",
                          "");
    const Status checkpoint = results->checkpoint.status;
    return arena_format(arena, "%zu of %zu cell%s passed.%s", passed_cells(results), results->count,
                        plural(results->count),
                        checkpoint == STATUS_FAIL   ? " The checkpoint test failed."
                        : checkpoint == STATUS_PASS ? " The checkpoint test passed."
                                                    : "");
}

const char *site_count(Arena *arena, const SiteResults *site) {
    size_t passed = 0;
    for (size_t i = 0; i < site->count; i++)
        passed += config_grade(&site->configs[i]).status == STATUS_PASS;
    return arena_format(arena, "%zu of %zu %s%s passed", passed, site->count, site->run_count ? "run" : "config",
                        plural(site->count));
}

const char *site_outcome(Arena *arena, const SiteResults *site) {
    if (!has_summary(site)) {
        const char *speed = speed_comparison(arena, slowest_cell(site->configs->results));
        return arena_format(
            arena, "%s%s", config_outcome(arena, site->configs),
            speed
                ? str_concat(arena, site->configs->results->count > 1 ? " The worst change: " : " Speed: ", speed, ".")
                : "");
    }
    size_t unjudged = 0;
    for (size_t i = 0; i < site->count; i++)
        unjudged += !site->configs[i].results;
    return str_concat(arena, site_count(arena, site), ".",
                      unjudged ? arena_format(arena, " %zu could not be judged.", unjudged) : "");
}

const char *checkpoint_outcome(Arena *arena, const Results *results) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    return str_concat(arena,
                      checkpoint->status == STATUS_FAIL ? "The test failed: " : "The run was saved and resumed: ",
                      checkpoint->message, ".");
}

/* Summaries: a row for each cell, config or run. */

static const char *speed_text(Arena *arena, const CellResult *cell) {
    return cell && !isnan(cell_speed(cell)) ? figure_text(arena, cell_speed(cell), cell->speed->unit) : "";
}

const char *speed_comparison(Arena *arena, const CellResult *cell) {
    const char *change = percent_text(arena, cell ? speed_change_pct(cell) : NAN);
    const char *from_median = percent_text(arena, cell ? cell->from_median_pct : NAN);
    if (!change[0] && !from_median[0])
        return NULL;
    return arena_format(arena, "%s per GPU%s%s", speed_text(arena, cell),
                        change[0] ? str_concat(arena, ", ", change, " against the baseline") : "",
                        from_median[0] ? str_concat(arena, ", ", from_median, " against the median") : "");
}

/* `cell` has the speed of the row, and may be NULL. */
static void add_summary_row(Arena *arena, Summary *summary, SummaryRow row, const CellResult *cell) {
    row.speed = speed_text(arena, cell);
    row.change = percent_text(arena, cell ? speed_change_pct(cell) : NAN);
    row.from_median = percent_text(arena, cell ? cell->from_median_pct : NAN);
    summary->has_baseline |= cell && cell->baseline;
    summary->has_median |= row.from_median[0] != '\0';
    ARENA_PUSH(arena, summary->rows, summary->count, row);
}

Summary cell_summary(Arena *arena, const Results *results) {
    Summary summary = {.subject = "Cell"};
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++) {
        const SummaryRow row = {cell->job.key, "", cell_grade(cell), cell_outcome(arena, results->config, cell), "",
                                .speed_of = ""};
        add_summary_row(arena, &summary, row, cell);
    }
    return summary;
}

/* Why the config failed, or else what weakens its pass. */
static const char *config_detail(Arena *arena, const Results *results) {
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++) {
        if (cell->passed)
            continue;
        const char *outcome = cell_outcome(arena, results->config, cell);
        return results->count > 1 ? str_concat(arena, cell->job.key, ": ", outcome) : outcome;
    }
    return results->passed ? config_caveat(arena, results) : checkpoint_outcome(arena, results);
}

Summary site_summary(Arena *arena, const SiteResults *site, const ConfigResults *first) {
    Summary summary = {.subject = site->run_count ? "Logs" : "Config"};
    Arena *scratch = arena_child(arena);
    for (const ConfigResults *entry = first; entry < first + (site->run_count ? site->run_count : site->count);
         entry++) {
        const Results *results = entry->results;
        const CellResult *slowest = slowest_cell(results);
        const SummaryRow row = {entry->logs ? entry->logs : entry->path,
                                results && !entry->logs ? config_headline(arena, results) : "",
                                config_grade(entry),
                                config_outcome(arena, entry),
                                results ? arena_string(arena, config_detail(scratch, results)) : "",
                                .speed_of = results && slowest && results->count > 1 ? slowest->job.key : ""};
        add_summary_row(arena, &summary, row, slowest);
        arena_clear(scratch);
    }
    arena_drop(scratch);
    return summary;
}
