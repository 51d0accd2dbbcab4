/* The cluster file: its keys, its hosts and their addresses, and the container that a config is laid over. */
#include "config/cluster.h"

#include <arpa/inet.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/config.h"
#include "config/document.h"
#include "config/placeholders.h"
#include "document/schema/reader.h"

/* ---- Network addresses as text ---- */

bool is_ip_address(const char *text) {
    struct in6_addr address;
    return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1;
}

bool is_host_address(const char *text) {
    if (strchr(text, ':') || str_consists_of(text, DIGITS "."))
        return is_ip_address(text);
    return is_alphanumeric(text[0]) && str_is_alphanumeric(text, "._-") && !strstr(text, "..");
}

bool is_loopback(const char *address) {
    struct in6_addr parsed;
    if (strchr(address, ':'))
        return inet_pton(AF_INET6, address, &parsed) == 1 &&
               (IN6_IS_ADDR_LOOPBACK(&parsed) || IN6_IS_ADDR_UNSPECIFIED(&parsed) ||
                (IN6_IS_ADDR_V4MAPPED(&parsed) && parsed.s6_addr[12] == 127));
    return (str_starts(address, "127.") && is_ip_address(address)) || str_equal(address, "0.0.0.0") ||
           str_equal_any_case(address, "localhost") || str_starts_any_case(address, "localhost.");
}

/* ---- The keys, and the addresses in them ---- */

const Rule RULE_CLUSTER_ADDRESS = {
    .name = "cluster-address",
    .severity = CVSCONF_WARNING,
    .summary = "an address in the cluster file that cannot be right",
    .why = "The nodes reach each other by vpc_ip, so each needs its own, and the head node must be one of the hosts. "
           "CVS does not check these before it connects. Nor does it notice four numbers that are no IPv4 address.",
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
    {"vpod_id", .type = FIELD_ANY, .about = "its vPOD, by which ibperf may pair the hosts"},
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
    {"home_mount_dir_name", .type = FIELD_ANY,
     .about = "the value of {home-mount-dir}, such as mnt/home; `copy` puts a template's paths under it"},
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

bool lacks_node_dict(const Diag *diag, const JsonNode *root) {
    const Value object = {.field = &CLUSTER_ROOT, .node = root, .state = VALUE_GIVEN};
    return !json_has_faulty_key(root) && (diag->assume_nothing || !find_misspelling(&object, "node_dict"));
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
    if (!node && !managed && !json_has_faulty_key(root)) {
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

/* Reports typos and removed keys. Unless the run is `managed`, it also reports the keys for SSH that neither the file
 * nor `config` has. `config` is a config's root, or NULL. */
static void check_cluster_keys(Diag *diag, const JsonNode *root, const JsonNode *config, bool managed) {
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

const JsonNode *host_named(const JsonNode *hosts, const char *name) {
    JSON_EACH (host, hosts) {
        const char *address = json_string(json_get(host, "vpc_ip"));
        if (str_equal_any_case(host->key, name) || (address && str_equal_any_case(address, name)))
            return host;
    }
    return NULL;
}

static void check_head(Diag *diag, const JsonNode *hosts, const JsonNode *node) {
    const char *head = read_address(diag, node);
    if (!head || host_named(hosts, head))
        return;
    finding_help(diag_warning(diag, &RULE_CLUSTER_ADDRESS, json_place(diag->arena, node),
                              "the head node %s is none of the hosts in node_dict", quoted(diag->arena, head)),
                 "write one of them, such as %s", quoted(diag->arena, hosts->child->key));
}

/* `hosts` must have passed check_hosts(). */
static void check_cluster_addresses(Diag *diag, const JsonNode *hosts, const JsonNode *head) {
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

/* ---- Loading the file ---- */

const Rule RULE_CLUSTER_HOSTS = {
    .name = "cluster-hosts",
    .severity = CVSCONF_ERROR,
    .summary = "a cluster file whose hosts are missing, repeated or unfilled",
    .why = "Every key of node_dict is a node to CVS, a comment too, and a host that is written twice counts once. The "
           "number of nodes decides how the batch is split. In a Slurm or SPUR job step, node_dict may name only some "
           "of the nodes, but no other host.",
    .wrong = "\"node_dict\": {\"{hostname-1}\": {...}}",
    .right = "\"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/baremetal.py", ONLY_READ},
                 {"ROCm/cvs", "4576efd7", "cvs/core/agent/lifecycle.py", ONLY_READ}},
};

const Rule RULE_MANAGED_RUN = {
    .name = "managed-run",
    .severity = CVSCONF_NOTE,
    .sometimes = AS_WARNING,
    .summary = "a cluster file that works only under Slurm or SPUR",
    .why =
        "In a job step, CVS 0.3.0 takes the nodes from the scheduler, and needs no key of the cluster file. Anywhere "
        "else it needs node_dict. It is a warning if the file seems to be no cluster file at all.",
    .wrong = "cvsconf validate my_distributed.json --cluster_file slurm.json",
    .right = "cvsconf validate my_distributed.json --cluster_file slurm.json --nodes 4",
    .evidence = {{"ROCm/cvs", "4576efd7", "cvs/core/agent/lifecycle.py", ONLY_READ},
                 {"ROCm/cvs", "5c8a1de4", "cvs/cli_plugins/run_plugin.py", ONLY_READ}},
};

/* CVS knows no comments in this file, so keys and `_` members count too. */
void cluster_find_changeme(Diag *diag, const JsonNode *root) {
    JSON_EACH (node, root) {
        if (node->key && holds_changeme(node->key)) {
            node->faulty_key = true;
            finding_help(diag_refusal(diag, &RULE_UNFILLED_PLACEHOLDER, json_key_place(diag->arena, node),
                                      "this key still holds <changeme>; CVS would refuse the cluster file"),
                         "write the name or address for your site");
        }
        if (holds_changeme(node->text))
            report_changeme(diag, node, NULL);
        cluster_find_changeme(diag, node);
    }
}

static bool check_host(Diag *diag, const JsonNode *host) {
    Arena *arena = diag->arena;
    if (host->faulty_key)
        return false;
    if (json_is_comment(host))
        finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, host), "CVS would count %s as a host",
                                quoted(arena, host->key)),
                     "move the comment to the root of the file");
    else if (strchr(host->key, '{') || !host->key[0])
        finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, host),
                                "the host %s is still a placeholder; CVS could not connect to it",
                                quoted(arena, host->key)),
                     "write the node's address or name, without braces");
    else
        return true;
    return false;
}

