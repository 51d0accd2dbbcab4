/* Checks of what surrounds maxtext_config: the mode that the variables give, the folders, and JAX's variables. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/fields.h"
#include "suites/maxtext/memory.h"
#include "training/container/folders.h"
#include "training/container/image.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/jobs/shared_rules.h"
#include "training/jobs/sweep.h"
#include "training/training.h"

static void check_mode(const Config *config, const Value *hcas) {
    const Mode asked = config_mode_asked(config);
    const Mode own = config->training->distributed ? MODE_DISTRIBUTED : MODE_SINGLE;
    const Mode named = mode_of_file_name(config->sources[SOURCE_CONFIG]->path);
    const bool contradicted = asked != MODE_UNSTATED && asked != own;
    if (!contradicted && (named == MODE_UNSTATED || named == own))
        return;
    finding_help(config_report(config, &RULE_SUITE_MISMATCH, error_if(contradicted), hcas,
                               "%s NCCL_IB_HCA this config is for %s, which %s contradicts",
                               config->training->distributed ? "with" : "without", config_suite_name(config),
                               contradicted ? str_concat(config->arena, "--suite ", config->options->suite, "")
                                            : "the file's name"),
                 "%s, or %s container.env.NCCL_IB_HCA", contradicted ? "name that suite" : "rename the file",
                 config->training->distributed ? "delete" : "add");
}

static void check_suite(const Config *config) {
    const Env *env = &config->training->common->container.env;
    const JsonNode *hcas = env->NCCL_IB_HCA->node;
    const bool misspelt = !hcas && !config->diag->assume_nothing && find_misspelling(env->self, "NCCL_IB_HCA");
    if (other_suite_asked(config))
        report_suite_contradicted(config, "content");
    else if (env->self->state != VALUE_FAULTY && (!hcas || hcas->type == CVSCONF_STRING) && !misspelt)
        check_mode(config, env->NCCL_IB_HCA);
}

/* This suite requires no variable, so one is reported as missing only if a misspelling of it is there. */
static void check_variable_names(const Config *config, const Env *env) {
    VALUE_EACH (variable, env->self) {
        if (variable->state == VALUE_ABSENT && !config->diag->assume_nothing && variable != env->JAX_COORDINATOR_PORT &&
            find_misspelling(env->self, variable->key))
            report_missing(config->diag, CVSCONF_WARNING, env->self, variable->field,
                           variable == env->NCCL_IB_HCA ? "CVS would take this for a single-node config"
                                                        : "nothing would read it");
    }
}

static void check_env(const Config *config, const MaxTextFields *fields) {
    const Env *env = &fields->common.container.env;
    check_variable_names(config, env);
    if (env->JAX_COORDINATOR_PORT->state == VALUE_ABSENT)
        report_missing(config->diag, CVSCONF_WARNING, env->self, env->JAX_COORDINATOR_PORT->field,
                       "JAX's processes may not find each other");
    const Value *flags = value_member(env->self, "XLA_FLAGS");
    if (usable(flags) && fields->train_params.xla_flags->first)
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, flags, "CVS replaces XLA_FLAGS with train_params.xla_flags"),
            "move these flags to train_params.xla_flags");
}

static void check_resume_cell(const Config *config, const Value *named) {
    const char *key = value_string(named);
    if (!key || !key[0] || config->training->sweep->runs_unknown)
        return;
    const Cell *cell = map_get(&config->training->sweep->by_key, key);
    if (!cell || !cell->runs)
        finding_help(config_warning(config, &RULE_SWEEP_RUNS, named,
                                    "%s names no cell that runs; the checkpoint test would use the first that does",
                                    quoted(config->arena, key)),
                     "%s, or leave it empty", cell ? "add it to runs" : "write a key of sweeps");
}

static void check_blocks(const Config *config) {
    check_env(config, maxtext_fields(config));
    check_suite(config);
    if (is_on(maxtext_fields(config)->checkpoint_resume.enabled))
        check_resume_cell(config, maxtext_fields(config)->checkpoint_resume.sweep);
}

