/* Checks of a TorchTitan run's folders and variables, and of CVS's set-up for Broadcom cards. */
#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/torchtitan/jobs.h"
#include "training/container/container.h"
#include "training/container/folders.h"
#include "training/container/network.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/container/volumes.h"
#include "training/jobs/shared_rules.h"

/* A setting of train_params. Where the config omits it, CVS takes a variable of that name instead. */
static const Value *setting_in_effect(const Config *config, const Value *setting) {
    return setting->node ? setting : path_in_effect(config, setting);
}

/* The folders, which CVS reads, writes and deletes inside each container. */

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
    return setting_in_effect(config, titan_fields(config)->train_params.torchtitan_root);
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
    const Value *written = own->params.hf_assets_path;
    const char *path = titan_assets_path(config->arena, own);
    return path ? seen_from_root(config, written->node ? written->key : "the tokenizer", path, written->node) : NULL;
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

/* What CVS itself makes of container.env. */

static const Rule RULE_CLUSTER_VARIABLE = {
    .name = "cluster-variable",
    .severity = CVSCONF_WARNING,
    .summary = "a network variable that only the cluster file sets",
    .why = "CVS takes MASTER_ADDR, NCCL_IB_HCA, NCCL_SOCKET_IFNAME, GLOO_SOCKET_IFNAME, NCCL_IB_GID_INDEX and "
           "NCCL_DEBUG from the config alone. A distributed TorchTitan job uses those, or CVS's defaults, over what "
           "the container has from the cluster file.",
    .wrong = "\"NCCL_SOCKET_IFNAME\": \"eno1\", in the cluster file's container.env",
    .right = "\"NCCL_SOCKET_IFNAME\": \"eno1\", in the config's container.env",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/training/torchtitan/utils/training_config_loader.py", ONLY_READ},
                 {"ROCm/cvs", "3951552f", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_GENERATED_CONFIG = {
    .name = "generated-config",
    .severity = CVSCONF_ERROR,
    .summary = "a use_generated_config that is not True",
    .why = "With any other value of this variable CVS writes no TOML file, and starts TorchTitan on one in "
           "./train_configs, a folder that TorchTitan does not ship.",
    .wrong = "\"env\": {\"use_generated_config\": \"False\", \"NCCL_DEBUG\": \"WARN\"}",
    .right = "\"env\": {\"NCCL_DEBUG\": \"WARN\"}",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/training/torchtitan/utils/training_config_loader.py", ONLY_READ},
                 {"ROCm/cvs", "3951552f", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

#define BROADCOM_LIBRARY "libbnxt_re-rdmav34.so.host"

static void check_cluster_variable(const Config *config, const Value *variable, const char *instead) {
    if (usable(variable) && !network_variable(config, variable))
        finding_help(config_report_exclusive(config, &RULE_CLUSTER_VARIABLE, CVSCONF_WARNING, variable,
                                             "CVS does not take %s from the cluster file; the job would use %s",
                                             variable->key, instead),
                     "set it in the config's container.env");
}

static void check_cluster_variables(const Config *config) {
    const Env *env = &config->training->common->container.env;
    check_cluster_variable(config, env->MASTER_ADDR, "the first host");
    check_cluster_variable(config, env->NCCL_IB_HCA, "an empty value");
    check_cluster_variable(config, env->NCCL_SOCKET_IFNAME, "an empty value");
    check_cluster_variable(config, env->GLOO_SOCKET_IFNAME, "an empty value");
    check_cluster_variable(config, env->NCCL_IB_GID_INDEX, "3");
    check_cluster_variable(config, env->NCCL_DEBUG, "ERROR");
}

/* `of_format` makes this check run early, so that its warning wins over others about a value which no job gets. */
const Check CHECK_TITAN_CLUSTER_VARIABLES = {
    .of_config = check_cluster_variables, .of_format = true, .rules = {&RULE_CLUSTER_VARIABLE}};

static void check_node_count(const Config *config, const Value *variable, const char *text) {
    int64_t count;
    if (config->nodes && !(parse_digits(text, &count) && count == config->nodes))
        finding_help(config_report_exclusive(config, &RULE_RESERVED_KEY, CVSCONF_WARNING, variable,
                                             "CVS overwrites NNODES: the jobs would run on %lld node%s, and not on %s",
                                             (long long)config->nodes, plural((size_t)config->nodes),
                                             quoted(config->arena, text)),
                     "delete it: the cluster file's hosts are the nodes");
}

/* A setting in train_params wins over a variable of the same name. */
static void check_setting_override(const Config *config, const Value *setting) {
    const Value *variable = path_in_effect(config, setting);
    if (!setting->node)
        check_path_override(config, setting);
    else if (variable != setting && usable(variable))
        finding_help(config_report_exclusive(
                         config, &RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                         "CVS takes %s from train_params, and would use this variable only without it", setting->key),
                     "delete it, and keep the value in train_params.%s", setting->key);
}

static void check_master_alias(const Config *config) {
    const Value *variable = variable_named(config, "master_address");
    if (usable(variable) && !is_from_cluster(variable))
        finding_help(
            config_report_exclusive(config, &RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                                    "CVS takes this variable for MASTER_ADDR, unless the config sets that too"),
            "keep the address in MASTER_ADDR alone");
}

static void check_generated_config(const Config *config) {
    const Value *variable = variable_named(config, "use_generated_config");
    if (usable(variable) && !is_from_cluster(variable) && !str_equal(variable->text, "True"))
        finding_help(config_report_exclusive(config, &RULE_GENERATED_CONFIG, CVSCONF_ERROR, variable,
                                             "unless use_generated_config is \"True\", CVS starts TorchTitan on a file "
                                             "that it does not ship; no job would start"),
                     "delete it");
}

static void check_broadcom(const Config *config) {
    const Value *card = setting_in_effect(config, titan_fields(config)->train_params.nic_type);
    if (!config->training->distributed || !usable(card) || is_broadcom(card->text))
        return;
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        const Volume *volume = &config->training->volumes->items[i];
        if (str_ends(volume->normal_target, BROADCOM_LIBRARY))
            finding_help(config_warning(config, &RULE_BROADCOM_SETUP, volume->value,
                                        "this mounts Broadcom's RDMA library, but with the nic_type %s CVS never puts "
                                        "it in place",
                                        quoted(config->arena, card->text)),
                         "delete the volume, or if the cards are Broadcom's, set train_params.nic_type to \"thor2\"");
    }
}

static void check_env(const Config *config) {
    const TitanFields *fields = titan_fields(config);
    check_grammar(config, variable_named(config, "NNODES"), check_node_count);
    check_path_override(config, fields->verify_network_errors);
    check_setting_override(config, fields->train_params.training_iterations);
    check_setting_override(config, fields->train_params.torchtitan_root);
    check_setting_override(config, fields->train_params.nic_type);
    check_master_alias(config);
    check_generated_config(config);
    check_broadcom(config);
}

const Check CHECK_TITAN_VARIABLES = {
    .of_config = check_env,
    .rules = {&RULE_RESERVED_KEY, &RULE_PATH_OVERRIDE, &RULE_GENERATED_CONFIG, &RULE_BROADCOM_SETUP}};
