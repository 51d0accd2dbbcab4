/* The preflight suite, which checks each node, the RDMA links between them, and with Primus their fitness to train. */
#include "base/number.h"
#include "base/quote.h"
#include "suites/bring_up/bring_up.h"
#include "suites/preflight/fields.h"
#include "training/container/container.h"
#include "training/container/network.h"
#include "training/container/variables.h"
#include "training/jobs/shared_rules.h"

extern const Suite PREFLIGHT_SUITE;

static const Rule RULE_SKIPPED_CHECK = {
    .name = "skipped-check",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR | AS_NOTE,
    .summary = "a check of preflight that would not run",
    .why = "A node that lacks the listed RDMA devices is dropped from the later checks. A tier is skipped without its "
           "Primus paths, and fabric_checks without node_check. The run still passes, unless TransferBench needs "
           "fabric_checks, which is an error. A null expected_rdma_nics, which counts nothing, is a note.",
    .wrong = "\"rdma\": {\"gid_index\": \"3\"}",
    .right = "\"rdma\": {\"gid_index\": \"3\", \"interfaces\": [\"bnxt_re0\", \"bnxt_re1\"]}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/preflight/preflight_checks.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/preflight/node_smoke.py", WAS_RUN}},
};

static const Preflight *preflight_of(const Config *config) {
    return &((const PreflightFields *)config_fields(config, &PREFLIGHT_SUITE))->preflight;
}

static bool is_null(const Value *value) {
    return value && json_is(value->node, CVSCONF_NULL);
}

/* CVS takes null and "" for a key that is left out. A faulty value counts as set, since it has its finding. */
static bool is_set(const Value *value) {
    return value->state == VALUE_FAULTY || (given(value) && value->text[0]);
}

/* Reads digits with spaces around them, as Python's int() does. */
static bool read_digits(Arena *arena, const char *text, int64_t *number) {
    return parse_digits(str_trimmed(arena, text), number);
}

/* ---- Each node's health, and the fabric ---- */

static void check_node_health(const Config *config) {
    const NodeCheck *node = &preflight_of(config)->node_check;
    const Value *version = node->expected_rocm_version;
    if (!is_on(node->enabled))
        return;
    if (node->gpus_per_node->state == VALUE_DEFAULT)
        report_missing(config->diag, CVSCONF_WARNING, node->self, node->gpus_per_node->field,
                       "CVS would fail every node that has other than 4 GPUs");
    if (version->state == VALUE_DEFAULT && !version->node)
        report_missing(config->diag, CVSCONF_WARNING, node->self, version->field,
                       "CVS would fail every node whose ROCm is not 6.2.0");
    else if (is_null(version) || (given(version) && !is_three_numbers(version->text, '.')))
        finding_help(config_warning(config, &RULE_BAD_VALUE, version,
                                    "CVS compares the version exactly, and %s is not x.y.z, so every node would fail",
                                    node_in_message(config->arena, version->node)),
                     "write %s", field_advice(config->arena, version->field));
}

static void note_newer_key(const Config *config, const Value *value, const char *effect, const char *help) {
    if (given(value))
        finding_help(config_note(config, &RULE_OLDER_CVS, value, "CVS 0.2 does not know %s, and would %s it",
                                 value->key, effect),
                     "for 0.2, %s", help);
}

static void check_fabric(const Config *config) {
    const Preflight *preflight = preflight_of(config);
    const Ifoe *ifoe = &preflight->connectivity_check.ifoe;
    const Value *sizes = ifoe->transferbench.message_sizes;
    const bool transfers = is_on(ifoe->transferbench.enabled);
    if (is_on(ifoe->fabric_checks) && is_off(preflight->node_check.enabled))
        finding_help(config_report(config, &RULE_SKIPPED_CHECK, error_if(transfers), ifoe->fabric_checks,
                                   "fabric_checks is a part of node_check, which is off; %s",
                                   transfers ? "the TransferBench test would stop on an exception"
                                             : "the fabric would not be checked"),
                     "set node_check.enabled to true, or fabric_checks to false");
    if (transfers && given(sizes) && !sizes->node->count)
        finding_help(config_error(config, &RULE_BAD_VALUE, sizes, "message_sizes is empty; CVS would refuse it"),
                     "write %s", field_advice(config->arena, sizes->field));
    note_newer_key(config, ifoe->l2ping.ping_timeout, "refuse", "delete it");
    note_newer_key(config, ifoe->l2ping.loss_threshold_pct, "refuse", "delete it");
}