const Check CHECK_MAXTEXT_BLOCKS = {
    .of_config = check_blocks, .of_format = true, .rules = {&RULE_SUITE_MISMATCH, &RULE_NO_EFFECT}};

static void check_paths(const Config *config) {
    const MaxTextPaths *paths = &maxtext_fields(config)->paths;
    check_shell_text(config, paths->temp_dir);
    check_mounted(config, paths->log_dir);
    check_mounted(config, paths->models_dir);
    check_in_volume(config, paths->hf_token_file, STOPS_WITHOUT_TOKEN);
}

const Check CHECK_MAXTEXT_PATHS = {.of_config = check_paths, .rules = {&RULE_UNMOUNTED_PATH}};

/* Variables that keep JAX from reaching its GPUs or its coordinator. */

static const Rule RULE_JAX_PLATFORM = {
    .name = "jax-platform",
    .severity = CVSCONF_WARNING,
    .summary = "a JAX_PLATFORMS that does not put AMD's GPUs first",
    .why = "JAX computes on the first platform of the list, and stops if one of the list cannot start. With cpu first "
           "the GPUs stay idle.",
    .wrong = "\"JAX_PLATFORMS\": \"cpu,rocm\"",
    .right = "\"JAX_PLATFORMS\": \"rocm,cpu\"",
    .evidence = {{"jax-ml/jax", "00acf459", "jax/_src/xla_bridge.py", ONLY_READ}},
};

static const Rule RULE_JAX_PROXY = {
    .name = "jax-proxy",
    .severity = CVSCONF_WARNING,
    .summary = "a web proxy between JAX and its coordinator",
    .why = "The nodes reach JAX's coordinator by gRPC, which obeys the proxy variables. A proxy that is meant for "
           "downloads seldom leads back into the cluster, so start-up times out. Any no_proxy satisfies this rule: its "
           "hosts are not checked.",
    .wrong = "\"https_proxy\": \"http://proxy:3128\"",
    .right = "\"https_proxy\": \"http://proxy:3128\", \"no_proxy\": \"10.0.0.1\"",
    .evidence = {{"jax-ml/jax", "01f4709d", "jax/_src/distributed.py", ONLY_READ}},
};

static void check_platforms(const Config *config, const Value *value, const char *text) {
    char *rest = arena_string(config->arena, text);
    const char *first = str_split(&rest, ',');
    if (text[0] && !str_equal(first, "rocm") && !str_equal(first, "gpu"))
        finding_help(config_report_exclusive(config, &RULE_JAX_PLATFORM, CVSCONF_WARNING, value,
                                             "JAX would try to compute on %s, and not on AMD's GPUs",
                                             quoted(config->arena, first)),
                     "write \"rocm\", or delete it");
}

static const Value *filled_variable(const Config *config, const char *name) {
    const Value *value = variable_named(config, name);
    return usable(value) && value->text[0] ? value : NULL;
}

/* gRPC reads only the lower-case names, in this order. */
static void check_proxy(const Config *config) {
    static const char names[][12] = {"grpc_proxy", "https_proxy", "http_proxy"};
    const Value *proxy = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !proxy; i++)
        proxy = filled_variable(config, names[i]);
    if (proxy && !filled_variable(config, "no_proxy") && !filled_variable(config, "no_grpc_proxy"))
        finding_help(config_report_exclusive(config, &RULE_JAX_PROXY, CVSCONF_WARNING, proxy,
                                             "the nodes would call JAX's coordinator through this proxy, and may time "
                                             "out at start-up"),
                     "add \"no_proxy\" with the address of the cluster file's first host");
}

static void check_jax_start(const Config *config) {
    check_grammar(config, variable_named(config, "JAX_PLATFORMS"), check_platforms);
    if (config->training->distributed && config->nodes != 1)
        check_proxy(config);
}

const Check CHECK_JAX_START = {.of_config = check_jax_start, .rules = {&RULE_JAX_PLATFORM, &RULE_JAX_PROXY}};

/* The other variables that only a MaxText job reads. */

