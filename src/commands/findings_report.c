#include "commands/findings_report.h"

#include "base/limits.h"
#include "base/str.h"
#include "training/jobs/checks.h"
#include "training/jobs/sweep.h"

Report report_begin(Text *out, cvsconf_format format) {
    static const ReportFormat *const formats[] = {[CVSCONF_FORMAT_TEXT] = &TEXT_REPORT,
                                                  [CVSCONF_FORMAT_JSON] = &JSON_REPORT,
                                                  [CVSCONF_FORMAT_GITHUB] = &GITHUB_REPORT,
                                                  [CVSCONF_FORMAT_SARIF] = &SARIF_REPORT};
    if ((size_t)format >= COUNT_OF(formats))
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "findings cannot be written in that format");
    if (format != CVSCONF_FORMAT_TEXT)
        text_for_programs(out);
    return (Report){.format = formats[format], .out = out, .scratch = arena_child(out->arena)};
}

static bool is_cluster_file(const Config *config) {
    return config->sources[SOURCE_CONFIG]->role == SOURCE_CLUSTER;
}

static bool is_unchecked(const Config *config) {
    return config->valid && !config->suite && !is_cluster_file(config);
}

/* Takes out of `printed` the notes that the report gives once for all its configs. */
static void fold_notes(Report *report, const Config *config) {
    Finding **kept = (Finding **)arena_array(report->scratch, report->printed_count, sizeof(Finding *));
    size_t count = 0;
    for (size_t i = 0; i < report->printed_count; i++) {
        Finding *finding = report->printed[i];
        const Rule *noted = finding->severity == CVSCONF_NOTE ? finding->rule : NULL;
        if (noted == &RULE_SINGLE_ON_CLUSTER) {
            report->singles++;
            report->singles_managed = config->cluster.managed;
        } else if (noted != &RULE_MANAGED_RUN || !report->told_managed_run) {
            kept[count++] = finding;
        }
        report->told_managed_run |= noted == &RULE_MANAGED_RUN;
    }
    report->printed = kept;
    report->printed_count = count;
}

void report_add(Report *report, const Config *config) {
    if (report->configs++ == 0 && report->format->begin)
        report->format->begin(report);
    report->invalid += !config->valid;
    report->unchecked += is_unchecked(config);
    if (report->skipped_count > 0 &&
        str_equal(report->skipped[report->skipped_count - 1].path, config->sources[SOURCE_CONFIG]->path))
        report->skipped_with_findings++;
    report->errors += config->findings.errors;
    report->warnings += config->findings.warnings;
    report->omitted += omitted_findings(config);
    report->incomplete |= config->findings.incomplete;
    report->printed = findings_to_print(report->scratch, config);
    report->printed_count = printed_findings(config);
    if (report->format->folds_notes && report->printed_count > 0)
        fold_notes(report, config);
    report->format->add(report, config);
    arena_clear(report->scratch);
    if (text_on_terminal(report->out))
        text_flush(report->out);
}

static void *copy_of(Arena *arena, const void *memory, size_t size) {
    return size ? memcpy(arena_alloc(arena, size), memory, size) : NULL;
}

/* The copy of `source` in `kept`, which gets the file's text when a finding first points into it. */
static Source *kept_source(Config *kept, const Config *config, const Source *source) {
    size_t role = 0;
    while (config->sources[role] != source)
        role++;
    Source *copy = kept->sources[role];
    if (!copy->text.bytes) {
        copy->text = bytes_copy(kept->arena, source->text);
        const bool masked = source->shown.bytes && source->shown.bytes != source->text.bytes;
        copy->shown = masked ? bytes_copy(kept->arena, source->shown) : copy->text;
    }
    return copy;
}

static Finding *kept_finding(Config *kept, const Config *config, const Finding *finding) {
    Arena *arena = kept->arena;
    const Place place = finding->place;
    Finding *copy = arena_alloc(arena, sizeof *copy);
    *copy = (Finding){
        .rule = finding->rule,
        .severity = finding->severity,
        .place = {kept_source(kept, config, place.source), place.start, place.end, arena_string(arena, place.pointer)},
        .from = finding->from,
        .to = finding->to,
        .message = arena_string(arena, finding->message),
        .note = arena_string(arena, finding->note),
        .help = arena_string(arena, finding->help),
        .refused = finding->refused};
    Edit **tail = &copy->edits;
    for (const Edit *edit = finding->edits; edit; edit = edit->next, tail = &(*tail)->next) {
        Source *source = kept_source(kept, config, edit->source);
        source_index(arena, source);
        *tail = arena_alloc(arena, sizeof **tail);
        **tail = (Edit){source, edit->start, edit->end, arena_string(arena, edit->text), NULL};
    }
    return copy;
}