static const Check CHECK_NODE_HEALTH = {.of_config = check_node_health};
static const Check CHECK_FABRIC = {.of_config = check_fabric, .rules = {&RULE_SKIPPED_CHECK, &RULE_OLDER_CVS}};

/* ---- The RDMA test ---- */

/* CVS moves a key from its older place, unless the RDMA block has it too. */
static const Value *in_either_place(const Value *newer, const Value *older) {
    return newer->node || !older->node ? newer : older;
}

static const Value *gid_index_of(const Preflight *preflight) {
    return in_either_place(preflight->connectivity_check.rdma.gid_index, preflight->node_check.gid_index);
}

/* The checks of devices and GIDs take "skip" in any spelling, though the test of the links does not. */
static bool tests_rdma(Arena *arena, const Preflight *preflight) {
    const Value *mode = preflight->connectivity_check.rdma.connectivity_mode;
    return usable(mode) && !(mode->node && str_equal_any_case(str_trimmed(arena, mode->node->text), "skip"));
}

static void check_older_place(const Config *config, const Value *newer, const Value *older) {
    if (newer->node && older->node && newer->state != VALUE_FAULTY && older->state != VALUE_FAULTY &&
        json_fingerprint(newer->node) != json_fingerprint(older->node))
        finding_help(config_error(config, &RULE_BAD_VALUE, older, "%s differs from %s; CVS would refuse the two",
                                  value_name(config->arena, older), value_name(config->arena, newer)),
                     "delete this one, which is in the older place");
}

static void check_interfaces(const Config *config, const Value *list) {
    if (list->state != VALUE_FAULTY && !(given(list) && list->node->count))
        finding_help(
            unless_misplaced(
                config_warning(config, &RULE_SKIPPED_CHECK, list,
                               "with no interfaces listed, CVS looks for rocep28s0 and three more, drops each node "
                               "that lacks them from the later checks, and passes"),
                list),
            "set %s to %s", list->key, field_advice(config->arena, list->field));
    VALUE_EACH (name, list) {
        if (given(name) && (!name->text[0] || strpbrk(name->text, ",: ")))
            finding_help(config_error(config, &RULE_DEVICE_NAME, name,
                                      "no device is named %s, so every node would be dropped from the later checks",
                                      quoted(config->arena, name->text)),
                         "write %s", field_advice(config->arena, name->field));
    }
}

/* The RDMA test takes the text for the name of a file in sysfs, so "03" is no index to it. */
static bool names_gid_file(const char *text) {
    int64_t index;
    return parse_digits(text, &index) && index <= MAX_GID_INDEX && (text[0] != '0' || !text[1]);
}

/* Both tiers read their index as a number, even where they are skipped. NCCL chooses one itself for -1. */
static void check_tier_gid_index(const Config *config, const Value *index) {
    int64_t number;
    if (given(index) && index->text[0] && !value_is(index, "-1") &&
        !(read_digits(config->arena, index->text, &number) && number <= MAX_GID_INDEX))
        report_gid_index(config, index, "the checks that use Primus would fail");
}

static void check_port_range(const Config *config, const Value *range) {
    if (!given(range))
        return;
    char *rest = arena_string(config->arena, range->text);
    const char *first = str_split(&rest, '-');
    int64_t start, end;
    const bool legible = rest && read_digits(config->arena, first, &start) && read_digits(config->arena, rest, &end);
    if (!legible || start < 1 || start > MAX_PORT)
        finding_help(config_error(config, &RULE_PORT_NUMBER, range, "%s must %s", range->key,
                                  legible ? "start at a port from 1 to 65535; every pair would fail"
                                          : "be two numbers with a hyphen; the RDMA test would stop on an exception"),
                     "write %s", field_advice(config->arena, range->field));
}

/* Every test's connection is made with this count, which alone CVS does not convert from text. */
static void check_group_size(const Config *config, const Preflight *preflight) {
    const Rdma *rdma = &preflight->connectivity_check.rdma;
    const Value *size =
        in_either_place(rdma->nodes_per_full_mesh_group,
                        in_either_place(rdma->parallel_group_size, preflight->parallelism.parallel_group_size));
    if (!given(size) || size->node->type != CVSCONF_STRING)
        return;
    const char *digits = arena_format(config->arena, "%lld", (long long)size->integer);
    Finding *finding =
        config_error(config, &RULE_WRONG_TYPE, size,
                     "%s must be a number, not a string; every test would stop on an exception", size->key);
    finding_help(finding_edit(finding, finding->place, digits), "write %s, without quotes", digits);
}

