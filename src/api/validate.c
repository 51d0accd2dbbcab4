/* The validate command: one report over many configs, fixed first if that is asked for. */
#include "api/api.h"
#include "base/str.h"
#include "load/fix.h"
#include "load/operands.h"
#include "render/report.h"

typedef struct {
    Visitor visitor;
    cvsconf_context *context;
    const char *const *paths;
    size_t count;
    cvsconf_format format;
    const cvsconf_sink *sink;
    bool valid;

    Text out, notices;
    Report report;
    Map patched; /* the new text of each file that the patch has already */
    SharedThresholds *shared;
    size_t failures;
    cvsconf_status failure;
} Validation;

static void tell(Validation *validation, const char *message) {
    text_flush(&validation->out);
    text_line(&validation->notices, "cvsconf: %s", message);
    text_flush(&validation->notices);
}

static void note_failure(Visitor *visitor, const char *path, const char *message) {
    (void)path;
    Validation *validation = (Validation *)visitor;
    tell(validation, message);
    validation->failures++;
}

static void note_skipped(Visitor *visitor, const char *path, const char *kind) {
    report_skip(&((Validation *)visitor)->report, path, kind);
}

static void add_to_patch(Validation *validation, const Fixes *fixes) {
    Arena *arena = validation->out.arena;
    for (const Change *change = fixes->changes; change < fixes->changes + SOURCE_ROLES; change++) {
        void **seen = change->path ? map_slot(arena, &validation->patched, file_real_path(arena, change->path)) : NULL;
        if (seen && !*seen) {
            *seen = arena_copy(arena, change->after.bytes, change->after.size);
            write_patch(change, &validation->out);
        } else if (seen && !str_equal(*seen, change->after.bytes)) {
            tell(validation, str_concat(arena, "another config needs more changes to ", change->path,
                                        "; apply this patch, and run again"));
        }
    }
}

static const char *changed_files(Arena *arena, const Fixes *fixes) {
    const char *names[SOURCE_ROLES + 1] = {0};
    for (size_t role = 0, count = 0; role < SOURCE_ROLES; role++) {
        if (fixes->changes[role].path)
            names[count++] = fixes->changes[role].path;
    }
    return word_list(arena, names, "and");
}

static void list_fixed(const Fixes *fixes, Text *out) {
    for (size_t i = 0; i < fixes->finding_count && i < MOST_FIXES_LISTED; i++)
        text_line(out, "  %s", fixes->listed[i]);
    if (fixes->finding_count > MOST_FIXES_LISTED)
        text_line(out, "  and %zu more", fixes->finding_count - MOST_FIXES_LISTED);
}

static void save(Arena *arena, void *fixes) {
    fixes_save(arena, fixes);
}

/* Returns whether the files are now as `fixes` has them. One that cannot be written does not stop the others. */
static bool save_fixes(Validation *validation, Arena *arena, Fixes *fixes) {
    Text told = text_held_for(&validation->notices);
    text_line(&told, "cvsconf: fixed %zu finding%s in %s", fixes->finding_count, plural(fixes->finding_count),
              changed_files(arena, fixes));
    list_fixed(fixes, &told);
    text_flush(&validation->out);
    const cvsconf_status status = arena_try(arena, save, fixes);
    if (status == CVSCONF_NO_MEMORY)
        arena_exhausted(arena);
    if (status != CVSCONF_OK) {
        validation->failure = status;
        note_failure(&validation->visitor, NULL, arena_failure(arena));
        return false;
    }
    text_release(&told, &validation->notices);
    return true;
}

static void check_config(Visitor *visitor, Arena *arena, const Load *load, const Config *config) {
    Validation *validation = (Validation *)visitor;
    Options *options = &validation->context->options;
    config = without_harmful_fixes(validation->shared, arena, config);
    if ((options->fix || options->diff) && config->findings.fixable > 0) {
        Load again = *load;
        again.shared = validation->shared;
        Fixes fixes = apply_fixes(arena, options, again, config);
        if (options->diff)
            add_to_patch(validation, &fixes);
        const bool saved = !options->diff && save_fixes(validation, arena, &fixes);
        config = saved ? fixes.config : config_before_fixes(options, again, &fixes);
    }
    report_add(&validation->report, config);
}

static void check_arguments(Arena *arena, const Validation *validation) {
    const Options *options = &validation->context->options;
    api_require_paths(arena, validation->paths, validation->count);
    if (options->diff && (options->fix || validation->format != CVSCONF_FORMAT_TEXT))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--diff prints a patch and writes nothing, so it goes with neither --fix nor --format");
    for (size_t i = 0; i < validation->count; i++) {
        if ((options->fix || options->diff) && str_equal(validation->paths[i], "-"))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--fix and --diff need a file, not standard input");
    }
}

static void validate(Arena *arena, void *data) {
    Validation *validation = data;
    Options *options = &validation->context->options;
    check_arguments(arena, validation);
    validation->out = text_for_people(arena, validation->sink);
    validation->notices = text_for_people(arena, &options->notices);
    validation->report = report_begin(options->diff ? &validation->notices : &validation->out, validation->format);
    validation->shared = shared_thresholds_new(arena, options, validation->paths, validation->count);
    visit_configs(arena, options, validation->paths, validation->count, &validation->visitor);
    text_flush(&validation->out);
    report_end(&validation->report, validation->failures == 0);
    if (validation->failures > 0)
        arena_fail(arena, validation->failure, "%zu path%s could not be %s", validation->failures,
                   plural(validation->failures), validation->failure == CVSCONF_READ_FAILED ? "checked" : "fixed");
    validation->valid = validation->report.invalid == 0;
}

cvsconf_status cvsconf_validate(cvsconf_context *context, const char *const *paths, size_t count, cvsconf_format format,
                                const cvsconf_sink *sink, bool *valid) {
    Validation validation = {.visitor = {check_config, note_skipped, note_failure},
                             .context = context,
                             .paths = paths,
                             .count = count,
                             .format = format,
                             .sink = sink,
                             .failure = CVSCONF_READ_FAILED};
    const cvsconf_status status = api_run(context, validate, &validation, false);
    if (valid)
        *valid = validation.valid;
    return status;
}