static bool check_hosts(Diag *diag, const JsonNode *hosts, bool managed) {
    Arena *arena = diag->arena;
    if (!json_is(hosts, CVSCONF_OBJECT) || (hosts->count == 0 && !managed)) {
        if (hosts && !hosts->faulty)
            finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_place(arena, hosts),
                                    "node_dict names no hosts, so nothing can run"),
                         "write \"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}, ...}; for a Slurm or SPUR "
                         "job step, delete it");
        return false;
    }
    if (hosts->count > LIMIT_NODES) {
        finding_help(diag_refusal(diag, &RULE_LIMIT, json_place(arena, hosts),
                                  "%u hosts are past the limit of %d nodes", hosts->count, LIMIT_NODES),
                     "list only the nodes of this run");
        return false;
    }
    bool valid = true;
    JSON_EACH (host, hosts) {
        valid &= check_host(diag, host);
        /* A repeated host leaves a gap in the numbering, and the count in doubt. */
        valid &= host->index < hosts->count;
    }
    return valid;
}

static void check_managed_hosts(Diag *diag, const JsonNode *hosts, int64_t nodes) {
    Arena *arena = diag->arena;
    if (hosts->count > nodes)
        finding_help(
            diag_refusal(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, hosts),
                         "node_dict has %u hosts, but --nodes says %lld; CVS would refuse a host outside the job step",
                         hosts->count, (long long)nodes),
            "list only hosts of the job step, or leave --nodes out for a run on all of them");
    JSON_EACH (host, hosts) {
        if (host->type != CVSCONF_OBJECT && !host->faulty)
            finding_help(
                diag_refusal(diag, &RULE_WRONG_TYPE, json_place(arena, host),
                             "a host must be an object, not %s; in a job step CVS would refuse the cluster file",
                             json_type_name(host)),
                "write {}");
    }
}

void cluster_require_hosts_within(Arena *arena, int64_t managed_nodes, const JsonNode *node_dict) {
    if (managed_nodes && node_dict && node_dict->count > managed_nodes)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--nodes %lld is below the %u hosts of %s; beside a cluster file, it gives the nodes of a Slurm or "
                   "SPUR job step",
                   (long long)managed_nodes, node_dict->count, node_dict->source->path);
}

bool looks_like_cluster_file(const JsonNode *root) {
    const ClusterKeys keys = count_cluster_keys(root);
    return !json_get(root, "train_params") && (keys.known > 0 || keys.other == 0);
}

static void report_managed_run(Diag *diag, const JsonNode *root, bool nodes_given) {
    const Place place = json_place(diag->arena, root);
    if (!looks_like_cluster_file(root))
        finding_help(diag_warning(diag, &RULE_MANAGED_RUN, place,
                                  "this seems to be no cluster file; CVS would find no hosts in it"),
                     "name the file that has node_dict; a Slurm or SPUR job step needs none");
    else if (!nodes_given)
        finding_help(diag_report(diag, &RULE_MANAGED_RUN, CVSCONF_NOTE, place,
                                 "without node_dict, this cluster file works only in a Slurm or SPUR job step, and the "
                                 "node count is unknown"),
                     "pass --nodes N beside --cluster_file; outside a job step, add node_dict");
}

