/* What ran, on what, and from which logs it was judged. */

#include "base/str.h"
#include "render/results_page.h"
#include "runs/judge/secrets.h"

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
