/* The ibperf suite, which pairs the hosts and runs perftest's bandwidth and latency tests between their GPUs. */
#include "base/number.h"
#include "base/quote.h"
#include "suites/bring_up/bring_up.h"
#include "training/container/network.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/checks.h"

#define INSTALLER "install_ibperf_tools"

enum { MAX_GPUS = 8, OLDER_CVS_WAIT_SECONDS = 20 };

typedef struct {
    const Value *self, *install_dir, *install_perf_package, *msg_size_list, *qp_count_list;
    const Value *ib_bw_test_list, *ib_lat_test_list, *gid_index, *gid_type, *port_no, *duration;
    const Value *verify_bw, *expected_results, *pairing_mode, *vpod_source;
} Ibperf;

typedef struct {
    const Value *self;
    Ibperf ibperf;
} IbperfFields;

#define WORD FIELD_STRING, FIELD_ANY_CASE | FIELD_LOWERED

static const Field SIZE = {.type = FIELD_COUNT, .about = "the bytes, without a unit", .example = "1048576"};
static const Field QUEUE_PAIRS = {.type = FIELD_COUNT, .about = "a number of queue pairs", .example = "8"};
static const Field BANDWIDTH_TEST = {.type = FIELD_STRING,
                                     .choices = STRINGS("ib_write_bw", "ib_read_bw", "ib_send_bw")};
static const Field LATENCY_TEST = {.type = FIELD_STRING,
                                   .choices = STRINGS("ib_write_lat", "ib_read_lat", "ib_send_lat")};

/* The levels of expected_results. They only word advice: CVS reads no limit of a run that it does not make. */
static const Field OF_QUEUE_PAIRS = {.type = FIELD_ANY,
                                     .about = "the least Gbit/s that a sound GPU reaches, both ways together"};
static const Field OF_SIZE = {
    .type = FIELD_ANY, .about = "the most microseconds, or the least Gbit/s by queue pairs", .item = &OF_QUEUE_PAIRS};
static const Field OF_TEST = {.type = FIELD_ANY, .about = "the test's limits by size", .item = &OF_SIZE};

static const Field IBPERF[] = {
    {FIELD(Ibperf, install_dir), FIELD_STRING, FIELD_REQUIRED | FIELD_NOT_EMPTY,
     .about = "a folder that all nodes share, for perftest/bin", .example = "\"/home/{user-id}/ibperf\""},
    {FIELD(Ibperf, install_perf_package), FIELD_WORD_SWITCH, .about = "whether the installer builds perftest",
     .example = "\"True\""},
    {FIELD_KEY("install_system_packages"), FIELD_WORD_SWITCH,
     .about = "whether the installer runs apt on every node (CVS 0.3)"},
    {FIELD_KEY("rocm_dir"), FIELD_STRING, FIELD_NULLABLE, .about = "ROCm's folder, or \"\" to have it detected"},
    {FIELD(Ibperf, msg_size_list), FIELD_LIST, FIELD_REQUIRED, .about = "the message sizes in bytes",
     .example = "[64, 1048576]", .item = &SIZE},
    {FIELD(Ibperf, qp_count_list), FIELD_LIST, FIELD_REQUIRED, .about = "the queue pairs of the bandwidth tests",
     .example = "[8, 16]", .item = &QUEUE_PAIRS},
    {FIELD(Ibperf, ib_bw_test_list), FIELD_LIST, 0, "ib_write_bw,ib_read_bw,ib_send_bw",
     .about = "the bandwidth tests (CVS 0.3)", .item = &BANDWIDTH_TEST, .if_no_list = "CVS 0.3 would refuse it"},
    {FIELD(Ibperf, ib_lat_test_list), FIELD_LIST, 0, "ib_write_lat,ib_send_lat", .about = "the latency tests (CVS 0.3)",
     .item = &LATENCY_TEST, .if_no_list = "CVS 0.3 would refuse it"},
    {FIELD(Ibperf, gid_index), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE, "auto",
     .about = "the GID index that show_gids lists for RoCE v2", .example = "\"3\""},
    {FIELD(Ibperf, gid_type), FIELD_STRING, FIELD_NULLABLE, "RoCE v2",
     .about = "that GID's type: RoCE v2, IB/RoCE v1 or any (CVS 0.3)"},
    {FIELD(Ibperf, port_no), FIELD_COUNT, FIELD_REQUIRED, .about = "the first GPU's TCP port", .example = "\"18515\""},
    {FIELD(Ibperf, duration), FIELD_COUNT, FIELD_REQUIRED, .about = "the seconds of each bandwidth run",
     .example = "\"10\""},
    {FIELD(Ibperf, verify_bw), FIELD_WORD_SWITCH, 0, "False", .about = "whether expected_results is compared",
     .example = "\"True\""},
    {FIELD(Ibperf, expected_results), FIELD_ANY,
     .about = "each GPU's least Gbit/s at TEST.BYTES.QUEUE_PAIRS, and most microseconds at TEST.BYTES",
     .example = "{\"ib_write_bw\": {\"1048576\": {\"8\": 700}}}", .item = &OF_TEST},
    {FIELD_KEY("require_dmabuf"), FIELD_FLAG, FIELD_TRUTHY | FIELD_NULLABLE, "true",
     .about = "whether a perftest without DMA-BUF fails the run (CVS 0.3)"},
    {FIELD(Ibperf, pairing_mode), WORD, "sequential", .about = "how the hosts are paired (CVS 0.3)",
     .choices = STRINGS("sequential", "inter_vpod", "intra_vpod")},
    {FIELD(Ibperf, vpod_source), WORD, "afm", .about = "what tells each host's vPOD (CVS 0.3)",
     .choices = STRINGS("afm", "cluster_file")},
    {FIELD_KEY("afmctl_path"), FIELD_STRING, FIELD_NULLABLE, "afmctl", .about = "the afmctl program (CVS 0.3)"},
};
static const Block IBPERF_BLOCK = BLOCK(Ibperf, IBPERF);

