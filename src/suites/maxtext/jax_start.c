/* Variables that keep JAX from reaching its GPUs or its coordinator. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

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
           "downloads seldom leads back into the cluster, so start-up times out.",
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