static TrainingConfig *kept_training(Arena *arena, const TrainingConfig *training) {
    const NodeCounts fits = training->fits;
    const TrainingConfig kept = {
        .distributed = training->distributed,
        .sweep = copy_of(arena, &(Sweep){.run_count = training->sweep->run_count}, sizeof(Sweep)),
        .fits = {copy_of(arena, fits.counts, fits.count * sizeof *fits.counts), fits.count, fits.known},
        .skipped = training->skipped ? arena_string(arena, training->skipped) : NULL};
    return copy_of(arena, &kept, sizeof kept);
}

const Config *report_keep(Report *report, Arena *arena, const Config *config) {
    enum { MAX_KEPT_BYTES = 16 << 20, BYTES_PER_FINDING = 512 };
    const Findings *findings = &config->findings;
    size_t bytes = findings->count * BYTES_PER_FINDING;
    for (size_t role = 0; findings->count > 0 && role < SOURCE_ROLES; role++)
        bytes += config->sources[role] ? config->sources[role]->text.size : 0;
    /* A joined suite is in the memory of the load. */
    if (report->kept_bytes + bytes > MAX_KEPT_BYTES || (config->suite && config->suite->parts))
        return NULL;
    report->kept_bytes += bytes;
    Config *kept = arena_alloc(arena, sizeof *kept);
    *kept = (Config){arena,
                     .findings = *findings,
                     .valid = config->valid,
                     .suite = config->suite,
                     .run_name = config->run_name,
                     .cluster = {.nodes = config->cluster.nodes, .managed = config->cluster.managed},
                     .nodes = config->nodes,
                     .training = kept_training(arena, config->training)};
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        const Source *source = config->sources[role];
        if (source && (role == SOURCE_CONFIG || findings->count > 0))
            kept->sources[role] = source_new(arena, source->path, source->role, (FileRead){0});
    }
    kept->findings.items = kept->findings.all = (Finding **)arena_array(arena, findings->count, sizeof(Finding *));
    kept->findings.all_count = findings->count;
    for (size_t i = 0; i < findings->count; i++)
        kept->findings.items[i] = kept_finding(kept, config, findings->items[i]);
    return kept;
}

void report_skip(Report *report, const char *path, const char *kind) {
    Arena *arena = report->out->arena;
    ARENA_PUSH(arena, report->skipped, report->skipped_count, ((Skipped){arena_string(arena, path), kind}));
}

const char *single_node_line(const Report *report) {
    const bool one = report->singles == 1;
    return arena_format(report->scratch, "%zu single-node config%s checked for one node, and need%s %s [%s]",
                        report->singles, one ? " was" : "s were", one ? "s" : "",
                        report->singles_managed ? "a job step on one node" : "a cluster file with one host",
                        RULE_SINGLE_ON_CLUSTER.name);
}

/* Such as "; 3 files skipped (2 inference, 1 rccl)". */
static const char *skipped_summary(const Report *report) {
    Arena *arena = report->scratch;
    Text text = text_new(arena);
    Map listed = {0};
    for (size_t i = 0; i < report->skipped_count; i++) {
        const char *kind = report->skipped[i].kind;
        void **seen = map_slot(arena, &listed, kind);
        if (*seen)
            continue;
        *seen = arena;
        size_t count = 0;
        for (size_t later = i; later < report->skipped_count; later++)
            count += str_equal(report->skipped[later].kind, kind);
        text_printf(&text, "%s%zu %s", i ? ", " : "", count, kind);
    }
    return arena_format(arena, "; %zu file%s skipped (%s)", report->skipped_count, plural(report->skipped_count),
                        text_string(&text));
}

