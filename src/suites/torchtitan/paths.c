/* The folders of a TorchTitan run. CVS reads, writes and deletes them inside each container. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/torchtitan/checks.h"
#include "training/container/folders.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

static const Rule RULE_ASSETS_PATH = {
    .name = "assets-path",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "an hf_assets_path at which TorchTitan would find no tokenizer",
    .why = "CVS downloads the tokenizer into torchtitan_root whatever hf_assets_path says, so a folder elsewhere must "
           "come from a volume or be in the image. CVS writes the path into a TOML string through a shell: there a "
           "quote, a backslash, a backtick or a control character is an error.",
    .wrong = "\"hf_assets_path\": \"/models/llama\", ... \"volumes\": []",
    .right = "\"hf_assets_path\": \"/models/llama\", ... \"volumes\": [\"/models:/models:ro\"]",
    .evidence = {{"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Value *root_of(const Config *config) {
    return titan_setting_in_effect(config, titan_fields(config)->train_params.torchtitan_root);
}

/* `path` as the jobs see it from torchtitan_root, as a value that messages call `name`; NULL if it cannot be known. */
static const Value *seen_from_root(const Config *config, const char *name, const char *path, const JsonNode *node) {
    const char *root = path[0] == '/' ? "" : shell_value(config->arena, root_of(config));
    if (!root)
        return NULL;
    Value *value = arena_alloc(config->arena, sizeof *value);
    *value = (Value){.key = name,
                     .text = path_normal(config->arena, path_join(config->arena, root, path)),
                     .node = node,
                     .state = VALUE_DEFAULT};
    return value;
}

static const Value *tokenizer_folder(const Config *config, const TitanJob *own) {
    const Value *path = own->params.hf_assets_path;
    if (usable(path))
        return seen_from_root(config, path->key, path->text, path->node);
    if (!own->model || path->state != VALUE_ABSENT)
        return NULL;
    const char *folder =
        arena_format(config->arena, "assets/hf/%s/%s", own->model->folder, path_name(own->model->repository));
    return seen_from_root(config, "the tokenizer", folder, NULL);
}

static void check_deletion(const Config *config, const Value *scripts) {
    const TitanFields *fields = titan_fields(config);
    const Value *const always[] = {
        path_in_effect(config, fields->paths.log_dir),
        path_in_effect(config, fields->paths.data_cache_dir),
        path_in_effect(config, fields->paths.hf_token_file),
        fields->checkpoint.checkpoint_dir,
        root_of(config),
        seen_from_root(config, "TorchTitan's code", "torchtitan", NULL),
        seen_from_root(config, "TorchTitan's download script", "scripts/download_hf_assets.py", NULL)};
    const Value **others = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(always); i++)
        ARENA_PUSH(config->arena, others, count, always[i]);
    for (size_t i = 0; i < config->training->job_count; i++)
        ARENA_PUSH(config->arena, others, count, tokenizer_folder(config, titan_job(&config->training->jobs[i])));
    check_scripts_dir(config, scripts, DELETED_IN_CONTAINER, others, count);
    check_volumes_in_scripts(config, scripts);
}

static void check_writable(const Config *config, const Value *folder) {
    const char *path = shell_value(config->arena, folder);
    const Volume *volume = path && volumes_are_certain(config) ? volume_holding(config, path) : NULL;
    if (volume && volume->read_only)
        finding_help(
            explained_by_volumes(
                config, config_report_exclusive(
                            config, &RULE_UNMOUNTED_PATH, CVSCONF_ERROR, folder,
                            "%s is in the read-only volume %s; CVS could not write there, and no job would start",
                            folder->key, quoted(config->arena, volume->value->text))),
            "drop ro from that volume, or use another folder");
}

/* No job uses data_cache_dir or rocm_dir, so their text reaches no shell. */
static void check_paths(const Config *config) {
    const Paths *paths = &titan_fields(config)->paths;
    const Value *logs = check_path_override(config, paths->log_dir);
    const Value *scripts = check_path_override(config, paths->scripts_dir);
    const Value *token = check_path_override(config, paths->hf_token_file);
    check_path_override(config, paths->data_cache_dir);
    check_path_override(config, paths->rocm_dir);
    if (usable(scripts))
        check_deletion(config, scripts);
    check_writable(config, scripts);
    check_writable(config, logs);
    check_in_volume(config, logs, "the logs would be lost with the container");
    check_in_volume(config, token, STOPS_WITHOUT_TOKEN);
    const Value *const pasted[] = {logs, scripts, token, root_of(config)};
    for (size_t i = 0; i < COUNT_OF(pasted); i++)
        check_shell_text(config, pasted[i]);
}

static const char *toml_hazard(Arena *arena, const char *text) {
    for (const char *c = text; *c; c++) {
        if (is_one_of(*c, "'\"`\\"))
            return arena_format(arena, "the character %c", *c);
        if (((unsigned char)*c < ' ' && *c != '\t') || *c == '\x7f')
            return arena_format(arena, "the control character U+%04X", (unsigned)*c);
    }
    return NULL;
}

static void check_assets(const Config *config, const Job *job) {
    Arena *arena = config->arena;
    const Value *assets = titan_job(job)->params.hf_assets_path;
    if (!usable(assets))
        return;
    const char *hazard = toml_hazard(arena, assets->text);
    const char *root = shell_value(arena, root_of(config));
    if (hazard) {
        finding_help(config_report_exclusive(config, &RULE_ASSETS_PATH, CVSCONF_ERROR, assets,
                                             "hf_assets_path holds %s, and CVS writes it into a TOML string through a "
                                             "shell; the job would not find its tokenizer",
                                             hazard),
                     "remove it: this value needs no quotes");
    } else if (!assets->text[0]) {
        finding_help(config_report_exclusive(config, &RULE_ASSETS_PATH, CVSCONF_WARNING, assets,
                                             "CVS passes an empty hf_assets_path on, and it names no tokenizer"),
                     "delete the key, to use the tokenizer that CVS downloads");
    } else if (assets->text[0] == '/' && root && is_in_no_volume(config, assets->text) &&
               !path_within(path_normal(arena, assets->text), path_normal(arena, root))) {
        advise_mount(config,
                     config_report_exclusive(config, &RULE_ASSETS_PATH, CVSCONF_WARNING, assets,
                                             "hf_assets_path is in no volume and outside torchtitan_root, and CVS "
                                             "downloads nothing to it; the job stops unless the image has it"),
                     assets->text);
    }
}

const Check CHECK_TITAN_PATHS = {
    .of_config = check_paths,
    .of_job = check_assets,
    .rules = {&RULE_SCRIPTS_DIR, &RULE_UNMOUNTED_PATH, &RULE_PATH_OVERRIDE, &RULE_ASSETS_PATH}};
