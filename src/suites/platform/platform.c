/* The platform suite, which compares each node's versions and devices with those that the config expects. */
#include "base/number.h"
#include "base/quote.h"
#include "runs/read/patterns.h"
#include "suites/bring_up/bring_up.h"
#include "training/container/container.h"
#include "training/container/network.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/checks.h"

typedef struct {
    const Value *self, *os_version, *kernel_version, *bios_version, *rocm_version, *pci_realloc, *online_memory;
    const Value *gpu_count, *gpu_pcie_speed, *gpu_pcie_width, *nic_pcie_speed, *nic_pcie_width;
    const Value *nic_link_speed, *nic_link_interfaces, *fw_dict;
} Host;

typedef struct {
    const Value *self;
    Host host;
} PlatformFields;

#define PATTERN FIELD_STRING_OR_NUMBER, FIELD_REQUIRED | FIELD_FREE_BRACES

static const Field FIRMWARE = {.type = FIELD_STRING_OR_NUMBER, .about = "its version, as `amd-smi firmware` prints it"};

static const Field HOST[] = {
    {FIELD(Host, os_version), PATTERN, .about = "a pattern to find in /etc/os-release", .example = "\"Ubuntu 24.04\""},
    {FIELD(Host, kernel_version), PATTERN, .about = "a pattern to find in `uname -a`",
     .example = "\"6.8.0-60-generic\""},
    {FIELD(Host, bios_version), PATTERN, .about = "a pattern to find in `dmidecode -s bios-version`"},
    {FIELD(Host, rocm_version), PATTERN, .about = "a pattern to find in `amd-smi version`", .example = "\"7.0.2\""},
    {FIELD(Host, pci_realloc), PATTERN, .about = "what follows pci=realloc= in /proc/cmdline", .example = "\"off\""},
    {FIELD(Host, online_memory), PATTERN, .about = "the total that lsmem prints", .example = "\"2.3T\""},
    {FIELD(Host, gpu_count), FIELD_COUNT, FIELD_REQUIRED, .about = "the GPUs in a node", .example = "\"8\""},
    {FIELD(Host, gpu_pcie_speed), PATTERN, .about = "a GPU's link speed in GT/s", .example = "\"32\""},
    {FIELD(Host, gpu_pcie_width), PATTERN, .about = "a GPU's PCIe lanes", .example = "\"16\""},
    {FIELD(Host, nic_pcie_speed), FIELD_STRING_OR_NUMBER, FIELD_FREE_BRACES, .about = "a NIC's link speed in GT/s",
     .example = "\"32\""},
    {FIELD(Host, nic_pcie_width), FIELD_STRING_OR_NUMBER, FIELD_FREE_BRACES, .about = "a NIC's PCIe lanes",
     .example = "\"16\""},
    {FIELD(Host, nic_link_speed), FIELD_COUNT, FIELD_NULLABLE, "400000",
     .about = "a NIC's line rate in Mbit/s (CVS 0.3)"},
    {FIELD(Host, nic_link_interfaces), FIELD_ANY,
     .about = "the network interfaces to check, as a list or one name; else they are detected (CVS 0.3)",
     .example = "[\"eth1\", \"eth2\"]"},
    {FIELD_KEY("ifoe_fw_version"), FIELD_ANY, .about = "the IFoE firmware's version (CVS 0.3)"},
    {FIELD_KEY("ifoe_kmod_version"), FIELD_ANY, .about = "the IFoE kernel module's version (CVS 0.3)"},
    {FIELD_KEY("backend_nic_count"), FIELD_ANY, .about = "the back-end NICs in a node (CVS 0.4)"},
    {FIELD(Host, fw_dict), FIELD_OBJECT, FIELD_REQUIRED | FIELD_DROPS_COMMENTS,
     .about = "the version of each firmware that `amd-smi firmware` lists", .example = "{\"RLC\": \"65\"}",
     .item = &FIRMWARE},
};
static const Block HOST_BLOCK = BLOCK(Host, HOST);

