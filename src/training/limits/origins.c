/* Reads and writes a threshold file's record of where each limit came from, and recognises a template's floors. */
#include "training/limits/origins.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "document/splice/splice.h"
#include "training/jobs/fit.h"
#include "training/jobs/sweep_format.h"

/* ---- A template's uncalibrated floors ---- */

/* Each resize rounded a step time up to four digits. */
static const double STEP_TIME_ROUNDING = 1.003;

/* The templates whose floor on tokens/s does not come from flops_per_token(). */
static const struct {
    const char *model;
    double tokens;
} OTHER_TOKEN_FLOORS[] = {{"deepseek3-671b", 390}, {"deepseek4-284b", 1100}};

double token_floor(const Suite *suite, double flops_per_token) {
    const double rate = FLOOR_TFLOPS * 1e12 / flops_per_token;
    if (!suite->training->sweep_format->coarse_token_floor || rate < 10 || rate > INT32_MAX)
        return round_outwards(rate, false);
    int64_t unit = 1, digits = (int64_t)rate;
    for (; digits >= 100; digits /= 10)
        unit *= 10;
    return (double)(digits * unit);
}

/* The value of a spec that has this kind, a value and nothing else; otherwise 0. */
static double plain_limit(const JsonNode *spec, const char *kind) {
    const JsonNode *value = json_get(spec, "value");
    const char *written = json_string(json_get(spec, "kind"));
    return json_is(value, CVSCONF_NUMBER) && spec->count == 2 && written && str_equal(written, kind) ? value->number
                                                                                                     : 0;
}

static bool has_tflops_floor(const Config *config, const JsonNode *limits) {
    JSON_EACH (spec, limits) {
        const Metric *metric = metric_named(config->suite->training->metrics, spec->key);
        if (metric && metric->quantity == QUANTITY_TFLOPS)
            return plain_limit(spec, "min") == FLOOR_TFLOPS;
    }
    return false;
}

/* Whether `limit` is the template's step time on some number of nodes that the job runs on. */
static bool is_step_time_floor(const Config *config, const Job *job, double limit) {
    const int64_t gpus = job_gpus(config, job, 1);
    const double on_one = gpus > 0 && limit > 0 ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
    if (on_one <= 0 || on_one / limit > LIMIT_NODES)
        return false;
    const int64_t nodes = (int64_t)(on_one / limit * STEP_TIME_ROUNDING);
    return nodes > 0 && on_one <= limit * (double)nodes * (1 + 1e-9) && (nodes == 1 || config->training->distributed) &&
           !(job_is_placeable(job, &config->training->hardware) && job_has_batch(job) &&
             job_remainders(job, &config->training->hardware, nodes));
}

static bool is_token_floor(const Config *config, const Job *job, double limit) {
    for (size_t i = 0; i < COUNT_OF(OTHER_TOKEN_FLOORS); i++) {
        if (value_is(job->from.model, OTHER_TOKEN_FLOORS[i].model) && limit == OTHER_TOKEN_FLOORS[i].tokens)
            return true;
    }
    return job->flops_per_token > 0 && limit == token_floor(config->suite, job->flops_per_token);
}

/* When a config got another sequence, 1.0.0 and 1.1.0 left the template's in the work for a token, in the tokens of a
 * step, or in both. */
static bool is_speed_floor(const Config *config, const Job *own, const JsonNode *spec, Quantity quantity) {
    const int64_t sequences[] = {own->sequence, 4096, 8192};
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        Job job = *own;
        job.flops_per_token = i && job.model ? flops_per_token(job.model, sequences[i]) : job.flops_per_token;
        if (quantity != QUANTITY_STEP_MS && is_token_floor(config, &job, plain_limit(spec, "min")))
            return true;
        for (size_t k = 0; quantity == QUANTITY_STEP_MS && k < COUNT_OF(sequences); k++) {
            job.sequence = sequences[k];
            if (has_tflops_floor(config, spec->parent) && is_step_time_floor(config, &job, plain_limit(spec, "max")))
                return true;
        }
    }
    return false;
}