static const Field ROOT[] = {
    {FIELD(IbperfFields, ibperf), FIELD_OBJECT, .about = "the tests and their limits", .block = &IBPERF_BLOCK}};
static const Block ROOT_BLOCK = BLOCK(IbperfFields, ROOT);

extern const Suite IBPERF_SUITE;

static const Ibperf *ibperf_of(const Config *config) {
    return &((const IbperfFields *)config_fields(config, &IBPERF_SUITE))->ibperf;
}

static bool is_empty(const Value *list) {
    return given(list) && !list->node->count;
}

/* ---- The settings of a run ---- */

static void check_repeats(const Config *config, const Value *tests) {
    Map seen = {0};
    VALUE_EACH (test, tests) {
        void **slot = given(test) ? map_slot(config->arena, &seen, test->text) : NULL;
        if (slot && *slot)
            finding_help(config_error(config, &RULE_BAD_VALUE, test, "%s is listed twice; CVS would refuse the list",
                                      test->text),
                         "delete one of the two");
        else if (slot)
            *slot = (void *)test;
    }
}

/* The empty list that leaves tests without a run, or NULL. */
static const Value *idle_list(const Ibperf *ibperf) {
    if (is_empty(ibperf->msg_size_list))
        return ibperf->msg_size_list;
    if (is_empty(ibperf->ib_bw_test_list))
        return is_empty(ibperf->ib_lat_test_list) ? ibperf->ib_bw_test_list : NULL;
    return is_empty(ibperf->qp_count_list) ? ibperf->qp_count_list : NULL;
}

static void check_idle_list(const Config *config, const Ibperf *ibperf) {
    const Value *list = idle_list(ibperf);
    if (list == ibperf->ib_bw_test_list)
        finding_help(config_warning(config, &RULE_NO_GATE, list,
                                    "both lists of tests are empty, so the suite would pass with nothing run"),
                     "list a test, such as \"ib_write_bw\"");
    else if (list)
        finding_help(config_warning(config, &RULE_NO_GATE, list,
                                    "%s is empty, so the %stests would pass with nothing run", list->key,
                                    list == ibperf->qp_count_list ? "bandwidth " : ""),
                     "write %s", field_advice(config->arena, list->field));
}

static void check_gid(const Config *config, const Value *index) {
    if (!usable(index))
        return;
    const char *text = str_trimmed(config->arena, index->text);
    int64_t number;
    if (!text[0] || str_equal_any_case(text, "auto"))
        finding_help(
            unless_misplaced(config_warning(config, &RULE_OLDER_CVS, index,
                                            "CVS 0.2 cannot choose the GID index, and would fail without a number"),
                             index),
            "set gid_index to %s", field_advice(config->arena, index->field));
    else if (!parse_digits(text, &number) || number > MAX_GID_INDEX)
        report_gid_index(config, index, "every test would fail");
}