static const Field ROOT[] = {{FIELD(PlatformFields, host), FIELD_OBJECT, FIELD_DROPS_COMMENTS,
                              .about = "what every node must have", .block = &HOST_BLOCK}};
static const Block ROOT_BLOCK = BLOCK(PlatformFields, ROOT);

extern const Suite PLATFORM_SUITE;

static const Host *host_of(const Config *config) {
    return &((const PlatformFields *)config_fields(config, &PLATFORM_SUITE))->host;
}

/* Many other programs' files have a `host` object. */
static bool owns(const JsonNode *root) {
    const JsonNode *host = member_meant(root, "host");
    return json_is(host, CVSCONF_OBJECT) &&
           (json_get(host, "os_version") || json_get(host, "kernel_version") || json_get(host, "fw_dict"));
}

static const Rule RULE_HOST_EXPECTATION = {
    .name = "host-expectation",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an expected value that a node does not print",
    .why = "CVS searches a tool's output for each value, as a regular expression. So a pasted ( or + does not match "
           "itself, and a unit or a PCIe generation fails every node. A firmware's version is compared as it is typed, "
           "and 70 is not \"70\".",
    .wrong = "\"online_memory\": \"2.3TB\"",
    .right = "\"online_memory\": \"2.3T\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/platform/host_configs_cvs.py", WAS_RUN}},
};

/* The first ( or + that a pasted version would hold, or NULL. One that a pattern's author would write is left out: a
 * group with alternatives or a repeat, and a + after a class, an escape or a wildcard. */
static const char *pasted_special(const char *text) {
    for (const char *at = text; *at; at += 1 + (*at == '\\' && at[1])) {
        const char *end = *at == '[' ? strchr(at + 1, ']') : *at == '(' ? strchr(at, ')') : NULL;
        const bool plain_group =
            *at == '(' && at[1] != '?' && end && !is_one_of(end[1], "?*+{") && !memchr(at, '|', (size_t)(end - at));
        const bool plain_plus =
            *at == '+' && at > text && !is_one_of(at[-1], "]).") && !(at > text + 1 && at[-2] == '\\');
        if (plain_group || plain_plus)
            return at;
        if (*at == '[' && end)
            at = end;
    }
    return NULL;
}

/* Returns whether the value is plain text, in which a dot is the only special character. */
static bool check_host_pattern(const Config *config, const Value *value) {
    if (!usable(value))
        return false;
    const RegexVerdict pattern = regex_check(config->arena, value->text);
    const char *special = pasted_special(value->text);
    if (pattern.fault)
        finding_help(config_error(config, &RULE_HOST_EXPECTATION, value,
                                  "in this regular expression %s; that test would stop on an exception",
                                  pattern.fault->what),
                     "%s", pattern.fault->help);
    else if (pattern.matches_empty)
        finding_help(config_warning(config, &RULE_GATE_CANNOT_FAIL, value, "%s matches any text, so any node passes",
                                    value->key),
                     "write %s", field_advice(config->arena, value->field));
    else if (special)
        finding_help(config_warning(config, &RULE_HOST_EXPECTATION, value,
                                    "%s is a regular expression, so its %c would not match a %c", value->key, *special,
                                    *special),
                     "end the text before it, or write \\\\%s", *special == '(' ? "( and \\\\)" : "+");
    return value->text[0] && !strpbrk(value->text, "\\^$*+?()[]{}|");
}

static void check_one_of(const Config *config, const Value *value, const char *const *words, const char *unit) {
    /* A speed is sought between "Speed " and "GT", so an empty one matches no node, where others match any. */
    const bool is_empty_speed = value_is(value, "") && str_ends(value->key, "_speed");
    if (!is_empty_speed && (!check_host_pattern(config, value) || str_find_any_case(value->text, words)))
        return;
    finding_help(config_error(config, &RULE_HOST_EXPECTATION, value, "no node has %s for %s, so every node would fail",
                              node_in_message(config->arena, value->node), value->key),
                 "write %s%s", word_list(config->arena, words, "or"), unit);
}