/* Whether the member `spec` of the cell's limits is what a template would have there, to the last digit. */
static bool is_floor(const Config *config, const Cell *cell, const JsonNode *spec) {
    const Floor *floor =
        config->suite->training->sweep_format ? config->suite->training->sweep_format->floors : &(Floor){0};
    while (floor->metric && !str_equal(floor->metric, spec->key))
        floor++;
    if (!floor->metric)
        return false;
    const char *kind = json_string(json_get(spec, "kind"));
    if (floor->ungated_in_pipeline && cell->job && cell->job->pp > 1 && kind && str_equal(kind, "info"))
        return true;
    if (floor->spec)
        return json_fingerprint(spec) ==
               json_fingerprint(json_parse_trusted(config->arena, "a floor", bytes_of(floor->spec)));
    const Quantity quantity = metric_named(config->suite->training->metrics, floor->metric)->quantity;
    return quantity == QUANTITY_TFLOPS ? plain_limit(spec, "min") == FLOOR_TFLOPS
                                       : cell->job && is_speed_floor(config, cell->job, spec, quantity);
}

/* ---- The record ---- */

#define REMOVED_KEY "_removed"

/* In the sentence that 1.0.0 and 1.1.0 wrote in place of a record. */
#define AFTER_NODES ", with a margin of "

enum { CHECKSUM_LENGTH = 5, MAX_FACT_LENGTH = 64, MAX_MARKS = 256 };

/* A mark starts with its origin's first letter, or with NO_JOB. */
enum { NO_JOB = 'u' };
static const char *const ORIGIN_NAMES[] = {"hand", "template", "measured", "rescaled"};

static const struct {
    const char *key, *label;
} FACTS[FACT_COUNT] = {{"gpu", ""},          {"model", ""}, {"layers", "layers "}, {"trainer", ""},
                       {"seq", "sequence "}, {"tp", "TP "}, {"pp", "PP "}};

const char *origin_name(Origin origin) {
    return ORIGIN_NAMES[origin];
}

/* `text` as one word of a record's line; NULL if it is empty. */
static const char *fact_word(Arena *arena, const char *text) {
    if (!text || !text[0])
        return NULL;
    char *word = arena_copy(arena, text, strnlen(text, MAX_FACT_LENGTH));
    for (char *c = word; *c; c++)
        *c = (char)(is_alphanumeric(*c) || is_one_of(*c, "./+-") ? *c : '_');
    return word;
}

static const char *count_word(Arena *arena, int64_t count) {
    return count > 0 ? arena_format(arena, "%lld", (long long)count) : NULL;
}

JobFacts job_facts(const Config *config, const Cell *cell, int64_t nodes) {
    Arena *arena = config->arena;
    const Job *job = cell->job ? cell->job : &(Job){0};
    const char *trainer = config_backend(config);
    return (JobFacts){
        {[FACT_GPU] = fact_word(arena, config->training->gpu ? config->training->gpu->name
                                                             : value_string(config->training->common->gpu_name)),
         [FACT_MODEL] = fact_word(arena, value_string(job->from.model)),
         [FACT_LAYERS] = count_word(arena, job->model ? job->model->layers : 0),
         [FACT_TRAINER] = str_equal(trainer, "unknown") ? NULL : trainer,
         [FACT_SEQUENCE] = count_word(arena, job->sequence ? job->sequence : value_integer(job->from.sequence)),
         [FACT_TP] = count_word(arena, job->mesh_tp ? job->mesh_tp : job->tp),
         [FACT_PP] = count_word(arena, job->mesh_pp ? job->mesh_pp : job->pp)},
        nodes};
}

JobFacts job_facts_by_key(const Config *config, const char *key) {
    const Cell *cell = map_get(&config->training->sweep->by_key, key);
    return cell ? job_facts(config, cell, 0) : (JobFacts){0};
}

