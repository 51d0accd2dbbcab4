/* The `validate` command: one report over many configs, fixed first if that is asked for. */
#include "base/str.h"
#include "commands/call.h"
#include "commands/findings_report.h"
#include "commands/validate/fix.h"
#include "load/operands.h"

typedef struct {
    Visitor visitor;
    cvsconf_context *context;
    const char *const *paths;
    size_t count;
    cvsconf_format format;
    const cvsconf_sink *sink;
    bool valid;

    Options options; /* of one pass over the paths */
    Text out, notices;
    Report report;
    Map patched; /* the new text of each file that the patch has already */
    SharedThresholds *shared;
    FileSet fixed;
    Save save;
    size_t failures;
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
            write_patch(change, &validation->out, &validation->notices);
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

static void tell_fixed(Arena *arena, const Fixes *fixes, Text *out) {
    text_line(out, "cvsconf: fixed %zu finding%s in %s", fixes->finding_count, plural(fixes->finding_count),
              changed_files(arena, fixes));
    for (size_t i = 0; i < fixes->finding_count && i < MAX_FIXES_LISTED; i++)
        text_line(out, "  %s", fixes->listed[i]);
    if (fixes->finding_count > MAX_FIXES_LISTED)
        text_line(out, "  and %zu more", fixes->finding_count - MAX_FIXES_LISTED);
}

static const Config *fix_config(Visitor *visitor, Arena *arena, const Load *load, const Config *config) {
    Validation *validation = (Validation *)visitor;
    if (!validation->options.fix)
        return config;
    config = without_harmful_fixes(validation->shared, arena, config);
    if (config->findings.fixable == 0)
        return config;
    const Fixes fixes = apply_fixes(arena, &validation->options, validation->shared, *load, config);
    keep_fixes(validation->out.arena, &validation->fixed, &fixes);
    tell_fixed(arena, &fixes, &validation->notices);
    return fixes.config;
}

static void report_config(Visitor *visitor, Arena *arena, const Load *load, const Config *config) {
    Validation *validation = (Validation *)visitor;
    Options *options = &validation->options;
    config = without_harmful_fixes(validation->shared, arena, config);
    if (options->diff && config->findings.fixable > 0) {
        const Fixes fixes = apply_fixes(arena, options, validation->shared, *load, config);
        add_to_patch(validation, &fixes);
        config = config_before_fixes(options, validation->shared, *load, &fixes);
    }
    report_add(&validation->report, config);
}

/* NULL has the config loaded again: a patch needs the whole load, and so does deciding whether a fix to a threshold
 * file would harm another config. */
static const Config *keep_config(const Visitor *visitor, void **state, Arena *arena, const Config *config) {
    const Validation *validation = (const Validation *)visitor;
    const Options *options = &validation->options;
    if (config->findings.fixable > 0 && (options->diff || any_edits_thresholds(&config->findings)))
        return NULL;
    *state = *state ? *state : arena_alloc(arena, sizeof(KeptTotals));
    return report_keep(*state, arena, config);
}

static void check_arguments(Arena *arena, const Validation *validation) {
    const Options *options = &validation->context->options;
    require_paths(arena, validation->paths, validation->count);
    if (options->diff && (options->fix || validation->format != CVSCONF_FORMAT_TEXT))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--diff prints a patch and writes nothing, so it goes with neither --fix nor --format");
    for (size_t i = 0; i < validation->count; i++) {
        if ((options->fix || options->diff) && str_equal(validation->paths[i], "-"))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--fix and --diff need a file, not standard input");
    }
}

/* One pass over the paths. With `fix`, the fixes are only kept in memory, and the report is held until they are saved.
 */
static void check_all(Arena *arena, Validation *validation, bool fix) {
    Options *options = &validation->options;
    *options = validation->context->options;
    options->fix = fix;
    options->unsaved = fix ? &validation->fixed : NULL;
    validation->fixed = (FileSet){0};
    validation->failures = 0;
    const Text out = text_for_people(arena, validation->sink), notices = text_for_people(arena, &options->notices);
    validation->out = fix ? text_held_for(&out) : out;
    validation->notices = fix ? text_held_for(&notices) : notices;
    validation->report = report_begin(options->diff ? &validation->notices : &validation->out, validation->format);
    validation->shared = shared_thresholds_new(arena, options, validation->paths, validation->count);
    visit_configs(arena, options, validation->paths, validation->count, &validation->visitor);
    text_flush(&validation->out);
    report_end(&validation->report, validation->failures == 0);
}

static void require_all_read(Arena *arena, const Validation *validation) {
    if (validation->failures > 0)
        arena_fail(arena, CVSCONF_READ_FAILED, "%zu path%s could not be checked%s", validation->failures,
                   plural(validation->failures), validation->context->options.fix ? ", so nothing was fixed" : "");
}

static void save_fixes(Arena *arena, void *data) {
    Validation *validation = data;
    const FileSet *fixed = &validation->fixed;
    Lock *lock = save_lock(arena, validation->paths, validation->count, &validation->context->options.notices);
    do {
        check_all(arena, validation, true);
        require_all_read(arena, validation);
    } while (!save_lock_covers(lock, fixed->files, fixed->count));
    validation->save = save_prepare(lock, fixed->files, fixed->count, true);
    save_commit(validation->save);
}

/* If one file cannot be read or saved, no file is fixed, and the report is of the files as they stand. */
static void fix_all(Arena *arena, Validation *validation) {
    Arena *attempt = arena_child(arena);
    const cvsconf_status status = arena_try(attempt, save_fixes, validation);
    if (status == CVSCONF_OK) {
        Text notices = text_for_people(arena, &validation->options.notices),
             out = text_to_sink(arena, validation->sink);
        save_tell(validation->save, &validation->notices, &notices);
        save_tell(validation->save, &validation->out, &out);
        return;
    }
    const char *failure = arena_string(arena, arena_failure(attempt));
    arena_clear(attempt);
    if (status == CVSCONF_READ_FAILED || status == CVSCONF_WRITE_FAILED)
        check_all(arena, validation, false);
    arena_fail(arena, status, "%s", failure);
}

static void validate(Arena *arena, void *data) {
    Validation *validation = data;
    check_arguments(arena, validation);
    secrets_postpone(arena);
    if (validation->context->options.fix)
        fix_all(arena, validation);
    else
        check_all(arena, validation, false);
    require_all_read(arena, validation);
    validation->valid = validation->report.invalid == 0;
}

cvsconf_status cvsconf_validate(cvsconf_context *context, const char *const *paths, size_t count, cvsconf_format format,
                                const cvsconf_sink *sink, bool *valid) {
    Validation validation = {.visitor = {report_config, note_skipped, note_failure, fix_config, keep_config},
                             .context = context,
                             .paths = paths,
                             .count = count,
                             .format = format,
                             .sink = sink};
    const cvsconf_status status = call_run(context, validate, &validation, false);
    if (valid)
        *valid = validation.valid;
    return status;
}