void cluster_read_hosts(Config *config) {
    Cluster *cluster = &config->cluster;
    const JsonNode *hosts = cluster->node_dict;
    if (cluster->managed && !hosts)
        report_managed_run(config->diag, cluster->root, cluster->managed_nodes);
    if (!check_hosts(config->diag, hosts, cluster->managed))
        return;
    const bool has_head = !cluster->managed && hosts->parent == cluster->root;
    check_cluster_addresses(config->diag, hosts, has_head ? json_get(cluster->root, "head_node_dict") : NULL);
    if (cluster->managed) {
        check_managed_hosts(config->diag, hosts, cluster->managed_nodes);
    } else {
        cluster->hosts = hosts;
        cluster->nodes = hosts->count;
    }
}

static const char *read_username(Diag *diag, const JsonNode *node) {
    const char *name = json_string(node);
    if (name && str_equal(name, ANGLE_USER)) {
        Finding *finding = diag_warning(diag, &RULE_ANGLE_USER_ID, json_place(diag->arena, node),
                                        "CVS does not resolve <user-id>, and would log in under that name");
        finding_edit(finding_help(finding, "write {user-id}"), finding->place, "\"{user-id}\"");
        return "{user-id}";
    }
    return name && name[0] ? name : NULL;
}

FileRead cluster_read(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    if (file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read the cluster file %s: %s", path, file.fault);
    return file;
}

static void drop_comments(JsonNode *node) {
    json_remove_if(node, json_is_comment);
    JSON_EACH (child, node)
        drop_comments(child);
}

/* CVS lays the root of the config, `over`, over the cluster file's. */
static void read_cluster(Config *config, const JsonNode *root, const JsonNode *over) {
    Diag *diag = config->diag;
    Cluster *cluster = &config->cluster;
    cluster_find_changeme(diag, root);
    cluster->root = root;
    cluster->node_dict = json_get(json_get(over, "node_dict") ? over : root, "node_dict");
    cluster->managed = cluster->managed_nodes || (!cluster->node_dict && lacks_node_dict(diag, root));
    check_cluster_keys(diag, root, over, cluster->managed);
    const JsonNode *username = json_get(root, "username");
    cluster->username = cluster->managed && !username ? "{user-id}" : read_username(diag, username);
    cluster->container = json_get(root, "container");
    if (cluster->container)
        drop_comments(cluster->container);
}

void cluster_check_alone(Config *config, const Field *container) {
    const Options *options = config->options;
    Source *source = config->sources[SOURCE_CONFIG];
    source->role = SOURCE_CLUSTER;
    if (options->managed_nodes &&
        str_equal(file_real_path(config->arena, source->path), file_real_path(config->arena, options->cluster_file)))
        config->cluster.managed_nodes = options->managed_nodes;
    settle_repeated_keys(config->diag, config->root);
    read_cluster(config, config->root, NULL);
    cluster_read_hosts(config);
    const Reader reader = {.diag = config->diag, .root = container, .severity = CVSCONF_ERROR};
    if (json_is(config->cluster.container, CVSCONF_OBJECT))
        schema_read_item(&reader, container, config->cluster.container);
}

void cluster_load(Config *config) {
    const char *path = context_cluster_file(config->options);
    if (!path)
        return;
    config->cluster.managed_nodes = config->options->managed_nodes;
    config->cluster.is_default = !config->options->cluster_file;
    FileRead file = config->given[SOURCE_CLUSTER].file;
    if (!file.content.bytes && config->options->unsaved)
        file = file_set_read(config->arena, config->options->unsaved, path);
    if (!file.content.bytes || file.fault)
        file = cluster_read(config->arena, path);
    config_set_source(config, SOURCE_CLUSTER, path, file);
    config->sources[SOURCE_CLUSTER]->never_fixed = config->cluster.is_default;
    const JsonNode *root = document_parse(config->diag, config->sources[SOURCE_CLUSTER]);
    if (root)
        read_cluster(config, root, config->root);
}

/* A merged node keeps its parent, so a finding about it points into the cluster file. What is required of the config
 * itself is never taken from there. */
static void merge_missing(Arena *arena, JsonNode *own, const JsonNode *shared, const Field *field) {
    if (!json_is(own, CVSCONF_OBJECT) || !json_is(shared, CVSCONF_OBJECT))
        return;
    Map written = {0};
    JSON_EACH (member, own)
        *map_slot(arena, &written, member->key) = member;
    JsonNode *const first_own = own->child;
    JsonNode **tail = &own->child;
    JSON_EACH (member, shared) {
        const Field *row = field ? field_named(field, member->key) : NULL;
        JsonNode *mine = map_get(&written, member->key);
        if (mine) {
            merge_missing(arena, mine, member, row);
        } else if (!json_is_comment(member) && !(row && (row->flags & FIELD_REQUIRED))) {
            *tail = memcpy(arena_alloc(arena, sizeof *member), member, sizeof *member);
            tail = &(*tail)->next;
            own->count++;
        }
    }
    *tail = first_own;
}

void cluster_merge_container(Config *config) {
    const Field *field = config->cluster.container ? field_named(config->suite->root, "container") : NULL;
    if (field)
        merge_missing(config->arena, member_meant(config->root, "container"), config->cluster.container, field);
}