static bool facts_differ(const JobFacts *a, const JobFacts *b, size_t fact) {
    return a->of[fact] && b->of[fact] && !str_equal_any_case(a->of[fact], b->of[fact]);
}

bool work_differs(const JobFacts *a, const JobFacts *b) {
    return facts_differ(a, b, FACT_MODEL) || facts_differ(a, b, FACT_LAYERS) || facts_differ(a, b, FACT_SEQUENCE);
}

const char *job_difference(Arena *arena, const JobFacts *a, const JobFacts *b) {
    const char *said = NULL;
    for (size_t i = 0; i < FACT_COUNT; i++) {
        if (facts_differ(a, b, i) && !(i == FACT_LAYERS && facts_differ(a, b, FACT_MODEL)))
            said = arena_format(arena, "%s%s%s%s", said ? said : "", said ? ", " : "", FACTS[i].label, a->of[i]);
    }
    return said;
}

/* A checksum of the parts of a spec that decide a verdict, however they are spelt. Users' files hold these checksums,
 * so the formula must never change. */
static const char *checksum_of(Arena *arena, const JsonNode *spec) {
    static const char *const members[] = {"kind", "value", "tolerance_pct", "reference"};
    Text text = text_new(arena);
    text_add(&text, spec->key);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const JsonNode *member = json_get(spec, members[i]);
        double number;
        if (member && parse_number(member->text, &number))
            text_printf(&text, " %.15g", number);
        else if (member)
            text_printf(&text, " %s", member->text);
    }
    uint64_t hash = hash_bytes(text.bytes, text.size);
    (void)arena_shrink(arena, text.bytes, text.capacity, 0); /* a config may have thousands of limits */
    char checksum[CHECKSUM_LENGTH];
    for (size_t i = 0; i < CHECKSUM_LENGTH; i++, hash /= 36)
        checksum[i] = (DIGITS LOWER_CASE)[hash % 36];
    return arena_copy(arena, checksum, CHECKSUM_LENGTH);
}

LimitOrigin limit_origin(Arena *arena, const CellRecord *record, const JsonNode *spec) {
    const char *checksum = record->mark_count ? checksum_of(arena, spec) : NULL;
    for (size_t i = 0; i < record->mark_count; i++) {
        if (str_equal(record->marks[i].checksum, checksum))
            return record->marks[i].origin;
    }
    return (LimitOrigin){ORIGIN_HAND, record->exists, .nodes = record->exists ? record->job.nodes : 0};
}

/* A limit without a mark counts as set by hand for the cell's job, so such a limit gets no mark. */
void record_mark(Arena *arena, CellRecord *record, const JsonNode *spec, LimitOrigin origin) {
    record->exists |= origin.has_job || origin.batch;
    record->has_hand |= origin.origin == ORIGIN_HAND && !json_is_comment(spec);
    const bool is_usual = origin.origin == ORIGIN_HAND && origin.has_job && origin.nodes == record->job.nodes &&
                          !origin.batch && !origin.outdated;
    if (!json_is_comment(spec) && !is_usual && record->mark_count < MAX_MARKS)
        ARENA_PUSH(arena, record->marks, record->mark_count, ((LimitMark){checksum_of(arena, spec), origin}));
}

/* The count that `text` starts with; 0 if there is none. */
static int64_t count_in(Arena *arena, const char *text) {
    int64_t count;
    return parse_count(arena_copy(arena, text, strspn(text, DIGITS)), &count) ? count : 0;
}

static int64_t nodes_in(Arena *arena, const char *text) {
    const int64_t nodes = count_in(arena, text);
    return nodes <= LIMIT_NODES ? nodes : 0;
}

/* A mark is the origin's letter, the checksum, "@NODES" unless they are the job's, "/BATCH" if that has moved, and "!"
 * if it is outdated. */