static void check_rdma(const Config *config) {
    const Preflight *preflight = preflight_of(config);
    const Rdma *rdma = &preflight->connectivity_check.rdma;
    const NodeCheck *older = &preflight->node_check;
    const Value *index = gid_index_of(preflight);
    check_older_place(config, rdma->gid_index, older->gid_index);
    check_older_place(config, rdma->interfaces, older->rdma_interfaces);
    check_group_size(config, preflight);
    if (!tests_rdma(config->arena, preflight))
        return;
    const Value *devices = in_either_place(rdma->interfaces, older->rdma_interfaces);
    check_interfaces(config, devices);
    VALUE_EACH (name, devices)
        check_host_devices(config, name, name->text, RDMA_DEVICE, true);
    if (is_null(index) || (given(index) && !names_gid_file(index->text)))
        report_gid_index(config, index, "every node would be dropped from the later checks");
    check_port_range(config, rdma->ibv_test_port_range);
}

static const Check CHECK_RDMA = {
    .of_config = check_rdma,
    .rules = {&RULE_SKIPPED_CHECK, &RULE_DEVICE_NAME, &RULE_GID_INDEX, &RULE_PORT_NUMBER, &RULE_HOST_DEVICE}};

/* ---- The tiers that Primus runs ---- */

typedef enum { TIER_SKIPPED, TIER_RUNS_UNASKED, TIER_ASKED } TierMode;

/* A tier runs unasked for a word that CVS does not know, and in CVS 0.3 without a mode. */
static TierMode mode_of(Arena *arena, const Tier *tier) {
    const Value *mode = tier->connectivity_mode;
    if (mode->state == VALUE_FAULTY)
        return TIER_SKIPPED;
    if (!mode->node)
        return TIER_RUNS_UNASKED;
    if (mode->node->type != CVSCONF_STRING)
        return json_is_truthy(mode->node) ? TIER_ASKED : TIER_SKIPPED;
    const char *word = str_trimmed(arena, mode->text);
    if (str_find_any_case(word, STRINGS("skip", "off", "disabled", "false", "0")))
        return TIER_SKIPPED;
    return str_equal_any_case(word, "run") ? TIER_ASKED : TIER_RUNS_UNASKED;
}

static const Value *own_or_inherited(const Value *own, const Value *inherited) {
    return is_set(own) ? own : inherited;
}

static void check_setup(const Config *config, const Tier *tier, const Tier *first) {
    const Value *folder = own_or_inherited(tier->primus_dir, first->primus_dir);
    const Value *reclone = own_or_inherited(tier->force_reclone, first->force_reclone);
    const Deletion deletion = {
        .rule = &RULE_DELETED_FOLDER,
        .action = is_on(reclone) ? "with force_reclone, the setup runs rm -rf on primus_dir"
                                 : "unless it is a git checkout, the setup runs rm -rf on primus_dir",
        .where = "before Primus is cloned",
        .example = folder->field->example,
        .word = "primus",
        .flags = DELETION_QUOTED | DELETION_WANTS_WORD | WORD_ALLOWS_OTHER_PATHS,
        .switches = tier->self->node,
    };
    /* A misspelt force_reclone is all that keeps a checkout, and the work in it. */
    if (is_on(reclone) && reclone->node)
        diag_forbid_fixes(config->diag, json_key_place(config->arena, reclone->node).pointer);
    if (is_on(tier->auto_setup) && is_set(folder))
        check_deleted_in_file(config, &deletion, folder, NULL);
}

/* Returns whether the tier has both paths. One that tier 1 is reported to lack is not reported for tier 3 too. */
static bool check_paths(const Config *config, const Tier *tier, const Tier *first) {
    const bool has_folder = is_set(own_or_inherited(tier->primus_dir, first->primus_dir));
    const bool has_venv = is_set(own_or_inherited(tier->venv_activate, first->venv_activate));
    if (has_folder && has_venv)
        return true;
    const Value *lacking = has_folder ? tier->venv_activate : tier->primus_dir;
    if (mode_of(config->arena, tier) == TIER_ASKED && (tier == first || mode_of(config->arena, first) != TIER_ASKED))
        finding_help(
            unless_misplaced(config_warning(config, &RULE_SKIPPED_CHECK, lacking, "without %s%s, %s would be skipped",
                                            lacking->key, has_folder || has_venv ? "" : " and venv_activate",
                                            tier->self->key),
                             lacking),
            "set %s to %s", lacking->key, field_advice(config->arena, lacking->field));
    return false;
}