static void check_pcie(const Config *config, const Value *speed, const Value *width) {
    if (value_is(speed, "5"))
        finding_help(config_warning(config, &RULE_HOST_EXPECTATION, speed,
                                    "%s is in GT/s, and 5 GT/s is PCIe 2.0; a PCIe 5.0 link would fail", speed->key),
                     "write \"32\" for PCIe 5.0");
    check_one_of(config, speed, STRINGS("2.5", "5", "8", "16", "32", "64", "128"), "; PCIe 5.0 is 32 GT/s");
    check_one_of(config, width, STRINGS("1", "2", "4", "8", "12", "16", "32"), ", without an x");
}

static void check_nic_pcie(const Config *config, const Value *speed, const Value *width) {
    const Value *lacking = speed->state == VALUE_ABSENT ? speed : width, *written = lacking == speed ? width : speed;
    if (lacking->state == VALUE_ABSENT && given(written))
        finding_help(
            unless_misplaced(config_warning(config, &RULE_GATE_CANNOT_FAIL, written,
                                            "without %s, the test of the NICs' links compares nothing, and passes",
                                            lacking->key),
                             lacking),
            "add \"%s\": %s", lacking->key, field_advice(config->arena, lacking->field));
}

/* What follows the number in a memory's size, if that is the last of a pattern without alternatives; else NULL. */
static const char *memory_unit(const char *text) {
    const char *unit = text + strlen(text);
    while (unit > text && (is_letter(unit[-1]) || unit[-1] == ' '))
        unit--;
    return unit > text && (is_digit(unit[-1]) || unit[-1] == ']') && !strchr(text, '|') ? unit : NULL;
}

static void check_memory(const Config *config, const Value *memory) {
    check_host_pattern(config, memory);
    const char *unit = usable(memory) ? memory_unit(memory->text) : NULL;
    const char *letter = unit ? unit + strspn(unit, " ") : NULL;
    if (!letter || !is_one_of(to_lower(*letter), "gt"))
        return;
    double amount;
    if (to_lower(*letter) == 'g' && scan_number(memory->text, &amount) == unit && amount >= 1024)
        finding_help(config_error(config, &RULE_HOST_EXPECTATION, memory,
                                  "lsmem prints 1024G or more in T, so every node would fail"),
                     "write the total that lsmem prints, which is about %.1fT", amount / 1024);
    else if (letter != unit || letter[1])
        finding_help(config_error(config, &RULE_HOST_EXPECTATION, memory,
                                  "lsmem prints its unit as one letter after the number, so every node would fail"),
                     "write %s, if that is what lsmem prints",
                     json_quoted(config->arena, arena_format(config->arena, "%.*s%c", (int)(unit - memory->text),
                                                             memory->text, *letter & ~0x20)));
}

/* For a text that is compared whole, or that ends its tool's output. */
static void check_end_of_text(const Config *config, const Value *value) {
    if (given(value) && str_ends(value->text, " ") && without_trailing_spaces(value->text) > 0)
        fix_trailing_space(finding_help(config_warning(config, &RULE_TRAILING_SPACE, value,
                                                       "%s ends with a space, which no node prints there", value->key),
                                        "delete the space"),
                           value->node);
}

static void check_firmware(const Config *config, const Value *table) {
    if (given(table) && !table->first && !json_has_faulty_key(table->node))
        finding_help(config_error(config, &RULE_HOST_EXPECTATION, table,
                                  "fw_dict is empty; the test would stop at the first firmware that amd-smi lists"),
                     "add each firmware that `amd-smi firmware` lists, with its version");
    VALUE_EACH (version, table) {
        check_end_of_text(config, version);
        if (!usable(version) || version->node->type != CVSCONF_NUMBER)
            continue;
        const char *text = json_quoted(config->arena, version->text);
        Finding *finding = config_warning(config, &RULE_HOST_EXPECTATION, version,
                                          "amd-smi gives a version as text, which no JSON number equals");
        finding_help(finding, "quote it: %s", text);
    }
}