static void read_marks(Arena *arena, CellRecord *record, char *list) {
    for (char *word; (word = str_split(&list, ',')) && record->mark_count < MAX_MARKS;) {
        const char *nodes = strchr(word, '@'), *batch = strchr(word, '/');
        LimitOrigin origin = {ORIGIN_HAND, word[0] != NO_JOB, .batch = batch ? count_in(arena, batch + 1) : 0};
        origin.outdated = strchr(word, '!');
        origin.nodes = nodes ? nodes_in(arena, nodes + 1) : origin.has_job ? record->job.nodes : 0;
        for (size_t i = 0; i < COUNT_OF(ORIGIN_NAMES); i++)
            origin.origin = word[0] == ORIGIN_NAMES[i][0] ? (Origin)i : origin.origin;
        if (word[0] && strspn(word + 1, DIGITS LOWER_CASE) == CHECKSUM_LENGTH)
            ARENA_PUSH(arena, record->marks, record->mark_count,
                       ((LimitMark){arena_copy(arena, word + 1, CHECKSUM_LENGTH), origin}));
    }
}

/* Parses a cell's line of the record. A part that cannot be read is left unknown. */
static CellRecord read_line(Arena *arena, const JsonNode *line) {
    CellRecord record = {.node = line,
                         .has_hand = json_string(line) && str_starts(line->text, origin_name(ORIGIN_HAND))};
    char *marks = NULL;
    for (char *rest = arena_string(arena, json_string(line) ? line->text : ""), *word;
         (word = str_split(&rest, ' '));) {
        const char *key = str_split(&word, '=');
        if (!word)
            continue;
        for (size_t i = 0; i < FACT_COUNT; i++)
            record.job.of[i] = str_equal(key, FACTS[i].key) ? fact_word(arena, word) : record.job.of[i];
        if (str_equal(key, "nodes"))
            record.job.nodes = nodes_in(arena, word);
        else if (str_equal(key, "runs"))
            record.runs = nodes_in(arena, word);
        else if (str_equal(key, "unseen"))
            record.unseen_nodes = nodes_in(arena, word);
        else if (str_equal(key, "date"))
            record.date = fact_word(arena, word);
        else if (str_equal(key, "margin"))
            (void)scan_number(word, &record.margin_pct);
        else if (str_equal(key, "limits"))
            marks = word;
        record.exists = true;
    }
    read_marks(arena, &record, marks);
    return record;
}

static void add_job(Text *line, const JobFacts *job) {
    if (job->nodes)
        text_printf(line, " nodes=%lld", (long long)job->nodes);
    for (size_t i = 0; i < FACT_COUNT; i++) {
        if (job->of[i])
            text_printf(line, " %s=%s", FACTS[i].key, job->of[i]);
    }
}

/* A cell's line of the record, as JSON. Its first word sums up the limits' origins for people. */
static const char *line_of(Arena *arena, const CellRecord *record) {
    Origin summary = ORIGIN_HAND;
    for (size_t i = 0; i < record->mark_count; i++)
        summary = record->marks[i].origin.origin > summary ? record->marks[i].origin.origin : summary;
    summary = summary == ORIGIN_TEMPLATE && record->has_hand ? ORIGIN_HAND : summary;
    Text line = text_new(arena);
    text_printf(&line, "\"%s", origin_name(summary));
    if (record->date)
        text_printf(&line, " date=%s", record->date);
    if (record->runs)
        text_printf(&line, " runs=%lld margin=%g%%", (long long)record->runs, record->margin_pct);
    if (record->unseen_nodes)
        text_printf(&line, " unseen=%lld", (long long)record->unseen_nodes);
    add_job(&line, &record->job);
    for (size_t i = 0; i < record->mark_count; i++) {
        const LimitOrigin origin = record->marks[i].origin;
        text_printf(&line, "%s%c%s", i ? "," : " limits=", origin.has_job ? origin_name(origin.origin)[0] : NO_JOB,
                    record->marks[i].checksum);
        if (origin.has_job && origin.nodes != record->job.nodes)
            text_printf(&line, "@%lld", (long long)origin.nodes);
        if (origin.batch)
            text_printf(&line, "/%lld", (long long)origin.batch);
        text_add(&line, origin.outdated ? "!" : "");
    }
    text_add(&line, "\"");
    return text_string(&line);
}