static void check_agreement(const Config *config, const Tier *tier) {
    const Preflight *preflight = preflight_of(config);
    Arena *arena = config->arena;
    const Value *index = gid_index_of(preflight), *gpus = preflight->node_check.gpus_per_node;
    int64_t own, tested;
    if (given(tier->nccl_ib_gid_index) && (given(index) || tests_rdma(arena, preflight)) && usable(index) &&
        read_digits(arena, tier->nccl_ib_gid_index->text, &own) && read_digits(arena, index->text, &tested) &&
        own != tested && tested <= MAX_GID_INDEX)
        finding_help(config_warning(config, &RULE_GID_INDEX, tier->nccl_ib_gid_index,
                                    "%s would use GID index %lld, but the RDMA test's is %lld", tier->self->key,
                                    (long long)own, (long long)tested),
                     "delete it, so that both use %s", value_name(arena, index));
    const Value *count =
        is_set(tier->gpus_per_node) ? tier->gpus_per_node : schema_default(arena, tier->gpus_per_node->field);
    if (given(gpus) && usable(count) && count->integer != gpus->integer)
        finding_help(config_warning(config, &RULE_GPUS_PER_NODE, tier->gpus_per_node,
                                    "%s%s expects %lld GPUs in a node, but node_check expects %lld", tier->self->key,
                                    tier->connectivity_mode->node ? "" : ", which CVS 0.3 runs by default,",
                                    (long long)count->integer, (long long)gpus->integer),
                     "set gpus_per_node to the same count in both");
}

static void check_tier_devices(const Config *config, const Value *list, DeviceKind kind, bool exact) {
    if (is_set(list))
        check_host_devices(config, list, list->text, kind, exact);
}

/* `first` is tier 1, from which tier 3 takes its paths and setup. */
static void check_tier(const Config *config, const Tier *tier, const Tier *first) {
    const TierMode mode = mode_of(config->arena, tier);
    const Value *index = tier->nccl_ib_gid_index;
    check_tier_gid_index(config, own_or_inherited(index, gid_index_of(preflight_of(config))));
    if (mode == TIER_SKIPPED)
        return;
    if (mode == TIER_RUNS_UNASKED && given(tier->connectivity_mode))
        finding_help(config_warning(config, &RULE_MISREAD_SWITCH, tier->connectivity_mode, "CVS reads %s as run",
                                    quoted(config->arena, tier->connectivity_mode->text)),
                     "write \"run\" or \"skip\"");
    check_setup(config, tier, first);
    if (!check_paths(config, tier, first))
        return;
    check_agreement(config, tier);
    check_tier_devices(config, tier->nccl_socket_ifname, NETWORK_INTERFACE, false);
    check_tier_devices(config, tier->gloo_socket_ifname, NETWORK_INTERFACE, true);
    check_tier_devices(config, tier->nccl_ib_hca, RDMA_DEVICE, false);
    if (is_set(tier->master_port) && usable(tier->master_port))
        check_port(config, tier->master_port, tier->master_port->text);
    if (is_null(tier->expected_rdma_nics))
        finding_help(config_note(config, &RULE_SKIPPED_CHECK, tier->expected_rdma_nics,
                                 "with null, CVS does not count a node's RDMA devices"),
                     "delete the key, so that CVS expects as many as the RDMA test lists");
}

/* CVS 0.3 reads the block of the newer name, unless that holds nothing. */
static const Tier *tier_in_use(const Tier *newer, const Tier *older) {
    if (newer->self->state == VALUE_FAULTY)
        return newer;
    JSON_EACH (member, newer->self->node) {
        if (member->type == CVSCONF_STRING ? member->text[0] != '\0' : member->type != CVSCONF_NULL)
            return newer;
    }
    return older;
}

static void check_tiers(const Config *config) {
    const Preflight *preflight = preflight_of(config);
    const Tier *const older[] = {&preflight->node_smoke, &preflight->tier3_info};
    const Tier *const used[] = {tier_in_use(&preflight->node_smoke_tier1, older[0]),
                                tier_in_use(&preflight->node_smoke_tier3, older[1])};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        check_tier(config, used[i], used[0]);
        if (used[i] != older[i])
            note_newer_key(config, used[i]->self, "ignore",
                           str_concat(config->arena, "name it ", older[i]->self->key, ""));
        /* CVS 0.2 runs the older blocks, even beside newer ones. */
        if ((used[i] != older[i] || used[0] != older[0]) && older[i]->connectivity_mode->node &&
            mode_of(config->arena, older[i]) != TIER_SKIPPED)
            check_setup(config, older[i], older[0]);
    }
}

static const Check CHECK_TIERS = {.of_config = check_tiers,
                                  .rules = {&RULE_DELETED_FOLDER, &RULE_SKIPPED_CHECK, &RULE_GID_INDEX,
                                            &RULE_GPUS_PER_NODE, &RULE_PORT_NUMBER, &RULE_OLDER_CVS,
                                            &RULE_HOST_DEVICE}};

