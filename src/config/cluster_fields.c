#include "config/cluster_fields.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/address.h"
#include "document/schema/reader.h"

const Rule RULE_CLUSTER_ADDRESS = {
    .name = "cluster-address",
    .severity = CVSCONF_WARNING,
    .summary = "an address in the cluster file that cannot be right",
    .why = "The nodes reach each other by vpc_ip, so each needs its own, and the head node must be one of the hosts. "
           "CVS does not check these before it connects.",
    .wrong = "\"node-b\": {\"vpc_ip\": \"10.0.0.256\"}",
    .right = "\"node-b\": {\"vpc_ip\": \"10.0.0.2\"}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/parsers/schemas.py", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/factory.py", ONLY_READ}},
};

const Rule RULE_CLUSTER_REMOVED_KEY = {
    .name = "cluster-removed-key",
    .severity = CVSCONF_ERROR,
    .summary = "a key of the cluster file's container that CVS has removed",
    .why =
        "CVS's own example once had enabled and launch. lifetime has replaced both, and CVS stops at either, whatever "
        "its value.",
    .wrong = "\"container\": {\"enabled\": true, \"launch\": true}",
    .right = "\"container\": {\"lifetime\": \"per_run\"}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/core/orchestrators/factory.py", WAS_RUN}},
};

/* These tables fill no struct: they serve the search for typos, and the JSON Schema. */
static const Field HOST_FIELDS[] = {
    {"vpc_ip", .type = FIELD_STRING, .about = "the address by which the other nodes reach this one"},
    {"bmc_ip", .type = FIELD_ANY, .about = "the address of its management controller, or NA"},
    {"rack_id", .type = FIELD_ANY, .about = "its entry in racks"},
    {"agent_port", .type = FIELD_INT, .about = "the port of its agent, which CVS fills in for a job step"},
};
static const Block HOST_BLOCK = {HOST_FIELDS, COUNT_OF(HOST_FIELDS), 0};
static const Field HOST = {.type = FIELD_OBJECT, .about = "a node, under its address or name", .block = &HOST_BLOCK};

static const Field HEAD_FIELDS[] = {{"mgmt_ip", .type = FIELD_STRING, .about = "one of the hosts in node_dict"}};
static const Block HEAD_BLOCK = {HEAD_FIELDS, COUNT_OF(HEAD_FIELDS), 0};

#define NEEDED_FOR_SSH " (optional only in a job step)"

static const Field ROOT_FIELDS[] = {
    {"username", .type = FIELD_STRING, .about = "the login name on the nodes" NEEDED_FOR_SSH,
     .example = "\"{user-id}\""},
    {"priv_key_file", .type = FIELD_STRING, .about = "the private SSH key for the nodes" NEEDED_FOR_SSH,
     .example = "\"/home/{user-id}/.ssh/id_rsa\""},
    {"node_dict", .type = FIELD_OBJECT, .about = "the nodes, with rank 0 first" NEEDED_FOR_SSH,
     .example = "{\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}}", .item = &HOST, .key_pattern = "^[^_{][^{]*$"},
    {"password", .type = FIELD_ANY, .about = "the SSH password"},
    {"head_node_dict", .type = FIELD_OBJECT, .about = "the head node", .block = &HEAD_BLOCK},
    {"orchestrator", .type = FIELD_STRING, .about = "where commands run: baremetal or container"},
    {"container", .type = FIELD_OBJECT, .about = "defaults for each config's container"},
    {"env_vars", .type = FIELD_OBJECT, .about = "variables that are exported on each host before a command"},
    {"parallel_handle", .type = FIELD_OBJECT, .about = "settings for running a command on many hosts at once"},
    {"agent_token_file", .type = FIELD_STRING, .about = "the agents' token, which CVS fills in for a job step"},
    {"racks", .type = FIELD_ANY, .about = "the racks and their switches"},
    {"rack_groups", .type = FIELD_ANY, .about = "the earlier name of racks"},
    {"home_mount_dir_name", .type = FIELD_ANY, .about = "the value of {home-mount-dir}"},
    {"node_dir_name", .type = FIELD_ANY, .about = "the value of {node-dir-name}"},
};
static const Block ROOT_BLOCK = {ROOT_FIELDS, COUNT_OF(ROOT_FIELDS), 0};

const Field CLUSTER_ROOT = {.type = FIELD_OBJECT, .about = "a cluster file of CVS", .block = &ROOT_BLOCK};

static void find_typos(Diag *diag, const JsonNode *object, const Field *field) {
    JSON_EACH (member, json_is(object, CVSCONF_OBJECT) ? object : NULL) {
        if (json_is_comment(member) || member->faulty_key)
            continue;
        const Field *row = field->item ? field->item : field_named(field, member->key);
        if (!row)
            report_cluster_typo(diag, field, member);
        else if (row->block || row->item)
            find_typos(diag, member, row);
    }
}

static bool has_illegible_key(const JsonNode *object) {
    JSON_EACH (member, object) {
        if (member->faulty_key)
            return true;
    }
    return false;
}

bool lacks_node_dict(const Diag *diag, const JsonNode *root) {
    const Value object = {.field = &CLUSTER_ROOT, .node = root, .state = VALUE_GIVEN};
    return !has_illegible_key(root) && (diag->assume_nothing || !find_misspelling(&object, "node_dict"));
}

ClusterKeys count_cluster_keys(const JsonNode *root) {
    ClusterKeys keys = {0};
    JSON_EACH (member, json_is(root, CVSCONF_OBJECT) ? root : NULL) {
        if (field_named(&CLUSTER_ROOT, member->key))
            keys.known++;
        else
            keys.other += !json_is_comment(member) && !str_equal(member->key, "$schema");
    }
    return keys;
}

