/* The variables that only a MaxText job reads. */
#include "training/container/variables.h"
#include "base/number.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/container/container.h"
#include "training/container/shell.h"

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

#define FRACTION "XLA_CLIENT_MEM_FRACTION"
#define OLD_FRACTION "XLA_PYTHON_CLIENT_MEM_FRACTION"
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
    const Value *fraction = variable_named(config, FRACTION);
    if (variable_text(config, fraction) && variable_text(config, variable_named(config, OLD_FRACTION)))
        finding_help(config_report_exclusive(config, &RULE_MEMORY_FRACTION, CVSCONF_ERROR, fraction,
                                             FRACTION " and " OLD_FRACTION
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

static const VariableCheck VARIABLES[] = {{FRACTION, check_fraction}, {OLD_FRACTION, check_fraction}};

static void check_maxtext_variables(const Config *config) {
    /* The port has no default, so an empty one is wrong too. */
    check_grammar(config, config->training->common->container.env.JAX_COORDINATOR_PORT, check_port);
    check_one_fraction(config);
    check_variables(config, VARIABLES, COUNT_OF(VARIABLES));
    check_warp_speed(config);
}

const Check CHECK_MAXTEXT_VARIABLES = {.of_config = check_maxtext_variables,
                                       .rules = {&RULE_PORT_NUMBER, &RULE_MEMORY_FRACTION, &RULE_WARP_SPEED}};