/* A tier takes its index and adapters from the RDMA block unless it has its own, and Gloo takes NCCL's interface. */
/* clang-format off */
#define TIER_SITE_KEYS(tier)                                                                                           \
    {"NCCL_SOCKET_IFNAME", "preflight." tier ".nccl_socket_ifname", SITE_AS_GIVEN, SITE_IF_BLOCK_IS_THERE},            \
    {"GLOO_SOCKET_IFNAME", "preflight." tier ".gloo_socket_ifname", SITE_AS_GIVEN, SITE_IF_KEY_IS_SET},                \
    {"NCCL_IB_HCA", "preflight." tier ".nccl_ib_hca", SITE_AS_GIVEN, SITE_IF_KEY_IS_SET},                              \
    {"NCCL_IB_GID_INDEX", "preflight." tier ".nccl_ib_gid_index", SITE_NUMBER, SITE_IF_KEY_IS_SET}
/* clang-format on */

/* CVS refuses an older key in node_check that differs from the RDMA block's. */
static const SiteKey SITE_KEYS[] = {
    {"NCCL_IB_GID_INDEX", "preflight.connectivity_check.rdma.gid_index", SITE_NUMBER, SITE_ALWAYS},
    {"NCCL_IB_HCA", "preflight.connectivity_check.rdma.interfaces", SITE_NAME_LIST, SITE_ALWAYS},
    {"NCCL_IB_GID_INDEX", "preflight.node_check.gid_index", SITE_NUMBER, SITE_IF_KEY_IS_SET},
    {"NCCL_IB_HCA", "preflight.node_check.rdma_interfaces", SITE_NAME_LIST, SITE_IF_KEY_IS_SET},
    TIER_SITE_KEYS("node_smoke"),
    TIER_SITE_KEYS("node_smoke_tier1"),
    TIER_SITE_KEYS("tier3_info"),
    TIER_SITE_KEYS("node_smoke_tier3"),
    {0}};

/* A tier's GID index and GPU count are left out where check_agreement() compares them, so that they get one finding. */
static void add_facts(const Config *config, SiteFacts *facts) {
    const Preflight *preflight = preflight_of(config);
    const NodeCheck *node = &preflight->node_check;
    const Value *index = gid_index_of(preflight);
    const Value *interfaces = in_either_place(preflight->connectivity_check.rdma.interfaces, node->rdma_interfaces);
    const bool has_index = given(index) || tests_rdma(facts->arena, preflight);
    if (has_index)
        facts_add(facts, FACT_GID_INDEX, index);
    VALUE_EACH (name, interfaces) {
        if (given(name))
            facts_add(facts, FACT_TESTED_ADAPTER, name);
    }
    if (given(node->gpus_per_node))
        facts_add(facts, FACT_GPUS, node->gpus_per_node);
    if (is_on(node->enabled) && given(node->expected_rocm_version) &&
        is_three_numbers(node->expected_rocm_version->text, '.'))
        facts_add(facts, FACT_ROCM_VERSION, node->expected_rocm_version);
    const Tier *const tiers[] = {tier_in_use(&preflight->node_smoke_tier1, &preflight->node_smoke),
                                 tier_in_use(&preflight->node_smoke_tier3, &preflight->tier3_info)};
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        if (mode_of(facts->arena, tiers[i]) == TIER_SKIPPED)
            continue;
        if (!has_index)
            facts_add(facts, FACT_GID_INDEX, tiers[i]->nccl_ib_gid_index);
        if (!given(node->gpus_per_node) && is_set(tiers[i]->gpus_per_node))
            facts_add(facts, FACT_GPUS, tiers[i]->gpus_per_node);
        if (is_set(tiers[i]->nccl_ib_hca))
            facts_add(facts, FACT_ADAPTERS, tiers[i]->nccl_ib_hca);
        if (is_set(tiers[i]->nccl_socket_ifname))
            facts_add(facts, FACT_INTERFACES, tiers[i]->nccl_socket_ifname);
    }
}

const Suite PREFLIGHT_SUITE = {
    BRING_UP_SUITE("preflight", "a config of CVS's preflight suite", PREFLIGHT_ROOT_BLOCK),
    .stage = STAGE_PREFLIGHT,
    .run_names = STRINGS("preflight_checks"),
    .add_facts = add_facts,
    .site_keys = SITE_KEYS,
    .checks = (const Check *const[]){&CHECK_NODE_HEALTH, &CHECK_FABRIC, &CHECK_RDMA, &CHECK_TIERS, NULL},
};