static void check_gid_type(const Config *config, const Value *type) {
    if (!given(type))
        return;
    char *text = str_trimmed(config->arena, type->text), *to = text;
    for (const char *from = text; *from; from++) {
        if (!is_space(*from))
            *to++ = *from;
        else if (!is_space(from[1]))
            *to++ = ' ';
    }
    *to = '\0';
    if (text[0] && !str_find_any_case(text, STRINGS("RoCE v2", "IB/RoCE v1", "any")))
        finding_help(config_warning(config, &RULE_BAD_VALUE, type,
                                    "no RoCE port has a GID of the type %s, so every test on one would fail",
                                    quoted(config->arena, type->text)),
                     "write \"RoCE v2\", \"IB/RoCE v1\" or \"any\"");
}

static void check_settings(const Config *config) {
    const Ibperf *ibperf = ibperf_of(config);
    if (!shell_expands(ibperf->install_dir->text))
        check_shell_text(config, ibperf->install_dir);
    if (is_run_asked(config, INSTALLER)) {
        if (ibperf->install_perf_package->state == VALUE_ABSENT)
            report_missing(config->diag, CVSCONF_ERROR, ibperf->self, ibperf->install_perf_package->field,
                           "the installer would stop on an exception");
        return;
    }
    check_repeats(config, ibperf->ib_bw_test_list);
    check_repeats(config, ibperf->ib_lat_test_list);
    check_idle_list(config, ibperf);
    check_gid(config, ibperf->gid_index);
    check_gid_type(config, ibperf->gid_type);
    if (value_integer(ibperf->port_no) + MAX_GPUS - 1 > MAX_PORT)
        finding_help(config_error(config, &RULE_PORT_NUMBER, ibperf->port_no,
                                  "each GPU takes the next port, so the last of %d would be past %d", MAX_GPUS,
                                  MAX_PORT),
                     "write a free port up to %d, such as \"18515\"", MAX_PORT - MAX_GPUS + 1);
    if (value_integer(ibperf->duration) > OLDER_CVS_WAIT_SECONDS)
        finding_help(config_warning(config, &RULE_OLDER_CVS, ibperf->duration,
                                    "CVS 0.2 reads the results after %d seconds, so every size would fail there",
                                    OLDER_CVS_WAIT_SECONDS),
                     "write \"10\"");
}

static const Check CHECK_SETTINGS = {
    .of_config = check_settings,
    .rules = {&RULE_NO_GATE, &RULE_OLDER_CVS, &RULE_GID_INDEX, &RULE_PORT_NUMBER, &RULE_SHELL_TEXT}};

/* ---- The limits ---- */

/* One level of expected_results, whose keys CVS compares as text with the items of a list. */
typedef struct Level {
    const char *list_key;
    Map items;
    bool in_doubt; /* the list has a finding of its own, so a key that it lacks gets none */
    const struct Level *below;
} Level;

static Level level_of(Arena *arena, const Value *list, const Level *below) {
    Level level = {list->key, .in_doubt = !usable(list), .below = below};
    VALUE_EACH (item, list) {
        level.in_doubt |= !usable(item);
        if (usable(item))
            *map_slot(arena, &level.items, item->text) = (void *)item;
    }
    return level;
}

static bool is_entry(const JsonNode *member) {
    return !json_is_comment(member) && member->type != CVSCONF_NULL;
}

static bool has_limit(const JsonNode *table) {
    JSON_EACH (member, table) {
        if (is_entry(member) && has_limit(member))
            return true;
    }
    return table->type != CVSCONF_OBJECT;
}

static void report_shape(const Config *config, const JsonNode *node, const char *wanted) {
    Arena *arena = config->arena;
    finding_help(diag_error(config->diag, &RULE_WRONG_TYPE, json_place(arena, node),
                            "%s must be %s, not %s; the test would fail after its run", json_dotted(arena, node),
                            wanted, node_in_message(arena, node)),
                 "write a bandwidth as \"ib_write_bw\": {\"BYTES\": {\"QUEUE_PAIRS\": GBIT_S}}, and a latency as "
                 "\"ib_write_lat\": {\"BYTES\": MICROSECONDS}");
}

static void check_limit(const Config *config, const JsonNode *node, bool is_latency) {
    static const Field number = {.type = FIELD_NUMBER};
    const Value *limit = schema_value(config->arena, &number, NULL, node->text);
    if (!usable(limit))
        report_shape(config, node, "a finite number");
    else if (limit->number <= 0)
        finding_help(diag_warning(config->diag, is_latency ? &RULE_GATE_CANNOT_PASS : &RULE_GATE_CANNOT_FAIL,
                                  json_place(config->arena, node), "every GPU %s a limit of %s",
                                  is_latency ? "misses" : "meets", node_in_message(config->arena, node)),
                     "write the %s that a sound GPU shows", is_latency ? "most microseconds" : "least Gbit/s");
}