/* "Calibrated by cvsconf from 2 runs on MI325X, 4 nodes, with a margin of 5%. Rescaled to 8 nodes." */
static CellRecord read_sentence(Arena *arena, const JsonNode *sentence) {
    CellRecord record = {.node = sentence};
    const char *text = sentence->text, *gpu = strstr(text, " on "), *margin = gpu ? strstr(gpu, AFTER_NODES) : NULL;
    const char *rescaled = strstr(text, RESCALED);
    if (str_starts(text, CALIBRATED) && margin) {
        const char *comma = margin - 1;
        while (comma > gpu && *comma != ',')
            comma--;
        const Gpu *known = gpu_named(arena_copy(arena, gpu + strlen(" on "), strcspn(gpu + strlen(" on "), ",")));
        record.job = (JobFacts){{[FACT_GPU] = known ? known->name : NULL}, nodes_in(arena, comma + strlen(", "))};
        record.runs = str_starts(text, CALIBRATED "a run") ? 1 : nodes_in(arena, text + strlen(CALIBRATED));
        (void)scan_number(margin + strlen(AFTER_NODES), &record.margin_pct);
    }
    if (rescaled)
        record.job.nodes = nodes_in(arena, rescaled + strlen(RESCALED));
    return record;
}

/* A file of 1.0.0 or 1.1.0 does not say which limits are floors, so each is compared with the floor. */
static CellRecord older_record(const Config *config, const Cell *cell) {
    Arena *arena = config->arena;
    const Thresholds *thresholds = config->training->thresholds;
    const JsonNode *sentence = thresholds->sentence, *limits = cell->limits->node;
    const bool from_template = thresholds->says_uncalibrated;
    if ((!sentence && !from_template) || limits->type != CVSCONF_OBJECT)
        return (CellRecord){0};
    CellRecord record = sentence ? read_sentence(arena, sentence) : (CellRecord){0};
    bool all_floors = limits->count > 1; /* as --add-cell left them among measured cells */
    JSON_EACH (spec, limits)
        all_floors = all_floors && is_floor(config, cell, spec);
    record = all_floors ? (CellRecord){0} : record;
    JSON_EACH (spec, limits) {
        const Metric *metric = metric_named(config->suite->training->metrics, spec->key);
        LimitOrigin origin = {record.runs ? ORIGIN_MEASURED : ORIGIN_HAND, record.node != NULL,
                              .nodes = record.job.nodes};
        if (!record.runs && is_floor(config, cell, spec))
            origin = (LimitOrigin){ORIGIN_TEMPLATE, true, .nodes = record.job.nodes};
        else if (record.node && strstr(sentence->text, RESCALED) && metric && metric->with_more_nodes != FIGURE_STAYS)
            origin.origin = ORIGIN_RESCALED;
        record_mark(arena, &record, spec, origin);
    }
    return record;
}

CellRecord cell_record(const Config *config, const Cell *cell) {
    if (!cell->limits)
        return (CellRecord){0};
    return cell->limits->record ? read_line(config->arena, cell->limits->record) : older_record(config, cell);
}

CellRecord *origins_cell(Origins *origins, const char *key) {
    void **slot = map_slot(origins->arena, &origins->by_key, key);
    if (!*slot)
        *slot = arena_alloc(origins->arena, sizeof(CellRecord));
    return *slot;
}

static void add_compact(Text *out, const JsonNode *node) {
    if (node->type < CVSCONF_ARRAY) {
        text_add(out, node->type == CVSCONF_STRING ? json_quoted(out->arena, node->text) : node->text);
        return;
    }
    const char *brackets = node->type == CVSCONF_OBJECT ? "{}" : "[]";
    text_add_char(out, brackets[0]);
    JSON_EACH (child, node) {
        text_add(out, child == node->child ? "" : ", ");
        if (child->key)
            text_printf(out, "%s: ", json_quoted(out->arena, child->key));
        add_compact(out, child);
    }
    text_add_char(out, brackets[1]);
}