static const Rule RULE_MEMORY_FRACTION = {
    .name = "memory-fraction",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a share of GPU memory that JAX cannot use",
    .why = "XLA_PYTHON_CLIENT_MEM_FRACTION, or its newer name XLA_CLIENT_MEM_FRACTION, is a fraction of 1. JAX stops "
           "if it is no number, or if both are set. A number above 1 is a warning: it asks for more than the GPU has.",
    .wrong = "\"XLA_PYTHON_CLIENT_MEM_FRACTION\": \"97%\"",
    .right = "\"XLA_PYTHON_CLIENT_MEM_FRACTION\": \"0.97\"",
    .evidence = {{"jax-ml/jax", "0028e67c", "jaxlib/xla_client.py", ONLY_READ}},
};

static const Rule RULE_WARP_SPEED = {
    .name = "warp-speed",
    .severity = CVSCONF_WARNING,
    .summary = "RCCL's WarpSpeed in a MaxText run on gfx950",
    .why = "On MI350X and MI355X, RCCL turns WarpSpeed on by default, and MaxText's loss can then become NaN. Primus "
           "sets RCCL_WARP_SPEED_AUTO to 0 for this reason; CVS does not.",
    .wrong = "\"gpu_name\": \"MI355X\", ... \"RCCL_WARP_SPEED_AUTO\": \"1\"",
    .right = "\"gpu_name\": \"MI355X\", ... \"RCCL_WARP_SPEED_AUTO\": \"0\"",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "primus/backends/maxtext/env_spec.py", ONLY_READ}},
};

#define WARP_SPEED "RCCL_WARP_SPEED_AUTO"

static void check_fraction(const Config *config, const Value *variable, const char *text) {
    double fraction;
    const bool numeric = parse_number(str_trimmed(config->arena, text), &fraction);
    if (!numeric || fraction > 1)
        finding_help(config_report_exclusive(config, &RULE_MEMORY_FRACTION, error_if(!numeric), variable, "%s %s",
                                             variable->key,
                                             numeric ? "is above 1; XLA would leave no GPU memory for RCCL"
                                                     : "must be a number; JAX could not start its GPUs"),
                     "write a fraction of 1, such as \"0.97\"");
}

static void check_one_fraction(const Config *config) {
    const Value *fraction = variable_named(config, MEM_FRACTION);
    if (variable_text(config, fraction) && variable_text(config, variable_named(config, OLD_MEM_FRACTION)))
        finding_help(config_report_exclusive(config, &RULE_MEMORY_FRACTION, CVSCONF_ERROR, fraction,
                                             MEM_FRACTION " and " OLD_MEM_FRACTION
                                                          " are both set; JAX could not start its GPUs"),
                     "delete one of the two");
}

static void check_warp_speed(const Config *config) {
    const Value *env = config->training->common->container.env.self;
    if (env->state == VALUE_FAULTY || !str_equal(gpu_architecture(config), GFX950))
        return;
    const Value *variable = variable_named(config, WARP_SPEED);
    const char *text = variable ? shell_value(config->arena, variable) : "";
    if (!text || str_equal(text, "0") || (!variable && has_misspelt_variable(config, WARP_SPEED)))
        return;
    const Value absent = {.owner = env, .key = WARP_SPEED};
    finding_help(config_warning(config, &RULE_WARP_SPEED, variable ? variable : &absent,
                                "unless " WARP_SPEED " is 0, the loss can become NaN on this GPU"),
                 "set \"" WARP_SPEED "\": \"0\" in container.env");
}

static const VariableCheck VARIABLES[] = {{MEM_FRACTION, check_fraction}, {OLD_MEM_FRACTION, check_fraction}};

static void check_maxtext_variables(const Config *config) {
    /* The port has no default, so an empty one is wrong too. */
    check_grammar(config, config->training->common->container.env.JAX_COORDINATOR_PORT, check_port);
    check_one_fraction(config);
    check_variables(config, VARIABLES, COUNT_OF(VARIABLES));
    check_warp_speed(config);
}

const Check CHECK_MAXTEXT_VARIABLES = {.of_config = check_maxtext_variables,
                                       .rules = {&RULE_PORT_NUMBER, &RULE_MEMORY_FRACTION, &RULE_WARP_SPEED}};