static void check_quoted_size(const Config *config, const Value *size) {
    if (size->node->type != CVSCONF_STRING)
        return;
    const char *digits = arena_format(config->arena, "%lld", (long long)size->integer);
    Finding *finding = config_warning(config, &RULE_OLDER_CVS, size,
                                      "CVS 0.2 stops on an exception at a size that is quoted and has a limit");
    finding_help(finding, "write %s, without quotes", digits);
    if (str_equal(digits, size->text))
        finding_edit(finding, finding->place, digits);
}

/* Checks an entry whose key is to be an item of `level`, and all below it. */
static void check_entry(const Config *config, const JsonNode *entry, const Level *level, bool is_latency) {
    if (!is_entry(entry) || entry->faulty_key)
        return;
    Arena *arena = config->arena;
    const Value *item = map_get(&level->items, entry->key);
    if (!item && !level->in_doubt && has_limit(entry))
        finding_help(diag_warning(config->diag, &RULE_NO_EFFECT, json_key_place(arena, entry),
                                  "%s is not in %s, so its limit is never compared", quoted(arena, entry->key),
                                  level->list_key),
                     "use one of that list's values as the key, or add this one to the list");
    if (!item || entry->faulty)
        return;
    if (item->field == &SIZE && has_limit(entry))
        check_quoted_size(config, item);
    if (!level->below)
        check_limit(config, entry, is_latency);
    else if (entry->type != CVSCONF_OBJECT)
        report_shape(config, entry, str_concat(arena, "an object with keys of ", level->below->list_key, ""));
    else
        JSON_EACH (below, entry)
            check_entry(config, below, level->below, is_latency);
}

static void check_table(const Config *config, const Ibperf *ibperf, const JsonNode *table) {
    Arena *arena = config->arena;
    Level queue_pairs = level_of(arena, ibperf->qp_count_list, NULL);
    Level latency_sizes = level_of(arena, ibperf->msg_size_list, NULL);
    queue_pairs.in_doubt |= is_empty(ibperf->qp_count_list);
    Level bandwidth_sizes = latency_sizes;
    bandwidth_sizes.below = &queue_pairs;
    const Level bandwidth = level_of(arena, ibperf->ib_bw_test_list, &bandwidth_sizes);
    const Level latency = level_of(arena, ibperf->ib_lat_test_list, &latency_sizes);
    JSON_EACH (entry, table) {
        const bool is_latency = str_contains_any_case(entry->key, "lat");
        check_entry(config, entry, is_latency ? &latency : &bandwidth, is_latency);
    }
}

static void check_limits(const Config *config) {
    const Ibperf *ibperf = ibperf_of(config);
    const Value *verify = ibperf->verify_bw, *limits = ibperf->expected_results, *idle = idle_list(ibperf);
    if (is_run_asked(config, INSTALLER))
        return;
    if (verify->state == VALUE_DEFAULT)
        finding_help(
            unless_misplaced(
                config_warning(config, &RULE_OLDER_CVS, verify,
                               "verify_bw is missing; CVS 0.2 would stop on an exception, and 0.3 compares nothing"),
                verify),
            "add \"verify_bw\": \"True\", or \"False\" for a run that only measures");
    if (!is_on(verify) || limits->state == VALUE_FAULTY || (idle && idle != ibperf->qp_count_list))
        return;
    if (!json_is_truthy(limits->node) || !has_limit(limits->node)) {
        finding_help(
            unless_misplaced(config_warning(config, &RULE_NO_GATE, limits,
                                            "verify_bw is on, but expected_results has no limit, so any speed passes"),
                             limits),
            "write %s", field_advice(config->arena, limits->field));
        return;
    }
    finding_help(config_note(config, &RULE_OLDER_CVS, verify, "CVS 0.2 compares no limit, so any speed passes there"),
                 "use CVS 0.3 or later, or read the figures in the log");
    if (limits->node->type == CVSCONF_OBJECT)
        check_table(config, ibperf, limits->node);
    else
        report_shape(config, limits->node, "an object");
}

