/* The steps of a load: read, recognise, resolve, check, and list the findings. */
#include "load/load.h"

#include "base/limits.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "config/document.h"
#include "config/placeholders.h"
#include "load/recognise.h"
#include "load/rule_list.h"
#include "suites/registry.h"
#include "training/container/volumes.h"
#include "training/jobs/job.h"
#include "training/limits/thresholds.h"

InputFile read_operand(Arena *arena, const char *path) {
    return str_equal(path, "-") ? (InputFile){STDIN_PATH, file_read_stdin(arena)}
                                : (InputFile){path, file_read(arena, path)};
}

Load load_from_path(Arena *arena, const char *path) {
    const InputFile given = read_operand(arena, path);
    if (given.file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s", given.path, given.file.fault);
    return (Load){.files = {[SOURCE_CONFIG] = given}};
}

FileRead file_from_memory(Arena *arena, const char *bytes, size_t size) {
    if (size > LIMIT_FILE_BYTES)
        return (FileRead){.content = {"", 0}, .too_large = true};
    const Bytes content = {arena_copy(arena, bytes, size), size};
    secrets_learn(arena, content);
    return (FileRead){.content = content};
}

void run_check(const Config *config, const Check *check) {
    config->diag->at_launch = !check->of_format;
    if (check->of_config)
        check->of_config(config);
    for (size_t i = 0; check->of_job && i < config->training->job_count; i++) {
        config->diag->job = &config->training->jobs[i];
        if (check->of_format || !config->training->jobs[i].cannot_start)
            check->of_job(config, &config->training->jobs[i]);
    }
    config->diag->job = NULL;
}

/* Checks of the format run first, since of two findings that exclude each other the earlier is listed. */
static void run_checks(const Config *config) {
    const Check *const *const tables[] = {common_checks(config->suite), config->suite->checks};
    for (int of_format = 1; of_format >= 0; of_format--) {
        for (size_t i = 0; i < COUNT_OF(tables); i++) {
            for (const Check *const *check = tables[i]; check && *check; check++) {
                if ((*check)->of_format == of_format)
                    run_check(config, *check);
            }
        }
    }
    config->diag->at_launch = false;
}

void config_read_fields(Config *config) {
    const Suite *suite = config->suite, *part;
    for (size_t i = 0; (part = suite_part(suite, i)); i++) {
        if (part->drop_unused)
            part->drop_unused(config);
    }
    cluster_merge_container(config);
    resolve_placeholders(config);
    void *fields = arena_alloc(config->arena, suite->root->block->size);
    const Reader reader = {config->diag, suite->root, CVSCONF_ERROR, suite->drops_nested_comments,
                           suite->null_is_absent};
    schema_read(&reader, config->root, fields);
    config->fields = fields;
    config->self = *(const Value **)fields;
    /* The reader knows of one struct, and has set `self` only in that of the first part. */
    for (size_t i = 1; (part = suite_part(suite, i)); i++)
        *(const Value **)config_fields(config, part) = config->self;
}

static void resolve_training(Config *config) {
    config_read_fields(config);
    training_read_common(config);
    volumes_read(config);
    config->suite->training->resolve(config);
    thresholds_load(config);
}

/* A suite that trains nothing runs on all the hosts, and reads only its own root keys. */
static void resolve_other(Config *config) {
    set_aside_unchecked_blocks(config);
    cluster_read_hosts(config);
    config->nodes = config_context_nodes(config);
    for (const char *const *name = config->suite->run_names; config->options->suite && *name; name++) {
        if (str_equal(*name, config->options->suite))
            config->run_name = *name;
    }
    config_read_fields(config);
}

/* A load first resolves, and then checks. */
static void check_config(Config *config, const Load *load) {
    settle_repeated_keys(config->diag, config->root);
    cluster_load(config);
    config->user = find_user(config);
    (is_training(config) ? resolve_training : resolve_other)(config);
    config->training->beside_distributed = !config->training->distributed && config_context_nodes(config) > 1 &&
                                           load->beside_distributed && load->identity.kind == FILE_CONFIG;
    if (!load->resolve_only)
        run_checks(config);
    summary_report(load->summary, config);
}

/* Checks a file according to its kind. A file that is refused for its kind gets no findings on its syntax. */
static void check_document(Config *config, const Load *load) {
    const Identity *identity = &load->identity;
    const FileKind kind = identity->kind;
    if (load->is_cluster ? json_is(config->root, CVSCONF_OBJECT) : kind == FILE_CLUSTER && load->takes_cluster) {
        static const Field container = CONTAINER_FIELD;
        cluster_check_alone(config, &container);
    } else if (kind == FILE_CONFIG || kind == FILE_MAYBE_CONFIG) {
        config->suite = identity->suite;
        check_config(config, load);
    } else if (kind == FILE_OLDER_CONFIG) {
        config->diag->reported = NULL;
        report_older_format(config, identity);
    } else if (load->training_only) {
        check_other_placeholders(config, identity);
    } else if (kind == FILE_UNCHECKED_CONFIG || kind == FILE_YAML) {
        check_other_file(config, identity);
    } else {
        config->diag->reported = NULL;
        report_not_a_config(config, kind);
    }
}

/* `earlier` is NULL, or a load of the same files, whose sources are then used again. */
static Config *read_config(Diag *diag, Options *options, Load *load, const Config *earlier) {
    Arena *arena = diag->arena;
    Config *config = arena_alloc(arena, sizeof *config);
    TrainingConfig *training = arena_alloc(arena, sizeof *training);
    training->sweep = arena_alloc(arena, sizeof(Sweep));
    training->thresholds = arena_alloc(arena, sizeof(Thresholds));
    *config = (Config){arena, options, load->files, diag, .training = training};
    const InputFile *own = &load->files[SOURCE_CONFIG];
    if (earlier)
        memcpy(config->sources, earlier->sources, sizeof config->sources);
    config_set_source(config, SOURCE_CONFIG, own->path, own->file);
    Source *source = config->sources[SOURCE_CONFIG];
    config->root = is_yaml(source) ? NULL : json_parse(diag, source);
    if (!earlier)
        load->identity = recognise(arena, source, config->root, !diag->reported, suite_named(options->suite));
    if (config->root || load->identity.kind == FILE_YAML)
        check_document(config, load);
    return config;
}

/* Only a finding quotes the files of a config that `validate` checks. */
static void learn_secrets(const Config *config) {
    for (size_t role = 0; config->diag->reported && role < SOURCE_ROLES; role++) {
        if (config->sources[role])
            secrets_catch_up(config->arena, config->sources[role]->text);
    }
    secrets_spare(config->arena, config->user);
    secrets_spare(config->arena, config->cluster.username);
}

Config *load_config(Arena *arena, Options *options, Load *load) {
    Diag diag = {.arena = arena};
    Config *config = read_config(&diag, options, load, NULL);
    const RuleList silenced = silenced_rules(config, load->identity.kind == FILE_OLDER_CONFIG);
    if (load->only_if_clean && diag.reported)
        return NULL;
    if (!load->only_if_clean)
        learn_secrets(config);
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
    if (!config->suite && config->valid)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s is of a kind that cvsconf does not check",
                   config->sources[SOURCE_CONFIG]->path);
    if (!config->suite || config->findings.format_errors > 0)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s has errors that must be fixed first",
                   config->sources[SOURCE_CONFIG]->path);
}
