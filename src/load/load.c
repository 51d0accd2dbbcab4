#include "load/load.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/str.h"
#include "config/document.h"
#include "config/user.h"
#include "container/volumes.h"
#include "load/silence.h"
#include "suites/registry.h"
#include "training/checks.h"
#include "training/thresholds.h"

Given read_operand(Arena *arena, const char *path) {
    return str_equal(path, "-") ? (Given){"<stdin>", file_read_stdin(arena)} : (Given){path, file_read(arena, path)};
}

Load load_from_path(Arena *arena, const char *path) {
    const Given given = read_operand(arena, path);
    if (given.file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s", given.path, given.file.fault);
    return (Load){.files = {[SOURCE_CONFIG] = given}};
}

FileRead file_from_memory(Arena *arena, const char *bytes, size_t size) {
    if (size > LIMIT_FILE_BYTES)
        return (FileRead){.content = {"", 0}, .too_large = true};
    return (FileRead){.content = {arena_copy(arena, bytes, size), size}};
}

/* The option decides only where the config leaves it open. Otherwise the config's own suite reports the contradiction,
 * once, where the other would find a fault in every block. */
static const Suite *choose_suite(const Config *config) {
    const Suite *asked = suite_named(config->options->suite);
    const Suite *own = suite_claiming(config->root, path_name(config->sources[SOURCE_CONFIG]->path));
    return asked && !own->claims && !json_at(config->root, "/train_params/model_name") ? asked : own;
}

/* A load first resolves, and then checks. */
static void check_config(Config *config) {
    settle_repeated_keys(config->diag, config->root);
    cluster_load(config);
    config->user = find_user(config);
    config_read_fields(config);
    volumes_read(config);
    config->suite->resolve(config);
    thresholds_load(config);
    run_checks(config);
}

/* A file that is of another kind gets one finding, so what the scanner found in it is dropped. */
static void check_document(Config *config, FileKind *kind) {
    const Diag scanned = *config->diag;
    config->diag->reported = NULL;
    if (*kind != FILE_THRESHOLDS && report_older_format(config)) {
        *kind = FILE_CONFIG;
    } else if ((*kind != FILE_CONFIG && *kind != FILE_MAYBE_CONFIG) || config->root->type != CVSCONF_OBJECT) {
        report_not_a_config(config, *kind);
    } else {
        *config->diag = scanned;
        config->suite = choose_suite(config);
        check_config(config);
    }
}

/* `earlier` is NULL, or a load of the same files, whose sources are then used again. */
static Config *read_config(Diag *diag, Options *options, Load *load, const Config *earlier) {
    Arena *arena = diag->arena;
    Config *config = arena_alloc(arena, sizeof *config);
    *config = (Config){arena,
                       options,
                       load->files,
                       diag,
                       .sweep = arena_alloc(arena, sizeof(Sweep)),
                       .thresholds = arena_alloc(arena, sizeof(Thresholds))};
    const Given *own = &load->files[SOURCE_CONFIG];
    if (earlier)
        memcpy(config->sources, earlier->sources, sizeof config->sources);
    config_set_source(config, SOURCE_CONFIG, own->path, own->file);
    config->root = json_parse(diag, config->sources[SOURCE_CONFIG]);
    load->kind = recognise(config->sources[SOURCE_CONFIG], config->root);
    if (config->root)
        check_document(config, &load->kind);
    return config;
}

Config *load_config(Arena *arena, Options *options, Load *load) {
    Diag diag = {.arena = arena};
    Config *config = read_config(&diag, options, load, NULL);
    const RuleList silenced = silenced_rules(config);
    config->findings = findings_list(&diag, silenced);
    if (config->findings.silenced_an_assumption) {
        diag.assume_nothing = true;
        config = read_config(&diag, options, load, config);
        config->findings = findings_list(&diag, silenced);
    }
    config->valid = config->findings.errors == 0 && !(options->strict && config->findings.warnings > 0);
    config->options = NULL;
    config->given = NULL;
    config->diag = NULL;
    return config;
}

void require_loaded(Arena *arena, const Config *config) {
    if (!config->suite || config->findings.format_errors > 0)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s has errors that must be mended first",
                   config->sources[SOURCE_CONFIG]->path);
}