static void check_link_interface(const Config *config, const Value *interfaces, const JsonNode *name) {
    if (name->faulty)
        return;
    if (name->type != CVSCONF_STRING)
        finding_help(diag_error(config->diag, &RULE_WRONG_TYPE, json_place(config->arena, name),
                                "an interface's name must be a string, not %s", node_in_message(config->arena, name)),
                     "write a list of names, or one name");
    else if (!name->text[0] || strpbrk(name->text, " ,"))
        finding_help(diag_error(config->diag, &RULE_BAD_VALUE, json_place(config->arena, name),
                                "CVS takes %s for the name of one interface, so every node would fail",
                                quoted(config->arena, name->text)),
                     "write a list of names, or [] to have them detected");
    else if (is_rdma_device_name(name->text))
        finding_help(diag_warning(config->diag, &RULE_DEVICE_NAME, json_place(config->arena, name),
                                  "%s looks like an RDMA device, but CVS wants a network interface here",
                                  quoted(config->arena, name->text)),
                     "write the name that `rdma link` prints after netdev");
    else
        check_host_devices(config, interfaces, name->text, NETWORK_INTERFACE, true);
}

static void check_links(const Config *config, const Value *speed, const Value *interfaces) {
    if (given(speed) && speed->integer < 10000)
        finding_help(config_warning(config, &RULE_HOST_EXPECTATION, speed,
                                    "nic_link_speed is in Mbit/s, so a link of %lld Gbit/s would fail",
                                    (long long)speed->integer),
                     "write %lld000", (long long)speed->integer);
    const JsonNode *names = given(interfaces) ? interfaces->node : NULL;
    if (names && names->type != CVSCONF_ARRAY && (names->type == CVSCONF_STRING || json_is_truthy(names)))
        check_link_interface(config, interfaces, names);
    JSON_EACH (name, json_is(names, CVSCONF_ARRAY) ? names : NULL)
        check_link_interface(config, interfaces, name);
}

static void check_host(const Config *config) {
    const Host *host = host_of(config);
    const Value *const versions[] = {host->os_version, host->kernel_version, host->bios_version, host->rocm_version};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        check_host_pattern(config, versions[i]);
    check_one_of(config, host->pci_realloc, STRINGS("on", "off"), "");
    check_memory(config, host->online_memory);
    check_pcie(config, host->gpu_pcie_speed, host->gpu_pcie_width);
    check_pcie(config, host->nic_pcie_speed, host->nic_pcie_width);
    check_nic_pcie(config, host->nic_pcie_speed, host->nic_pcie_width);
    check_links(config, host->nic_link_speed, host->nic_link_interfaces);
    check_end_of_text(config, host->bios_version);
    check_firmware(config, host->fw_dict);
}

static const Check CHECK_HOST_EXPECTATIONS = {
    .of_config = check_host,
    .rules = {&RULE_HOST_EXPECTATION, &RULE_GATE_CANNOT_FAIL, &RULE_DEVICE_NAME, &RULE_HOST_DEVICE}};

static void add_facts(const Config *config, SiteFacts *facts) {
    facts_add(facts, FACT_GPUS, host_of(config)->gpu_count);
    facts_add(facts, FACT_ROCM_PATTERN, host_of(config)->rocm_version);
}

const Suite PLATFORM_SUITE = {
    BRING_UP_SUITE("platform", "a config of CVS's platform suite", ROOT_BLOCK),
    .stage = STAGE_PLATFORM,
    .run_names = STRINGS("host_configs_cvs"),
    .checks = (const Check *const[]){&CHECK_HOST_EXPECTATIONS, NULL},
    .owns = owns,
    .add_facts = add_facts,
};