const char *report_counts(const Report *report) {
    const size_t configs = report->configs - report->unchecked;
    return arena_format(report->scratch, "%zu config%s: %zu ok, %zu not; %s%zu error%s, %zu warning%s%s", configs,
                        plural(configs), configs - report->invalid, report->invalid,
                        report->incomplete ? "at least " : "", report->errors, plural(report->errors), report->warnings,
                        plural(report->warnings), report->skipped_count ? skipped_summary(report) : "");
}

const char *finding_in_full(Arena *arena, const Finding *finding) {
    return arena_format(arena, "%s%s%s\nhelp: %s", finding->message, finding->note[0] ? "\nnote: " : "", finding->note,
                        finding->help);
}

void report_end(Report *report, bool complete) {
    const bool written = complete || report->configs > 0 || report->skipped_count > 0;
    if (written && report->configs == 0 && report->format->begin)
        report->format->begin(report);
    if (written && report->format->end)
        report->format->end(report);
    text_flush(report->out);
}

size_t printed_findings(const Config *config) {
    return config->findings.count < LIMIT_PRINTED_FINDINGS ? config->findings.count : LIMIT_PRINTED_FINDINGS;
}

size_t omitted_findings(const Config *config) {
    return config->findings.count - printed_findings(config) + config->findings.incomplete;
}

Finding *const *findings_to_print(Arena *arena, const Config *config) {
    const Findings *all = &config->findings;
    if (all->count <= LIMIT_PRINTED_FINDINGS)
        return all->items;
    size_t places[CVSCONF_ERROR + 1] = {0}, left = LIMIT_PRINTED_FINDINGS;
    for (int severity = CVSCONF_ERROR; severity >= CVSCONF_NOTE; left -= places[severity--]) {
        for (size_t i = 0; i < all->count && places[severity] < left; i++)
            places[severity] += (int)all->items[i]->severity == severity;
    }
    Finding **printed = (Finding **)arena_array(arena, LIMIT_PRINTED_FINDINGS, sizeof(Finding *));
    for (size_t i = 0, count = 0; i < all->count; i++) {
        if (places[all->items[i]->severity] > 0) {
            places[all->items[i]->severity]--;
            printed[count++] = all->items[i];
        }
    }
    return printed;
}

static void add_scope(Text *text, const Config *config) {
    text_printf(text, " (%s", config_suite_name(config));
    if (is_training(config))
        text_printf(text, ", %zu cell%s", config->training->sweep->run_count,
                    plural(config->training->sweep->run_count));
    if (config->nodes && (config->training->distributed || !is_training(config)))
        text_printf(text, ", on %s", nodes_text(text->arena, config->nodes));
    else if (config->training->distributed && config->training->fits.known &&
             (config->training->fits.count || config->findings.count))
        text_printf(text, "; runs on %s", node_counts_text(text->arena, config->training->fits));
    if (config->training->skipped)
        text_printf(text, "; %s not checked", config->training->skipped);
    text_add_char(text, ')');
}

const char *config_summary(Arena *arena, const Config *config) {
    const Findings *findings = &config->findings;
    if (is_unchecked(config))
        return "not checked";
    Text text = text_new(arena);
    if (config->valid)
        text_add(&text, findings->warnings ? "ok, with " : "ok");
    const char *at_least = findings->incomplete ? "at least " : "";
    if (findings->errors || findings->warnings)
        text_add(&text, at_least);
    if (findings->errors)
        text_printf(&text, "%zu error%s%s", findings->errors, plural(findings->errors), findings->warnings ? ", " : "");
    if (findings->warnings)
        text_printf(&text, "%zu warning%s%s", findings->warnings, plural(findings->warnings),
                    config->valid || findings->errors ? "" : ", which --strict counts");
    if (config->suite && findings->format_errors == 0)
        add_scope(&text, config);
    else if (is_cluster_file(config) && config->cluster.nodes)
        text_printf(&text, " (cluster file, %s)", nodes_text(arena, config->cluster.nodes));
    else if (is_cluster_file(config) && config->cluster.managed)
        text_add(&text, " (cluster file of a job step)");
    if (findings->fixable)
        text_printf(&text, "; --fix would correct %s%zu finding%s", at_least, findings->fixable,
                    plural(findings->fixable));
    return text_string(&text);
}