static void check_ssh_key(Diag *diag, const JsonNode *root, const Field *field, bool managed) {
    const JsonNode *node = json_get(root, field->key);
    if (!node && !managed && !has_illegible_key(root)) {
        const Value object = {.field = &CLUSTER_ROOT, .node = root, .state = VALUE_GIVEN};
        finding_note(report_missing(diag, CVSCONF_ERROR, &object, field,
                                    "outside a Slurm or SPUR job step, CVS would refuse the cluster file"),
                     "for a run in a job step, pass --nodes N beside --cluster_file");
    } else if (node && !node->faulty && field->type == FIELD_STRING && node->type != CVSCONF_STRING) {
        Finding *finding =
            diag_error(diag, &RULE_WRONG_TYPE, json_place(diag->arena, node),
                       "%s must be a string, not %s; CVS could not log in", field->key, json_type_name(node));
        finding_refused(finding, node->type == CVSCONF_NULL);
        finding_help(finding, "write %s", field_advice(diag->arena, field));
    }
}

/* A config always has a lifetime, if only its default, and that wins over the cluster file's. */
static void report_removed_key(Diag *diag, const JsonNode *member, const JsonNode *launch) {
    if (!member)
        return;
    const bool attaches = json_is(launch, CVSCONF_BOOL) && str_equal(launch->text, "false");
    Finding *finding =
        diag_refusal(diag, &RULE_CLUSTER_REMOVED_KEY, json_key_place(diag->arena, member),
                     "lifetime has replaced container.%s; CVS would stop before the launch", member->key);
    finding->at_launch = true;
    finding_help(finding, attaches ? "delete it, and write \"lifetime\": \"no_launch\" in each config's container"
                                   : "delete it: the default lifetime, \"per_run\", starts the container");
}

void check_cluster_keys(Diag *diag, const JsonNode *root, const JsonNode *config, bool managed) {
    for (const char *const *key = STRINGS("username", "priv_key_file", "node_dict"); *key; key++)
        check_ssh_key(diag, json_get(config, *key) ? config : root, field_named(&CLUSTER_ROOT, *key), managed);
    const JsonNode *launch = json_at(root, "/container/launch");
    report_removed_key(diag, json_at(root, "/container/enabled"), launch);
    report_removed_key(diag, launch, launch);
    find_typos(diag, root, &CLUSTER_ROOT);
}

static bool is_broken_ipv4(const char *text) {
    size_t dots = 0;
    for (const char *c = text; is_digit(*c) || *c == '.'; c++)
        dots += *c == '.';
    return dots == 3 && str_consists_of(text, DIGITS ".") && !is_ip_address(text);
}

static void report_broken_ipv4(Diag *diag, Place place, const char *text) {
    finding_help(diag_warning(diag, &RULE_CLUSTER_ADDRESS, place, "%s is no IPv4 address; connecting to it may fail",
                              quoted(diag->arena, text)),
                 "write four numbers from 0 to 255, without leading zeros");
}

/* The node's text, or NULL if it is no address to compare with others. */
static const char *read_address(Diag *diag, const JsonNode *node) {
    const char *text = json_string(node);
    if (text && is_broken_ipv4(text))
        report_broken_ipv4(diag, json_place(diag->arena, node), text);
    else if (text && strchr(text, '{'))
        finding_help(diag_warning(diag, &RULE_CLUSTER_ADDRESS, json_place(diag->arena, node),
                                  "%s is still a placeholder; nothing can be reached there", node->key),
                     "write the address or name, without braces");
    else if (text && text[0] && !str_equal(text, "NA"))
        return text;
    return NULL;
}

static void check_head(Diag *diag, const JsonNode *hosts, const JsonNode *node) {
    const char *head = read_address(diag, node);
    if (!head)
        return;
    JSON_EACH (host, hosts) {
        const char *address = json_string(json_get(host, "vpc_ip"));
        if (str_equal_any_case(host->key, head) || (address && str_equal_any_case(address, head)))
            return;
    }
    finding_help(diag_warning(diag, &RULE_CLUSTER_ADDRESS, json_place(diag->arena, node),
                              "the head node %s is none of the hosts in node_dict", quoted(diag->arena, head)),
                 "write one of them, such as %s", quoted(diag->arena, hosts->child->key));
}

void check_cluster_addresses(Diag *diag, const JsonNode *hosts, const JsonNode *head) {
    Arena *arena = diag->arena;
    Map owners = {0};
    JSON_EACH (host, hosts) {
        const JsonNode *node = json_get(host, "vpc_ip");
        read_address(diag, json_get(host, "bmc_ip"));
        if (is_broken_ipv4(host->key)) {
            report_broken_ipv4(diag, json_key_place(arena, host), host->key);
            if (node && str_equal(node->text, host->key))
                continue;
        }
        const char *address = read_address(diag, node);
        void **owner = address ? map_slot(arena, &owners, address) : NULL;
        if (owner && *owner)
            finding_help(diag_warning(diag, &RULE_CLUSTER_ADDRESS, json_place(arena, node),
                                      "%s has this vpc_ip too; the other nodes would reach only one of the two",
                                      quoted(arena, ((const JsonNode *)*owner)->key)),
                         "write this node's own address");
        else if (owner)
            *owner = host;
    }
    check_head(diag, hosts, json_get(head, "mgmt_ip"));
}
