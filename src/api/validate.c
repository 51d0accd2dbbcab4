/* The validate command: which of the files are configs, and one report over them all. */
#include "api/api.h"
#include "base/str.h"
#include "load/load.h"
#include "load/search.h"
#include "render/report.h"

typedef struct {
    cvsconf_context *context;
    const char *const *paths;
    size_t count;
    cvsconf_format format;
    const cvsconf_sink *sink;
    bool valid;

    Options *options;
    Text out;
    Report report;
    FileRead cluster;        /* read once for all */
    Arena *scratch;          /* of one config */
    const char **companions; /* threshold and cluster files that were named */
    size_t companion_count;
    size_t failures;
} Validation;

/* How a file came to be looked at, and so what else than a config it may be without a finding. */
typedef enum { NAMED_ALONE, NAMED_WITH_OTHERS, FOUND_IN_FOLDER } Origin;

static void note_failure(Validation *validation, const char *path, const char *what, const char *why) {
    text_flush(&validation->out);
    Text notice = text_to_sink(validation->scratch, &validation->options->notices);
    text_line(&notice, "cvsconf: %s %s: %s", what, path, why);
    text_flush(&notice);
    validation->failures++;
}

static bool passes_over(Validation *validation, const char *path, FileKind kind, Origin origin) {
    if (origin == NAMED_WITH_OTHERS && (kind == FILE_THRESHOLDS || kind == FILE_CLUSTER)) {
        ARENA_PUSH(validation->out.arena, validation->companions, validation->companion_count, path);
        return true;
    }
    return origin == FOUND_IN_FOLDER && kind != FILE_CONFIG;
}

static void check_file(Validation *validation, const char *path, Origin origin) {
    Arena *arena = validation->scratch;
    arena_clear(arena);
    if (origin == FOUND_IN_FOLDER && str_ends(path, "threshold.json"))
        return;
    Load load = {
        .files = {[SOURCE_CONFIG] = read_operand(arena, path), [SOURCE_CLUSTER] = {.file = validation->cluster}}};
    const Given *own = &load.files[SOURCE_CONFIG];
    if (own->file.fault) {
        if (origin != FOUND_IN_FOLDER || file_is_regular(path))
            note_failure(validation, own->path, "cannot read", own->file.fault);
        return;
    }
    if (plainly_thresholds(path, own->file.content) && passes_over(validation, path, FILE_THRESHOLDS, origin))
        return;
    const Config *config = load_config(arena, validation->options, &load);
    if (!passes_over(validation, path, load.kind, str_equal(path, "-") ? NAMED_ALONE : origin))
        report_add(&validation->report, config);
}

static void check_folder(Validation *validation, const char *folder) {
    Search search = {0};
    search_folder(validation->out.arena, folder, &search);
    const size_t before = validation->report.configs + validation->failures;
    for (size_t i = 0; i < search.count; i++) {
        if (search.files[i].fault)
            note_failure(validation, search.files[i].path, "cannot read", search.files[i].fault);
        else
            check_file(validation, search.files[i].path, FOUND_IN_FOLDER);
    }
    if (validation->report.configs + validation->failures == before)
        note_failure(validation, folder, "found no config in", "it holds no JSON file of a CVS training suite");
}

static void check_operands(Validation *validation) {
    for (size_t i = 0; i < validation->count; i++) {
        const char *path = validation->paths[i];
        api_require(validation->out.arena, path, "a path");
        if (!str_equal(path, "-") && file_is_folder(path))
            check_folder(validation, path);
        else
            check_file(validation, path, validation->count > 1 ? NAMED_WITH_OTHERS : NAMED_ALONE);
    }
    /* With no config beside them, each is told what it is. */
    for (size_t i = validation->report.configs ? validation->companion_count : 0; i < validation->companion_count; i++)
        check_file(validation, validation->companions[i], NAMED_ALONE);
}

static void validate(Arena *arena, void *data) {
    Validation *validation = data;
    api_require(arena, validation->count ? validation->paths : NULL, "the list of paths");
    validation->options = &validation->context->options;
    if (validation->options->cluster_file)
        validation->cluster = cluster_read(arena, validation->options->cluster_file);
    validation->scratch = arena_child(arena);
    validation->out = text_to_sink(arena, validation->sink);
    validation->report = report_begin(&validation->out, validation->format);
    check_operands(validation);
    report_end(&validation->report);
    if (validation->failures > 0)
        arena_fail(arena, CVSCONF_READ_FAILED, "%zu path%s could not be checked", validation->failures,
                   plural(validation->failures));
    validation->valid = validation->report.invalid == 0;
}

cvsconf_status cvsconf_validate(cvsconf_context *context, const char *const *paths, size_t count, cvsconf_format format,
                                const cvsconf_sink *sink, bool *valid) {
    Validation validation = {.context = context, .paths = paths, .count = count, .format = format, .sink = sink};
    const cvsconf_status status = api_run(context, validate, &validation, false);
    if (valid)
        *valid = validation.valid;
    return status;
}
