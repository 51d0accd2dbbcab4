/* From the sweep's keys to settings, and whether each job gets a log folder of its own. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/logs.h"
#include "suites/maxtext/maxtext.h"

static const Field QUANTIZATION = {.key = "quantization", .type = FIELD_STRING};

typedef struct {
    Config *config;
    Cell *cell;
    Value *settings; /* an object */
    size_t unreadable, labels;
} KeyReader;

/* A key gets one finding, so a huge one need not be judged part by part. */
enum { MAX_FAULTS = 16 };

const char *maxtext_fp8_of_key(const char *gpu_name) {
    return str_starts_any_case(gpu_name, "mi35") ? "fp8" : "nanoo_fp8";
}

/* The quantization for a precision, or NULL. */
static const char *quantization_for(const Config *config, const char *precision) {
    if (str_equal_any_case(precision, "FP8"))
        return maxtext_fp8_of_key(config->training->common->gpu_name->text);
    return str_equal_any_case(precision, "BF16") ? "" : NULL;
}

#define report_key(reader, severity, ...)                                                                              \
    diag_report((reader)->config->diag, &RULE_SWEEP_KEY, severity,                                                     \
                json_key_place((reader)->config->arena, (reader)->cell->body->node), __VA_ARGS__)

/* `text` is NULL where CVS cannot read the part. */
static void set_from_key(KeyReader *reader, const char *part, const Field *field, const char *text) {
    Arena *arena = reader->config->arena;
    if (text) {
        Value **tail = &reader->settings->first;
        while (*tail && (*tail)->field != field)
            tail = &(*tail)->next;
        Value *value = schema_value(arena, field, reader->settings, text);
        value->node = reader->cell->body->node;
        value->in_key = true;
        value->next = *tail ? (*tail)->next : NULL;
        *tail = value;
    } else if (reader->unreadable++ < MAX_FAULTS && !json_get(reader->cell->body->node, field->key)) {
        const bool precision = field == &QUANTIZATION;
        finding_help(report_key(reader, CVSCONF_ERROR, "CVS cannot read %s, and would %s under this label",
                                quoted(arena, part), precision ? "train in BF16" : "use maxtext_config's value"),
                     "use %s, or set %s in this cell's body", precision ? "BF16 or FP8" : "digits, above 0",
                     field->key);
    }
}

static void read_part(KeyReader *reader, const char *part) {
    Arena *arena = reader->config->arena;
    const Training *base = &maxtext_fields(reader->config)->train_params.maxtext_config;
    char *rest = arena_string(arena, part);
    const char *name = str_trimmed(arena, str_split(&rest, '='));
    if (!rest)
        return;
    const char *text = str_trimmed(arena, rest);
    int64_t count;
    if (str_equal_any_case(name, "BS"))
        set_from_key(reader, part, base->per_device_batch_size->field, parse_count(text, &count) ? text : NULL);
    else if (str_equal_any_case(name, "SL"))
        set_from_key(reader, part, base->max_target_length->field, parse_count(text, &count) ? text : NULL);
    else if (str_equal_any_case(name, "PRECISION"))
        set_from_key(reader, part, &QUANTIZATION, quantization_for(reader->config, text));
    else if (reader->labels++ == 0)
        finding_help(report_key(reader, CVSCONF_WARNING, "%s looks like a setting, but to CVS it is only a label",
                                quoted(arena, part)),
                     "a key sets BS, PRECISION and SL; put other settings in the cell's body");
}

static Value *read_key(Config *config, Cell *cell) {
    if (!cell->body)
        return NULL;
    KeyReader reader = {config, cell, .settings = arena_alloc(config->arena, sizeof(Value))};
    reader.settings->owner = cell->body;
    for (char *rest = arena_string(config->arena, cell->key); rest;)
        read_part(&reader, str_split(&rest, ','));
    return reader.settings;
}

void maxtext_read_cells(Config *config) {
    const Sweep *sweep = config->training->sweep;
    sweep_declare(config, maxtext_fields(config)->sweeps);
    for (size_t i = 0; i < sweep->declared_count; i++)
        sweep->declared[i].detail = read_key(config, &sweep->declared[i]);
    sweep_select(config, maxtext_fields(config)->runs);
}

/* The cells come before the tests, so `first` is a cell. */
static void report_shared_folder(const Config *config, const Job *first, const Job *later, const char *folder) {
    Arena *arena = config->arena;
    const Cell *cell = later->cell ? later->cell : first->cell;
    Finding *finding =
        diag_warning(config->diag, &RULE_SHARED_LOG, json_key_place(arena, cell->body->node),
                     "this cell and the %s get the same log folder; one would overwrite the other's logs%s",
                     later->cell ? str_concat(arena, "cell ", quoted(arena, first->cell->key), "") : job_title(later),
                     later->cell ? ", and gate would fail both" : "");
    finding_note(finding, "both write to %s", folder);
    finding_help(finding_explained_by(finding, cell->body),
                 "change a letter or a digit of this key: here, in runs and in the threshold file");
}

static void check_log_folders(const Config *config) {
    Map writers = {0};
    for (Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        if (training_of(job)->model_name->state == VALUE_FAULTY)
            continue;
        const char *folder = maxtext_folder_in_log_dir(config->arena, job);
        void **first = map_slot(config->arena, &writers, folder);
        if (*first)
            report_shared_folder(config, *first, job, folder);
        else
            *first = job;
    }
}

const Check CHECK_MAXTEXT_LOG_FOLDERS = {.of_config = check_log_folders, .rules = {&RULE_SHARED_LOG}};