/* A node as JSON on one line. */
static const char *compact(Arena *arena, const JsonNode *node) {
    Text out = text_new(arena);
    add_compact(&out, node);
    return text_string(&out);
}

Origins origins_read(const Config *config) {
    Arena *arena = config->arena;
    const Thresholds *thresholds = config->training->thresholds;
    const JsonNode *record = json_get(thresholds->root, ORIGINS_KEY);
    Origins origins = {.arena = arena};
    for (const ThresholdCell *limits = thresholds->cells; limits < thresholds->cells + thresholds->count; limits++) {
        const Cell *declared = limits->node->key ? map_get(&config->training->sweep->by_key, limits->node->key) : NULL;
        if (limits->node->key)
            *origins_cell(&origins, limits->node->key) =
                cell_record(config, &(Cell){.limits = limits, .job = declared ? declared->job : NULL});
    }
    JSON_EACH (item, json_get(record, REMOVED_KEY)) {
        const JsonNode *limits = json_get(item, "limits");
        const char *key = json_string(json_get(item, "cell"));
        if (key && json_is(limits, CVSCONF_OBJECT))
            ARENA_PUSH(arena, origins.removed, origins.removed_count,
                       ((RemovedCell){key, compact(arena, limits), read_line(arena, json_get(item, "record")),
                                      read_line(arena, json_get(item, "last_job")).job}));
    }
    return origins;
}

bool has_only_floors(Arena *arena, const CellRecord *record, const JsonNode *limits) {
    JSON_EACH (spec, limits && limits->type == CVSCONF_OBJECT ? limits : NULL) {
        if (limit_origin(arena, record, spec).origin != ORIGIN_TEMPLATE)
            return false;
    }
    return true;
}

/* Limits without a record get one, so that they come back only to the job that they left. */
bool origins_keep_removed(Origins *origins, const JsonNode *limits, const char *key, JobFacts last_job) {
    Arena *arena = origins->arena;
    CellRecord *record = origins_cell(origins, limits->key);
    RemovedCell cell = {key, .record = *record, .last_job = last_job};
    if (!has_only_floors(arena, record, limits)) {
        cell.limits = compact(arena, limits);
        cell.record.has_hand = true;
        if (!record->exists)
            cell.record = (CellRecord){.job = record->job};
        JSON_EACH (spec, record->exists ? NULL : limits)
            record_mark(arena, &cell.record, spec, (LimitOrigin){.origin = ORIGIN_HAND});
        ARENA_PUSH(arena, origins->removed, origins->removed_count, cell);
    }
    *record = (CellRecord){0};
    return cell.limits != NULL;
}

static bool has_last_job(Arena *arena, const RemovedCell *cell) {
    return job_difference(arena, &cell->record.job, &cell->last_job);
}

const char *origins_restore(Origins *origins, const char *key, const JobFacts *job) {
    for (size_t i = origins->removed_count; i-- > 0;) {
        const RemovedCell cell = origins->removed[i];
        if (!str_equal(cell.key, key) ||
            (job_difference(origins->arena, &cell.record.job, job) &&
             (!has_last_job(origins->arena, &cell) || job_difference(origins->arena, &cell.last_job, job))))
            continue;
        memmove(&origins->removed[i], &origins->removed[i + 1], (--origins->removed_count - i) * sizeof cell);
        *origins_cell(origins, key) = cell.record;
        return cell.limits;
    }
    return NULL;
}

static void add_removed(Text *json, const RemovedCell *cell) {
    Arena *arena = json->arena;
    text_printf(json, "{\"cell\": %s, \"record\": %s", json_quoted(arena, cell->key), line_of(arena, &cell->record));
    if (has_last_job(arena, cell)) {
        Text job = text_new(arena);
        add_job(&job, &cell->last_job);
        text_printf(json, ", \"last_job\": \"%s\"", text_string(&job) + 1);
    }
    text_printf(json, ", \"limits\": %s}", cell->limits);
}