static const Check CHECK_LIMITS = {
    .of_config = check_limits,
    .rules = {&RULE_NO_GATE, &RULE_NO_EFFECT, &RULE_GATE_CANNOT_FAIL, &RULE_GATE_CANNOT_PASS, &RULE_OLDER_CVS}};

/* ---- The pairs of hosts ---- */

static const Rule RULE_HOST_PAIRS = {
    .name = "host-pairs",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "hosts that ibperf cannot pair",
    .why = "Each test runs between a server and a client. CVS refuses a single host, and of an odd number it never "
           "tests the last, which is a warning. To be paired by the cluster file's vPODs, every host needs a vpod_id.",
    .wrong = "cvsconf validate ibperf_config.json --nodes 1",
    .right = "cvsconf validate ibperf_config.json --nodes 2",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/ibperf/ib_perf_bw_test.py", WAS_RUN}},
};

static void check_vpods(const Config *config, const Value *mode, const JsonNode *hosts) {
    Arena *arena = config->arena;
    Map vpods = {0};
    const JsonNode *first_unlabelled = NULL;
    size_t unlabelled = 0;
    JSON_EACH (host, hosts) {
        const JsonNode *id = json_get(host, "vpod_id");
        const char *label = id && id->type != CVSCONF_NULL ? str_trimmed(arena, id->text) : "";
        if (label[0])
            map_slot(arena, &vpods, label);
        else if (!unlabelled++)
            first_unlabelled = host;
    }
    const bool across = value_is(mode, "inter_vpod");
    if (first_unlabelled)
        finding_help(diag_error(config->diag, &RULE_HOST_PAIRS,
                                json_place_below(arena, json_place(arena, first_unlabelled), "vpod_id"),
                                "%s has no vpod_id (%zu of the %u hosts lack%s one); ibperf's %s pairing would fail",
                                quoted(arena, first_unlabelled->key), unlabelled, hosts->count,
                                unlabelled == 1 ? "s" : "", mode->text),
                     "give each host a \"vpod_id\", or set ibperf.vpod_source to \"afm\"");
    else if (vpods.count == (across ? 1 : hosts->count))
        finding_help(config_error(config, &RULE_HOST_PAIRS, mode, "%s, so CVS would find no pair, and stop",
                                  across ? "all hosts have one vpod_id" : "no two hosts share a vpod_id"),
                     "write \"%s\", or correct the cluster file", across ? "intra_vpod" : "inter_vpod");
}

static void check_pairs(const Config *config) {
    const Ibperf *ibperf = ibperf_of(config);
    const Value *mode = ibperf->pairing_mode;
    if (config->nodes == 1) {
        finding_help(config_error(config, &RULE_HOST_PAIRS, ibperf->self,
                                  "ibperf needs two hosts, and there is one; CVS would refuse to start"),
                     "run it with a cluster file of two or more hosts");
    } else if (is_run_asked(config, INSTALLER) || !usable(mode)) {
        return;
    } else if (!value_is(mode, "sequential")) {
        if (value_is(ibperf->vpod_source, "cluster_file") && config->cluster.hosts)
            check_vpods(config, mode, config->cluster.hosts);
    } else if (config->nodes % 2) {
        finding_help(config_warning(config, &RULE_HOST_PAIRS, ibperf->self,
                                    "the last of the %lld hosts has no partner, so it would never be tested",
                                    (long long)config->nodes),
                     "run on an even number of hosts, and pair the last with another in a second run");
    }
}

static const Check CHECK_PAIRS = {.of_config = check_pairs, .rules = {&RULE_HOST_PAIRS}};

static bool offers_run(const Config *config, const char *run_name) {
    return !str_equal(run_name, INSTALLER) || given(ibperf_of(config)->install_perf_package);
}

static void add_facts(const Config *config, SiteFacts *facts) {
    facts_add(facts, FACT_GID_INDEX, ibperf_of(config)->gid_index);
}

const Suite IBPERF_SUITE = {
    BRING_UP_SUITE("ibperf", "a config of CVS's ibperf suite", ROOT_BLOCK),
    .stage = STAGE_IBPERF,
    .run_names = STRINGS(INSTALLER, "ib_perf_bw_test"),
    .checks = (const Check *const[]){&CHECK_SETTINGS, &CHECK_LIMITS, &CHECK_PAIRS, NULL},
    .site_keys = (const SiteKey[]){{"NCCL_IB_GID_INDEX", "ibperf.gid_index", SITE_NUMBER, SITE_ALWAYS}, {0}},
    .offers_run = offers_run,
    .add_facts = add_facts,
};