/* The whole record as JSON, with one line for each cell; NULL if there is nothing to record. */
static const char *record_json(const Origins *origins, const JsonNode *root) {
    Arena *arena = origins->arena;
    const Spacing spacing = spacing_of(arena, root);
    const char *outer = spacing.after_open, *indent = outer + strspn(outer, "\r\n");
    const char *inner = str_concat(arena, outer, indent, "");
    Text json = text_new(arena);
    JSON_EACH (limits, root) {
        const CellRecord *record = map_get(&origins->by_key, limits->key);
        if (record && record->exists)
            text_printf(&json, "%s%s%s%s%s", json.size ? "," : "{", inner, json_quoted(arena, limits->key),
                        spacing.colon, line_of(arena, record));
    }
    for (size_t i = 0; i < origins->removed_count; i++) {
        if (i == 0)
            text_printf(&json, "%s%s\"" REMOVED_KEY "\"%s", json.size ? "," : "{", inner, spacing.colon);
        text_printf(&json, "%s%s%s", i ? "," : "[", inner, indent);
        add_removed(&json, &origins->removed[i]);
    }
    if (origins->removed_count)
        text_printf(&json, "%s]", inner);
    return json.size ? str_concat(arena, text_string(&json), outer, "}") : NULL;
}

void origins_write(const Origins *origins, Draft *file) {
    Arena *arena = origins->arena;
    if (file->root->type != CVSCONF_OBJECT)
        return;
    const JsonNode *old = json_get(file->root, ORIGINS_KEY), *sentence = old_sentence(file->root);
    const char *json = record_json(origins, file->root);
    if (old && json &&
        json_fingerprint(old) == json_fingerprint(json_parse_trusted(arena, "the record", bytes_of(json))))
        return;
    if (old)
        draft_remove(file, old);
    if (!json)
        return;
    if (sentence)
        draft_remove(file, sentence);
    draft_append(file, file->root, ORIGINS_KEY, "0");
    draft_apply(file);
    const JsonNode *place = json_get(file->root, ORIGINS_KEY);
    draft_splice(file, place->start, place->end, json);
}

static void record_new_limits(Origins *origins, const JsonNode *limits, const NewLimits *cell) {
    Arena *arena = origins->arena;
    CellRecord *record = origins_cell(origins, cell->key);
    const CellRecord old = *record;
    const bool same_job = !job_difference(arena, &old.job, &cell->record.job);
    *record = cell->record;
    record->marks = NULL;
    record->mark_count = 0;
    JSON_EACH (spec, limits) {
        LimitOrigin origin = {cell->origin, true, .nodes = record->job.nodes};
        if (cell->kept && str_listed(spec->key, cell->kept)) {
            origin = limit_origin(arena, &old, spec);
            origin.outdated |= !same_job && origin.has_job && origin.origin != ORIGIN_TEMPLATE;
        }
        record_mark(arena, record, spec, origin);
    }
}

Bytes with_origins(const Config *config, Bytes text, const NewLimits *cells, size_t count) {
    const Thresholds *old = config->training->thresholds;
    Origins origins = origins_read(config);
    Draft file = draft_new(config->arena, "the new limits", text);
    for (const ThresholdCell *limits = old->cells; limits < old->cells + old->count; limits++) {
        if (limits->node->key && !draft_member(&file, file.root, limits->node->key))
            origins_keep_removed(&origins, limits->node, limits->node->key,
                                 job_facts_by_key(config, limits->node->key));
    }
    for (const NewLimits *cell = cells; cell < cells + count; cell++)
        record_new_limits(&origins, draft_member(&file, file.root, cell->key), cell);
    origins_write(&origins, &file);
    return draft_text(&file);
}
